//go:build projects || mcp

package projects

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/skep-agent/skep/host/hosttest"
)

// A registry is a mock package host.
type registry struct {
	// address is HOST:PORT, and so also the target that grants it.
	address  string
	requests atomic.Int64
}

// A command reaches localhost as raw TCP, and any other address through the proxy.
const direct, proxied = "localhost", "127.0.0.2"

func serve(t testing.TB, host string, handler http.Handler) *registry {
	listener := hosttest.Must(net.Listen("tcp4", host+":0"))
	r := &registry{address: fmt.Sprint(host, ":", listener.Addr().(*net.TCPAddr).Port)}
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		r.requests.Add(1)
		handler.ServeHTTP(w, req)
	})}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { server.Close() })
	return r
}

// unused fails if work makes a request.
func (r *registry) unused(t testing.TB, work func()) {
	t.Helper()
	before := r.requests.Load()
	if work(); r.requests.Load() != before {
		t.Errorf("%d requests reached the registry", r.requests.Load()-before)
	}
}

// tarball packs dir under the name top.
func tarball(dir, top string) []byte {
	var buf bytes.Buffer
	zipped := hosttest.Must(gzip.NewWriterLevel(&buf, gzip.BestSpeed))
	archive := tar.NewWriter(zipped)
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			data := hosttest.Must(os.ReadFile(filepath.Join(dir, name)))
			_ = archive.WriteHeader(&tar.Header{Name: top + "/" + name, Size: int64(len(data)), Mode: int64(hosttest.Must(entry.Info()).Mode())})
			_, err = archive.Write(data)
		}
		return err
	})
	archive.Close()
	zipped.Close()
	return buf.Bytes()
}

const npmToken = "npm-canary-token"

// npmRegistry serves the packages in the folders to those who have the token. The first folder has the latest versions.
func npmRegistry(folders ...string) http.Handler {
	var tarballs sync.Map
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+npmToken {
			http.Error(w, "no token", http.StatusUnauthorized)
			return
		}
		name, _, download := strings.Cut(r.URL.Path[1:], "/-/")
		if packed, ok := tarballs.Load(r.URL.Path); ok && download {
			_, _ = w.Write(packed.([]byte))
			return
		}
		latest, versions, times := "", map[string]any{}, map[string]string{}
		for _, folder := range slices.Backward(folders) {
			var manifest map[string]any
			if data, err := os.ReadFile(filepath.Join(folder, name, "package.json")); err != nil || json.Unmarshal(data, &manifest) != nil {
				continue
			}
			latest = manifest["version"].(string)
			packed, path := tarball(filepath.Join(folder, name), "package"), fmt.Sprintf("/%s/-/%s-%s.tgz", name, filepath.Base(name), latest)
			tarballs.Store(path, packed)
			sum := sha512.Sum512(packed)
			manifest["dist"] = map[string]string{"tarball": "http://" + r.Host + path, "integrity": "sha512-" + base64.StdEncoding.EncodeToString(sum[:])}
			versions[latest], times[latest] = manifest, "2020-01-01T00:00:00.000Z"
		}
		if latest == "" {
			http.NotFound(w, r)
			return
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"name": name, "dist-tags": map[string]string{"latest": latest}, "versions": versions, "time": times})
	})
}

// pythonIndex has version 1.0 of any package, whose module has its NAME.
func pythonIndex() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/simple/{name}/", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		fmt.Fprintf(w, `<a href="/wheels/%s/%[1]s-1.0-py3-none-any.whl">wheel</a>`, r.PathValue("name"))
	})
	mux.HandleFunc("/wheels/{name}/{file}", func(w http.ResponseWriter, r *http.Request) {
		name, wheel := r.PathValue("name"), zip.NewWriter(w)
		defer wheel.Close()
		w.Header().Set("Cache-Control", "max-age=31536000, immutable")
		for _, file := range [][2]string{
			{"/__init__.py", fmt.Sprintf("NAME = %q\n", name)},
			{"-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: " + name + "\nVersion: 1.0\n"},
			{"-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"},
			{"-1.0.dist-info/RECORD", fmt.Sprintf("%s/__init__.py,,\n%[1]s-1.0.dist-info/METADATA,,\n%[1]s-1.0.dist-info/WHEEL,,\n%[1]s-1.0.dist-info/RECORD,,\n", name)},
		} {
			fmt.Fprint(hosttest.Must(wheel.Create(name+file[0])), file[1])
		}
	})
	return mux
}

// crateRegistry is a sparse index of the crates in folder, each at version 1.0.0.
func crateRegistry(folder string) http.Handler {
	crate := func(r *http.Request) []byte {
		return tarball(filepath.Join(folder, r.PathValue("name")), r.PathValue("name")+"-1.0.0")
	}
	mux := http.NewServeMux()
	mux.HandleFunc("/config.json", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"dl": "http://%s/crates/{crate}"}`, r.Host)
	})
	mux.HandleFunc("/crates/{name}", func(w http.ResponseWriter, r *http.Request) { _, _ = w.Write(crate(r)) })
	mux.HandleFunc("/{a}/{b}/{name}", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"name": %q, "vers": "1.0.0", "deps": [], "features": {}, "cksum": "%x"}`, r.PathValue("name"), sha256.Sum256(crate(r)))
	})
	return mux
}
