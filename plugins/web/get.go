package web

import (
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/net/html/charset"

	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/pb"
)

const (
	// maxSize is how much of a body is read, once it is unpacked.
	maxSize = 5 << 20
	// patience is how long a server has to start its answer, and then again to finish it.
	patience = 30 * time.Second
	// excuseTokens is how much of an error's page is shown.
	excuseTokens = 300
)

func (f *fetcher) get(ctx context.Context, address string) (*page, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	req.Header = sdk.PageHeader()
	// Only the host knows when the user has answered its question, so it keeps this clock.
	req.Header.Set(sdk.GatewayWaitHeader, patience.String())
	resp, err := f.client.Do(req)
	if err != nil {
		return nil, errors.New(pb.AsError(err).Advice())
	}
	defer resp.Body.Close()
	defer time.AfterFunc(patience, func() { cancel(fmt.Errorf("the server took more than %v to send it", patience)) }).Stop()

	found := *resp.Request.URL
	found.Fragment = ""
	p := &page{asked: address, found: found.String()}
	err = p.read(resp)
	switch {
	case resp.StatusCode >= http.StatusMultipleChoices:
		return nil, fmt.Errorf("%s answered %d %s.\n%s", p.found, resp.StatusCode, http.StatusText(resp.StatusCode), pb.Prefix(p.text, excuseTokens))
	case err != nil:
		return nil, fmt.Errorf("can't read %s: %w", p.found, cmp.Or(context.Cause(ctx), err))
	}
	return p, nil
}

var pictures = []string{"image/png", "image/jpeg", "image/gif", "image/webp"}

func (p *page) read(resp *http.Response) (err error) {
	var body io.Reader = resp.Body
	if strings.EqualFold(resp.Header.Get("Content-Encoding"), "gzip") {
		if body, err = gzip.NewReader(body); err != nil {
			return err
		}
	}
	data, err := io.ReadAll(io.LimitReader(body, maxSize+1))
	if err != nil {
		return err
	}
	if p.cut = len(data) > maxSize; p.cut {
		data = wholeRunes(data[:maxSize])
	}
	// Servers mislabel files, so the bytes say whether it is text, and the label only which kind.
	label := resp.Header.Get("Content-Type")
	labelled, _, _ := mime.ParseMediaType(label)
	sniffed, _, _ := mime.ParseMediaType(http.DetectContentType(data))
	switch picture := slices.Contains(pictures, sniffed); {
	case picture && p.cut:
		return fmt.Errorf("the image is larger than %d MiB", maxSize>>20)
	case picture:
		p.image = data
		return nil
	case !strings.HasPrefix(sniffed, "text/") && !strings.HasPrefix(labelled, "text/"):
		return fmt.Errorf("it is %s, and fetch reads only text and images", cmp.Or(labelled, sniffed))
	}
	p.text = decode(data, label)
	if kind := cmp.Or(labelled, sniffed); kind == "text/html" || kind == "application/xhtml+xml" {
		p.text, err = markdown(p.text, resp.Request.URL)
	}
	return err
}

// decode takes what is valid UTF-8 for that, unless a BOM or the server says otherwise. A guess would go by the first 1024 bytes alone.
func decode(data []byte, contentType string) string {
	if encoding, _, certain := charset.DetermineEncoding(data, contentType); certain || !utf8.Valid(data) {
		data, _ = encoding.NewDecoder().Bytes(data) // It replaces what it can't read.
	}
	return strings.TrimPrefix(string(data), "\uFEFF")
}

// wholeRunes drops the start of a character that a cut has split.
func wholeRunes(data []byte) []byte {
	for i := len(data) - 1; i >= max(0, len(data)-utf8.UTFMax); i-- {
		if utf8.RuneStart(data[i]) && !utf8.FullRune(data[i:]) {
			return data[:i]
		}
	}
	return data
}
