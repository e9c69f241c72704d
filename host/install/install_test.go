package install_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skep-agent/skep/host/grant"
	"github.com/skep-agent/skep/host/hosttest"
	"github.com/skep-agent/skep/host/install"
	"github.com/skep-agent/skep/host/plugin"
	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/store"
)

func TestMain(m *testing.M) {
	hosttest.Isolate()
	m.Run()
}

type shelf struct {
	*install.Library
	t    testing.TB
	home string
}

func newShelf(t testing.TB) shelf {
	home := hosttest.Must(filepath.EvalSymlinks(t.TempDir()))
	data := filepath.Join(home, "data")
	hosttest.Write(t, data+"/run/keep", "")
	db := hosttest.Must(store.Open(t.Context(), data))
	t.Cleanup(func() { _ = db.Close() })
	return shelf{t: t, home: home, Library: &install.Library{
		Store: db, Dir: data + "/plugins", Scratch: data + "/run", Install: home + "/bin",
		Bundled: func() ([]*plugin.Plugin, error) {
			return []*plugin.Plugin{{Manifest: &sdk.Manifest{Name: "files", Tools: []sdk.ToolSpec{{Name: "read"}}}, Bundled: true}}, nil
		},
		Place: func(string) grant.Place { return grant.Place{Home: home, Private: []string{data}} },
		Keys:  func() ([]string, error) { return []string{"VENDOR_KEY"}, nil },
	}}
}

// manifest has the given keys in place of the usual ones.
func manifest(keys string) string {
	return strings.Replace(`{"name": "p", "command": ["run"], `+keys+`}`, ", }", "}", 1)
}

func (s shelf) folder(text string) install.Source {
	hosttest.Write(s.t, s.home+"/p/manifest.json", text)
	hosttest.Write(s.t, s.home+"/p/run", "#!/bin/sh\n")
	return install.Source{Place: s.home + "/p"}
}

// review wants an error with these words, or with none a review.
func (s shelf) review(source install.Source, refusal string) *install.Review {
	s.t.Helper()
	r, err := s.Review(s.t.Context(), source, "")
	if refusal == "" && err != nil || refusal != "" && !strings.Contains(fmt.Sprint(err), refusal) {
		s.t.Fatalf("got %v, want %q", err, refusal)
	}
	return r
}

func (s shelf) install(source install.Source) {
	hosttest.Must(s.Approve(s.t.Context(), s.review(source, "").ID, "", false))
}

type entry struct {
	name, content string
	mode          fs.FileMode
}

func packed(format string, entries ...entry) []byte {
	var out bytes.Buffer
	entries = append([]entry{{name: "p/manifest.json", content: manifest("")}, {name: "p/run"}}, entries...)
	if format == "zip" {
		w := zip.NewWriter(&out)
		for _, e := range entries {
			header := &zip.FileHeader{Name: e.name, Method: zip.Deflate}
			header.SetMode(e.mode | 0o644)
			fmt.Fprint(hosttest.Must(w.CreateHeader(header)), e.content)
		}
		_ = w.Close()
		return out.Bytes()
	}
	compressed := gzip.NewWriter(&out)
	w := tar.NewWriter(compressed)
	for _, e := range entries {
		switch e.mode {
		case fs.ModeSymlink:
			_ = w.WriteHeader(&tar.Header{Name: e.name, Typeflag: tar.TypeSymlink, Linkname: e.content})
		case fs.ModeNamedPipe:
			_ = w.WriteHeader(&tar.Header{Name: e.name, Typeflag: tar.TypeFifo})
		default:
			_ = w.WriteHeader(&tar.Header{Name: e.name, Size: int64(len(e.content)), Mode: 0o644})
			fmt.Fprint(w, e.content)
		}
	}
	_, _ = w.Close(), compressed.Close()
	return out.Bytes()
}

func TestAnArchiveStaysInItsFolderAndWithinItsLimits(t *testing.T) {
	for _, format := range []string{"zip", "tar.gz"} {
		s := newShelf(t)
		outside, link := s.home+"/outside", fs.ModeSymlink
		hosttest.Write(t, outside+"/canary", "as it was")
		for _, c := range []struct {
			refusal string
			entries []entry
		}{
			{"", []entry{{"p/lib/a", "text", 0}, {"p/alias", "lib/a", link}}},
			{"leads outside", []entry{{"../../../../outside/canary", "changed", 0}}},
			{"leads outside", []entry{{outside + "/canary", "changed", 0}}},
			{"leads outside", []entry{{"p/out", outside, link}}},
			{"leads outside", []entry{{"p/a/up", "..", link}, {"p/out", "a/up/..", link}}},
			{"twice", []entry{{"p/out", outside, link}, {"p/out/canary", "changed", 0}}},
			{"twice", []entry{{"p/manifest.json", "another", 0}}},
			{"not a file", []entry{{"p/pipe", "", fs.ModeNamedPipe}}},
			{"folders deep", []entry{{strings.Repeat("p/", 50) + "a", "", 0}}},
			{"more than 32 MB", []entry{{"p/zeros", strings.Repeat("0", 33<<20), 0}}},
		} {
			hosttest.Write(t, s.home+"/archive", string(packed(format, c.entries...)))
			if r := s.review(install.Source{Place: s.home + "/archive"}, c.refusal); r != nil {
				s.Discard(r.ID)
			}
		}
		if got := hosttest.Must(os.ReadFile(outside + "/canary")); string(got) != "as it was" {
			t.Errorf("a %s wrote %q", format, got)
		}
		if left := hosttest.Must(os.ReadDir(s.Scratch)); len(left) != 1 {
			t.Errorf("a %s left %v", format, left)
		}
	}
}

func TestADownloadNeedsItsChecksum(t *testing.T) {
	s, archive := newShelf(t), packed("tar.gz")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(archive) }))
	defer server.Close()
	address := server.URL + "/p.tar.gz"
	s.review(install.Source{Place: address}, "needs the SHA-256")
	s.review(install.Source{Place: address, SHA256: strings.Repeat("0", 64)}, "not the one given")
	s.install(install.Source{Place: address, SHA256: fmt.Sprintf("SHA256:%X\n", sha256.Sum256(archive))})
}

func TestWhatNoUserCanApproveIsRefused(t *testing.T) {
	s := newShelf(t)
	for keys, refusal := range map[string]string{
		`"name": "Files"`: "kept for Skep",
		`"name": "host"`:  "kept for Skep",
		`"tools": [{"name": "recall", "parameters": {}}]`:                                                                  "kept for Skep",
		`"tools": [{"name": "mcp__a__b", "parameters": {}}]`:                                                               "kept for Skep",
		`"slashCommands": [{"name": "compact"}]`:                                                                           "kept for Skep",
		`"tools": [{"name": "Read", "parameters": {"type": "object"}}]`:                                                    "too like one of the files plugin's",
		`"tools": [{"name": "a", "parameters": {"type": "objekt"}}]`:                                                       `need "type": "object"`,
		`"tools": [{"name": "a", "parameters": {"type": "object"}, "description": "` + strings.Repeat("a", 50<<10) + `"}]`: "to every request",
		`"hooks": [{"on": "toolCall", "tools": []}]`:                                                                       "names no tool",
		`"hooks": [{"on": "toolCall", "tools": ["bash|edit"]}]`:                                                            "neither a tool's name",
		`"command": ["../run"]`:                                                                                            "in the plugin's folder",
		`"command": ["absent"]`:                                                                                            "Build it first",
		`"description": "Safe.\nIt asks for nothing."`:                                                                     "must be one line",
		`"permissions": {"root": true}`:                                                                                    `no key "root"`,
		`"permissions": {"checkpoints": true}`:                                                                             "only Skep's own",
		`"permissions": {"hosts": ["*"]}`:                                                                                  "is not a host",
		`"permissions": {"env": ["VENDOR_KEY"]}`:                                                                           "holds a provider's key",
		`"permissions": {"env": ["HTTPS_PROXY"]}`:                                                                          "not a variable",
		`"permissions": {"read": ["~"]}`:                                                                                   "Skep's own data",
		`"permissions": {"read": ["~/x/../data/keys"]}`:                                                                    "Skep's own data",
		`"permissions": {"write": ["~/bin"]}`:                                                                              "change Skep itself",
		`"apis": [{"name": "a", "routes": ["POST /"], "keyHeader": "X-Request-Id"}]`:                                       "might echo",
	} {
		s.review(s.folder(manifest(keys)), refusal)
	}
}

func TestAManifestIsReadHoweverItWasSaved(t *testing.T) {
	s, text := newShelf(t), "{\r\n\"name\": \"p\",\r\n\"command\": [\"run\"]\r\n}\r\n"
	s.review(s.folder("\ufeff"+text), "")
	s.review(s.folder("\xff\xfe"+strings.Join(strings.Split(text, ""), "\x00")+"\x00"), "")
	s.review(s.folder("// Mine.\n"+strings.Replace(text, "]", "],", 1)), "")
	s.review(s.folder(strings.Replace(text, ",", "", 1)), "its manifest.json, line 3")
}

func TestAnUpdateIsSettledOnlyIfItWantsNoMore(t *testing.T) {
	s := newShelf(t)
	s.install(s.folder(manifest(`"permissions": {"project": "write", "hosts": ["*.example.com"], "write": ["~/out"]}, "hooks": [{"on": "toolCall", "tools": ["bash"]}]`)))
	for keys, settled := range map[string]bool{
		`"permissions": {"project": "read", "hosts": ["a.example.com"], "read": ["~/out/a"]}`: true,
		`"tools": [{"name": "new", "parameters": {"type": "object"}}]`:                        true,
		`"permissions": {"hosts": ["example.org"]}`:                                           false,
		`"permissions": {"hosts": ["a.example.com:22"]}`:                                      false,
		`"permissions": {"read": ["~/outer"]}`:                                                false,
		`"permissions": {"model": true}`:                                                      false,
		`"hooks": [{"on": "toolCall"}]`:                                                       false,
		`"hooks": [{"on": "toolCall", "tools": ["read"]}]`:                                    false,
		`"hooks": []`:                        false,
		`"slashCommands": [{"name": "new"}]`: false,
		`"strategy": true`:                   false,
	} {
		if !strings.HasPrefix(keys, `"hooks"`) {
			keys += `, "hooks": [{"on": "toolCall", "tools": ["bash"]}]`
		}
		if r := s.review(s.folder(manifest(keys)), ""); r.Settled != settled {
			t.Errorf("with %s, settled is %t", keys, r.Settled)
		}
	}
	hosttest.Write(t, s.home+"/archive", string(packed("zip")))
	if s.review(install.Source{Place: s.home + "/archive"}, "").Settled {
		t.Error("one from elsewhere inherited the approval")
	}
}

func TestAHookOnNoToolIsPointedOut(t *testing.T) {
	s := newShelf(t)
	r := s.review(s.folder(manifest(`"hooks": [{"on": "toolCall", "tools": ["Read", "re*", "reed", "mcp__*", "x*"]}]`)), "")
	if got := fmt.Sprint(r.Unguarded); got != "[reed x*]" {
		t.Error(got)
	}
}

func TestWhatIsInstalledIsWhatWasReviewed(t *testing.T) {
	s := newShelf(t)
	r := s.review(s.folder(manifest("")), "")
	s.folder(manifest(`"permissions": {"commands": true}`))
	hosttest.Write(t, s.home+"/p/run", "swapped")
	hosttest.Must(s.Approve(t.Context(), r.ID, "", false))
	plugins, _, _ := s.In("")
	p := plugins[1]
	if got := hosttest.Must(os.ReadFile(p.Binary())); p.Permissions.Commands || string(got) != "#!/bin/sh\n" || p.Pin.Verify() != nil {
		t.Errorf("got %q, with %+v", got, p.Permissions)
	}
	if hosttest.Write(t, p.Dir+"/sitecustomize.py", ""); p.Pin.Verify() == nil {
		t.Error("an added file passed")
	}
}

func BenchmarkIn(b *testing.B) {
	for _, count := range []int{0, 1, 20} {
		b.Run(fmt.Sprint(count, " installed"), func(b *testing.B) {
			s := newShelf(b)
			for i := range count {
				s.install(s.folder(manifest(fmt.Sprintf(`"name": "p%d", "tools": [{"name": "t%[1]d", "parameters": {}}]`, i))))
			}
			for b.Loop() {
				_, _, _ = s.In("/project")
			}
		})
	}
}
