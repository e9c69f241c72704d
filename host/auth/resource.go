package auth

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/oauth2"
)

// A Resource is a server that names its own way to sign in, as MCP servers do.
type Resource struct {
	// Name is for the user, and Command is what they run to sign in.
	Name, Command string
	URL           *url.URL
	// Client is for each address that the server names. Check says whether the user may be sent to one.
	Client *http.Client
	Check  func(context.Context, *url.URL) error
	// Challenge is the WWW-Authenticate header of its last refusal.
	Challenge string
	// These are set if the user has registered a client.
	ClientID, ClientSecret string
	CallbackPort           uint16
}

// Account is where its token is stored. That goes by the URL, so no entry can have another's token sent elsewhere.
func (r Resource) Account() string {
	return fmt.Sprintf("mcp:%s:%.8x", r.URL.Hostname(), sha256.Sum256([]byte(r.URL.String())))
}

// StartFor is [SignIns.Start] for a resource. It asks for the scopes of the challenge, and those that the user had.
func (all *SignIns) StartFor(ctx context.Context, store Store, r Resource) (*SignIn, error) {
	p, a, err := r.discover(ctx)
	if err != nil {
		return nil, err
	}
	page, err := url.Parse(a.Authorize)
	if err == nil {
		err = r.Check(ctx, page)
	}
	if err != nil {
		return nil, err
	}
	s, listener, err := newSignIn(r.Account(), r.CallbackPort)
	if err != nil {
		return nil, err
	}
	if s.client, err = r.register(ctx, a, s.callback); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	scopes := strings.Fields(parameter(r.Challenge, "scope"))
	if len(scopes) == 0 {
		scopes = p.Scopes
	}
	if old, _ := store.Get(ctx, r.Account()); old.Token != nil {
		scopes = append(scopes, old.Token.Scopes...)
	}
	if len(scopes) > 0 && slices.Contains(a.Scopes, "offline_access") {
		scopes = append(scopes, "offline_access") // Some give a refresh token only for this.
	}
	s.client.SignIn, s.client.Resource, s.client.Scopes = s.ID, p.Resource, slices.Compact(slices.Sorted(slices.Values(scopes)))
	s.spec.AuthorizeURL, s.spec.Scopes, s.issuer = a.Authorize, s.client.Scopes, a.Issuer
	s.http = r.Client
	s.URL = s.config().AuthCodeURL(s.state, append(s.client.options(), oauth2.S256ChallengeOption(s.verifier))...)
	all.await(s, listener, store, r.Name, "Try again, with `"+r.Command+"`.")
	return s, nil
}

// Renew returns the resource's stored token, refreshed if it has expired or is the one that was refused.
func (s Store) Renew(ctx context.Context, r Resource, refused string) (*Token, error) {
	return s.renew(ctx, renewal{account: r.Account(), name: r.Name, command: r.Command, client: r.Client, refused: refused})
}
