package mcp

import (
	"context"
	"encoding/base64"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/skep-agent/skep/host/auth"
	"github.com/skep-agent/skep/host/gateway"
	"github.com/skep-agent/skep/host/mcp/config"
	"github.com/skep-agent/skep/sdk/pb"
)

// A remote is the gateway's part for a server at a URL.
type remote struct {
	http.Handler
	link *link
	url  *url.URL
	// ownKey says that the entry has an Authorization of its own, so there is no sign-in.
	ownKey bool
	token  atomic.Pointer[auth.Token]
}

func newRemote(l *link) *remote {
	r := &remote{link: l}
	r.url, _ = url.Parse(l.filled.URL) // Filling it in has checked it.
	endpoint := gateway.Endpoint{URL: r.url, Header: http.Header{}, Bearer: r.bearer}
	for name, value := range l.filled.Headers {
		endpoint.Header.Set(name, string(value))
	}
	if key := basicKey(l.filled.URL); key != "" {
		endpoint.Header.Set("Authorization", "Basic "+key)
	}
	r.url.User, r.url.Fragment = nil, ""
	r.ownKey = endpoint.Header.Get("Authorization") != ""
	for _, secret := range l.secrets(l.filled) {
		endpoint.Secrets = append(endpoint.Secrets, valueOf(secret))
	}
	r.Handler = l.all.Guard.Gateway.RemoteHandler(gateway.Remote{Endpoint: endpoint, Posts: l.Type != config.HTTP, Refused: r.refused})
	return r
}

// basicKey returns the user and the password of a URL that has them, as a header takes them.
func basicKey(address string) string {
	u, err := url.Parse(address)
	if err != nil || u.User == nil {
		return ""
	}
	password, _ := u.User.Password()
	return base64.StdEncoding.EncodeToString([]byte(u.User.Username() + ":" + password))
}

func (s *Server) keys() auth.Store { return auth.Store{Folder: s.all.Guard.Folders.Config} }

// TakeUpSignIn has the next request use the token that is stored now.
func (s *Server) TakeUpSignIn(ctx context.Context) {
	if l := s.linked(); l != nil && l.remote != nil && !l.remote.ownKey {
		secret, _ := s.keys().Get(ctx, l.remote.resource().Account()) // Most servers need none.
		l.remote.token.Store(secret.Token)
	}
}

// begin returns what the plugin is told at the start of a session.
func (r *remote) begin(ctx context.Context) *pb.McpLink {
	r.link.TakeUpSignIn(ctx)
	told := url.URL{Scheme: r.url.Scheme, Host: r.url.Host, Path: r.url.Path, RawPath: r.url.RawPath}
	return &pb.McpLink{Transport: r.link.Type, Url: told.String()}
}

func (r *remote) resource() auth.Resource {
	l, g := r.link, r.link.all.Guard.Gateway
	return auth.Resource{
		Name: "the MCP server " + l.Name, Command: l.command("auth"), URL: r.url, Client: g.NamedClient(r.url, l.Permitted),
		Check:    func(ctx context.Context, named *url.URL) error { return g.CheckNamed(ctx, r.url, named, l.Permitted) },
		ClientID: l.filled.OAuth.ClientID, ClientSecret: l.filled.OAuth.ClientSecret, CallbackPort: l.filled.OAuth.CallbackPort,
	}
}

func (r *remote) bearer(ctx context.Context) (string, error) {
	token := r.token.Load()
	if token == nil {
		return "", nil
	}
	if !token.Valid() {
		var err error
		if token, err = r.renew(ctx, ""); err != nil {
			return "", err
		}
	}
	return token.AccessToken, nil
}

func (r *remote) renew(ctx context.Context, refused string) (*auth.Token, error) {
	if !r.link.SignedIn() {
		r.token.Store(nil)
		return nil, r.wantsSignIn("wants you to sign in")
	}
	token, err := r.link.keys().Renew(ctx, r.resource(), refused)
	if err == nil {
		r.token.Store(token)
	}
	return token, err
}

func (r *remote) wantsSignIn(words string) error {
	return pb.Errorf(pb.ErrorKind_ERROR_KIND_AUTH, "The MCP server %s %s.", r.link.Name, words).WithFix("Run `%s`.", r.link.command("auth"))
}

// refused never waits for the user, so no request is held back to be sent after a sign-in.
func (r *remote) refused(ctx context.Context, resp *http.Response, token string, again bool) error {
	l := r.link
	if r.ownKey {
		return pb.Setupf("The MCP server %s refused the key in its entry: %s.", l.Name, resp.Status).WithFix("Mend it in %s.", l.Source.Path())
	}
	challenge := pb.ValidText(strings.Join(resp.Header.Values("WWW-Authenticate"), ", "))
	if err := l.note(func(record *pb.McpRecord) { record.Challenge = challenge }); err != nil {
		return err
	}
	switch {
	case resp.StatusCode == http.StatusForbidden:
		// Another host may have had the user sign in for more since.
		if l.TakeUpSignIn(ctx); !again && r.token.Load() != nil && r.token.Load().AccessToken != token {
			return nil
		}
		return r.wantsSignIn("wants more than your sign-in allows")
	case again:
		return r.wantsSignIn("refused your sign-in")
	}
	_, err := r.renew(ctx, token)
	return err
}

// account returns where the server's token is stored, if it can have one.
func (s *Server) account() (string, bool) {
	l, err := s.link()
	if err != nil || l.remote == nil {
		return "", false
	}
	return auth.Resource{URL: l.remote.url}.Account(), true
}

// SignedIn reports whether a token is stored for the server.
func (s *Server) SignedIn() bool {
	account, remote := s.account()
	places, _ := s.keys().Places()
	return remote && places[account] != ""
}

// SignOut removes that.
func (s *Server) SignOut(ctx context.Context) error {
	account, remote := s.account()
	if !remote {
		return nil
	}
	defer s.Stop()
	return s.keys().Delete(ctx, account)
}

// SignIn starts a sign-in.
func (s *Server) SignIn(ctx context.Context) (*auth.SignIn, error) {
	if err := s.barred(); err != nil {
		return nil, err
	}
	l, err := s.link()
	if err != nil {
		return nil, err
	}
	if l.remote == nil || l.remote.ownKey {
		return nil, pb.BadRequestf("The MCP server %s has no sign-in: it takes any key from its entry, in %s.", s.Name, s.Source.Path())
	}
	if s.Record().GetChallenge() == "" {
		_ = s.Check(ctx) // Its refusal says where to sign in, and for what.
	}
	resource := l.remote.resource()
	resource.Challenge = s.Record().GetChallenge()
	started, err := s.all.signIns.StartFor(ctx, s.keys(), resource)
	if err == nil {
		return started, nil
	}
	failure := pb.Errorf(pb.ErrorKind_ERROR_KIND_AUTH, "Can't sign in to the MCP server %s: %s.", s.Name, l.redact(strings.TrimSuffix(err.Error(), ".")))
	if private, ok := errors.AsType[*gateway.PrivateError](err); ok {
		denial := s.netDenial(private.Address, "its sign-in is at a private address")
		failure.Message, failure.Fix = "Can't sign in to the MCP server "+s.Name+".", s.advice(denial)
		if err := l.note(func(r *pb.McpRecord) { r.Denials = []*pb.Denial{denial} }); err != nil {
			return nil, err
		}
	}
	return nil, failure
}
