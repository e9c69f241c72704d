// Package web fetches pages for the model. The host decides which addresses it reaches.
package web

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/pb"
)

// New returns the plugin, which fetches with this client.
func New(client *http.Client) sdk.Plugin {
	f := &fetcher{client: client}
	return sdk.Plugin{Tools: map[string]sdk.Tool{"fetch": sdk.Typed(f.fetch)}}
}

type fetcher struct {
	client *http.Client
	// long is the last page that didn't fit, so that its parts are of one version and cost one request.
	long atomic.Pointer[page]
}

type args struct {
	URL    string
	Offset int
}

// partSize is the most text in one result, in bytes.
const partSize = 40 << 10

func (f *fetcher) fetch(ctx context.Context, _ *sdk.Call, a args) (*pb.ToolResult, error) {
	address, err := parse(a.URL)
	if err != nil {
		return nil, err
	}
	p := f.long.Load()
	if a.Offset == 0 || p == nil || p.asked != address {
		if p, err = f.get(ctx, address); err != nil {
			return nil, err
		}
	}
	if len(p.text) > partSize {
		f.long.Store(p)
	}
	return p.part(a.Offset)
}

func parse(address string) (string, error) {
	if address = strings.TrimSpace(address); !strings.Contains(address, "://") {
		address = "https://" + address
	}
	u, err := url.Parse(address)
	switch {
	case err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https":
		return "", errors.New("the url must be an http or https address")
	case u.User != nil:
		return "", errors.New("the url can't have a user's name or a password")
	}
	u.Fragment = ""
	return u.String(), nil
}

// A page is what an address gave: text, or an image.
type page struct {
	// found differs from asked after a redirect.
	asked, found string
	text         string
	image        []byte
	// cut says that it was longer than maxSize.
	cut bool
}

func (p *page) part(offset int) (*pb.ToolResult, error) {
	result := new(pb.ToolResult)
	if p.found != p.asked && offset == 0 {
		result.Text = fmt.Sprintf("[Redirected to %s]\n\n", p.found)
	}
	switch {
	case p.image != nil:
		result.Images = []*pb.Image{{Data: p.image}}
		return result, nil
	case p.text == "":
		result.Text += "[The page has no text. It may need JavaScript, which fetch doesn't run.]"
		return result, nil
	case offset >= len(p.text):
		return nil, fmt.Errorf("the offset is past the page's end, which is at %d", len(p.text))
	}
	text := p.text[offset:]
	if len(text) > partSize {
		end := strings.LastIndexByte(text[:partSize], '\n') + 1
		if end < partSize/2 {
			end = len(wholeRunes([]byte(text[:partSize])))
		}
		text = fmt.Sprintf("%s\n\n[%d bytes more. Go on with offset %d.]", text[:end], len(text)-end, offset+end)
	} else if p.cut {
		text += fmt.Sprintf("\n\n[Only the first %d MiB were fetched.]", maxSize>>20)
	}
	result.Text += text
	return result, nil
}
