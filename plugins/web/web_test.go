package web

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/skep-agent/skep/plugins/internal/tooltest"
)

// site serves one body at every path but /moved and /gone.
func site(t *testing.T, contentType, body string, header ...string) (c *tooltest.Client, address string, requests *atomic.Int32) {
	requests = new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		w.Header()["Content-Type"] = []string{contentType}
		if header != nil {
			w.Header().Set(header[0], header[1])
		}
		switch r.URL.Path {
		case "/moved":
			http.Redirect(w, r, "/docs/page", http.StatusFound)
			return
		case "/gone":
			w.WriteHeader(http.StatusGone)
		}
		fmt.Fprint(w, body)
	}))
	t.Cleanup(server.Close)
	return tooltest.Serve(t, New(server.Client())), server.URL, requests
}

func TestAPageBecomesMarkdown(t *testing.T) {
	c, address, _ := site(t, "text/html", `<title>Bees</title><nav>Menu</nav><main><script>run()</script><p hidden>Unseen</p>
		<p>See <a href="next">this</a><img src="data:image/png;base64,AAAA">.<pre><code class="language-go">a &lt; b</code></pre>
		<table><tr><th>Kind<th>Count<tr><td>Drone<td>2</table></main>`)
	want := "[Redirected to @/docs/page]\n\n# Bees\n\nSee [this](@/docs/next).\n\n```go\na < b\n```\n\n| Kind | Count |\n|---|---|\n| Drone | 2 |"
	if got := c.Call("fetch", tooltest.Args{"url": address + "/moved#top"}).GetText(); got != strings.ReplaceAll(want, "@", address) {
		t.Errorf("got %q", got)
	}
	if got := c.Call("fetch", tooltest.Args{"url": address + "/gone"}); !got.GetIsError() || !strings.Contains(got.GetText(), "410 Gone.\n# Bees") {
		t.Errorf("got %v", got)
	}
}

func TestEachKindOfBodyIsReadOrRefused(t *testing.T) {
	filler := "<!--" + strings.Repeat(" ", 2000) + "-->"
	for _, test := range []struct{ label, body, want string }{
		{"text/html; charset=ISO-8859-1", "caf\xe9", "café"},
		{"text/html", "<meta charset=shift_jis>\x93\xfa\x96\x7b", "日本"},
		{"text/html", filler + "café", "café"},
		{"text/plain", "\xff\xfeh\x00\xe9\x00", "hé"},
		{"text/plain", "\xef\xbb\xbf<b>as_is</b>", "<b>as_is</b>"},
		{"application/json", `{"a": "<b>"}`, `{"a": "<b>"}`},
		{"application/octet-stream", "package main", "package main"},
		{"", "<html><b>bold</b>", "**bold**"},
		{"text/html", "<title>App</title><div id=root></div>", "[The page has no text"},
		{"application/pdf", "%PDF-1.7", "can't read @: it is application/pdf"},
		{"text/html", "<table><tr><td colspan=2000000000 rowspan=2000000000>wide", "wide"},
		{"text/html", strings.Repeat("<blockquote>", 400) + "deep", strings.Repeat("> ", maxNesting) + "deep"},
	} {
		c, address, _ := site(t, test.label, test.body)
		if got := c.Call("fetch", tooltest.Args{"url": address}).GetText(); !strings.HasPrefix(got, strings.ReplaceAll(test.want, "@", address)) {
			t.Errorf("%s: got %.200q, want %q", test.label, got, test.want)
		}
	}

	var picture bytes.Buffer
	tooltest.Must(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 2, 2))))
	c, address, requests := site(t, "image/png", picture.String())
	if got := c.Call("fetch", tooltest.Args{"url": address}).GetImages(); len(got) != 1 || !bytes.Equal(got[0].GetData(), picture.Bytes()) {
		t.Errorf("got %v", got)
	}
	for _, bad := range []string{"", "file:///a.txt", strings.Replace(address, "//", "//me:secret@", 1)} {
		if got := c.Call("fetch", tooltest.Args{"url": bad}); !strings.HasPrefix(got.GetText(), "the url ") || requests.Load() != 1 {
			t.Errorf("%q: got %v", bad, got)
		}
	}
}

func TestALongPageComesInPartsFromOneRequest(t *testing.T) {
	body := strings.Repeat("a line\n", 10_000) + strings.Repeat("蜂", 40_000)
	c, address, requests := site(t, "text/plain", body)
	more, whole := regexp.MustCompile(`\n\n\[\d+ bytes more. Go on with offset (\d+).\]$`), ""
	for offset := 0; ; {
		text := c.Call("fetch", tooltest.Args{"url": address, "offset": offset}).GetText()
		whole += more.ReplaceAllString(text, "")
		next := more.FindStringSubmatch(text)
		if next == nil {
			break
		}
		offset, _ = strconv.Atoi(next[1])
	}
	if whole != body || requests.Load() != 1 {
		t.Errorf("got %d of %d bytes in %d requests", len(whole), len(body), requests.Load())
	}
	if got := c.Call("fetch", tooltest.Args{"url": address, "offset": len(body)}); !got.GetIsError() {
		t.Errorf("past the end, got %v", got)
	}
}

func TestTheLimitIsOnTheUnpackedSize(t *testing.T) {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	fmt.Fprint(w, strings.Repeat("蜂", maxSize/2))
	tooltest.Must(t, w.Close())
	c, address, _ := site(t, "text/plain", packed.String(), "Content-Encoding", "gzip")
	if got := c.Call("fetch", tooltest.Args{"url": address, "offset": maxSize/3*3 - 3}).GetText(); got != "蜂\n\n[Only the first 5 MiB were fetched.]" {
		t.Errorf("got %.200q", got)
	}
}

func BenchmarkMarkdown(b *testing.B) {
	const section = `<h2>Part</h2><p>Some <b>words</b>, and <a href="/a">a link</a>.</p><ul><li>One<li>Two</ul><table><tr><td>a<td>b</table>`
	for _, size := range []int{50 << 10, 500 << 10, maxSize} {
		source := strings.Repeat(section, size/len(section))
		b.Run(fmt.Sprint(size>>10, "KiB"), func(b *testing.B) {
			b.SetBytes(int64(len(source)))
			for b.Loop() {
				_, err := markdown(source, &url.URL{Scheme: "https", Host: "example.com"})
				tooltest.Must(b, err)
			}
		})
	}
}
