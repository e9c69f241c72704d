// Package endpoint posts a provider's requests through the gateway, and reads the streams that answer them.
package endpoint

import (
	"bytes"
	"context"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/apierror"
	"github.com/skep-agent/skep/sdk/pb"
)

// An API is what differs between providers.
type API struct {
	// Encode returns the request, in the form that the server is thought to take.
	Encode func(*sdk.Request, *Form) (*Post, error)
	// Read turns an answer whose status is 200 into the reply.
	Read func(*http.Response, *sdk.Reply) error
}

// A Post is one request, to a path below the base URL.
type Post struct {
	Path   string
	Header http.Header
	Body   []byte
}

// A Form is the choices that one request makes about what it can do without.
type Form struct{ tried, refused []string }

// Takes is true until the server refuses a request with an error that has the cue, which is in lower case.
// The answer mustn't shape anything that is kept encoded.
func (f *Form) Takes(cue string) bool {
	if slices.Contains(f.refused, cue) {
		return false
	}
	f.tried = append(f.tried, cue)
	return true
}

// Plugin returns the provider for an API. Its process serves one endpoint.
func Plugin(api API) sdk.Plugin {
	e := &endpoint{API: api, client: sdk.Gateway()}
	return sdk.Plugin{Provider: e.generate}
}

type endpoint struct {
	API
	client  *http.Client
	refused sync.Map // the cues, by model and thinking level
}

func (e *endpoint) generate(ctx context.Context, req *sdk.Request, reply *sdk.Reply) error {
	key := req.Model.GetId() + " " + req.Model.GetThinking().Word()
	known, _ := e.refused.Load(key)
	refused, _ := known.([]string)
	for {
		form := &Form{refused: refused}
		resp, err := e.post(ctx, req, form)
		if err != nil {
			return err
		}
		defer resp.Body.Close()
		if resp.StatusCode == http.StatusOK {
			e.refused.Store(key, refused) // Only now is it known that those were the cause.
			return e.Read(resp, reply)
		}
		body, _ := io.ReadAll(resp.Body) // The gateway has bounded it.
		failure, said := apierror.FromResponse(resp, body), strings.ToLower(string(body))
		cause := slices.IndexFunc(form.tried, func(cue string) bool { return strings.Contains(said, cue) })
		if cause < 0 || failure.GetKind() != pb.ErrorKind_ERROR_KIND_BAD_REQUEST {
			return failure
		}
		refused = append(slices.Clip(refused), form.tried[cause])
	}
}

func (e *endpoint) post(ctx context.Context, req *sdk.Request, form *Form) (*http.Response, error) {
	post, err := e.Encode(req, form)
	if err != nil {
		return nil, err
	}
	out, err := http.NewRequestWithContext(ctx, http.MethodPost, sdk.GatewayURL+post.Path, bytes.NewReader(post.Body))
	if err != nil {
		return nil, err
	}
	out.Header.Set("Content-Type", "application/json")
	out.Header.Set("User-Agent", "skep")
	maps.Copy(out.Header, post.Header)
	resp, err := e.client.Do(out)
	if err != nil {
		return nil, apierror.Broken(err)
	}
	return resp, nil
}
