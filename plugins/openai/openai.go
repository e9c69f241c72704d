// Package openai is the provider for the Chat Completions API.
//
// Many servers imitate that API, each with its own gaps. So requests take the
// plainest form, and answers are read into lean types that forgive what they can.
package openai

import (
	"bytes"
	"context"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/skep-agent/skep/plugins/internal/apierror"
	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/pb"
)

// New returns the plugin.
func New() sdk.Plugin {
	p := &provider{client: sdk.Gateway()}
	return sdk.Plugin{Provider: p.generate}
}

// A provider serves one endpoint, and remembers what that has refused.
type provider struct {
	client *http.Client

	refusesMaxTokens, refusesStreamOptions atomic.Bool
}

func (p *provider) generate(ctx context.Context, req *sdk.Request, reply *sdk.Reply) error {
	for {
		dialect, err := p.dialect(req.Model)
		if err != nil {
			return err
		}
		err = p.post(ctx, req, dialect, reply)
		if err == nil || !p.learn(dialect, pb.AsError(err)) {
			return err
		}
	}
}

func (p *provider) post(ctx context.Context, req *sdk.Request, dialect dialect, reply *sdk.Reply) error {
	body, err := encodeRequest(req, dialect)
	if err != nil {
		return err
	}
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, sdk.GatewayURL+"/chat/completions", bytes.NewReader(body))
	if err != nil {
		return err
	}
	post.Header.Set("Content-Type", "application/json")
	post.Header.Set("User-Agent", "skep")
	resp, err := p.client.Do(post)
	if err != nil {
		return apierror.Broken(err)
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return apierror.FromResponse(resp)
	}
	return readReply(resp, reply)
}

// learn reports whether the server refused a field that the request can do without.
func (p *provider) learn(sent dialect, err *pb.Error) bool {
	switch {
	case err.GetKind() != pb.ErrorKind_ERROR_KIND_BAD_REQUEST:
		return false
	case sent.MaxTokensField == "" && strings.Contains(err.GetMessage(), maxCompletionTokens):
		p.refusesMaxTokens.Store(true)
	case sent.SupportsUsageInStreaming && strings.Contains(err.GetMessage(), "stream_options"):
		p.refusesStreamOptions.Store(true)
	default:
		return false
	}
	return true
}
