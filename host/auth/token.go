package auth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/skep-agent/skep/sdk/pb"
)

// A Token is an OAuth token, with where it came from: it is refreshed there and nowhere else.
type Token struct {
	oauth2.Token
	// SignIn is the same through each refresh. It is no secret.
	SignIn   string `json:"signIn"`
	URL      string `json:"tokenUrl"`
	ClientID string `json:"clientId"`

	// The rest is for a [Resource]. Basic says that the client's secret goes in a header.
	ClientSecret string   `json:"clientSecret,omitempty"`
	Basic        bool     `json:"basic,omitempty"`
	Resource     string   `json:"resource,omitempty"`
	Scopes       []string `json:"scopes,omitempty"`
}

// client follows no redirect, since its requests hold secrets.
var client = &http.Client{
	Timeout:       30 * time.Second,
	Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

func withClient(ctx context.Context, own *http.Client) context.Context {
	return context.WithValue(ctx, oauth2.HTTPClient, cmp.Or(own, client))
}

func (t *Token) config() *oauth2.Config {
	style := oauth2.AuthStyleInParams
	if t.Basic {
		style = oauth2.AuthStyleInHeader
	}
	return &oauth2.Config{ClientID: t.ClientID, ClientSecret: t.ClientSecret, Endpoint: oauth2.Endpoint{TokenURL: t.URL, AuthStyle: style}}
}

// Bearer returns a function that gives the provider's access token for one request, starting from token.
func (s Store) Bearer(provider string, token *Token) func(context.Context) (string, error) {
	var latest atomic.Pointer[Token]
	latest.Store(token)
	return func(ctx context.Context) (string, error) {
		if token := latest.Load(); token.Valid() {
			return token.AccessToken, nil
		}
		fresh, err := s.renew(ctx, renewal{account: provider, name: provider, command: "skep auth login " + provider})
		if err != nil {
			return "", err
		}
		latest.Store(fresh)
		return fresh.AccessToken, nil
	}
}

// A renewal says whose token is wanted.
type renewal struct {
	// name is for the user, and command is what they run to sign in again.
	account, name, command string
	client                 *http.Client
	// refused is a token that is no good, whatever its expiry says.
	refused string
}

func (s Store) renew(ctx context.Context, r renewal) (fresh *Token, err error) {
	err = s.locked(ctx, func() (err error) {
		// A refresh token may work only once, so its answer is stored even if the run has stopped.
		fresh, err = s.refresh(context.WithoutCancel(ctx), r)
		return err
	})
	return fresh, err
}

// refresh reads the store again, since whoever held the lock last may have done it.
func (s Store) refresh(ctx context.Context, r renewal) (*Token, error) {
	secret, err := s.Get(ctx, r.account)
	token := secret.Token
	if err != nil || token != nil && token.Valid() && token.AccessToken != r.refused {
		return token, err
	}
	ended := func(cause string) error {
		return pb.Errorf(pb.ErrorKind_ERROR_KIND_AUTH, "Your sign-in to %s has ended: %s.", r.name, cause).WithFix("Run `%s`.", r.command)
	}
	if token == nil || token.RefreshToken == "" {
		return nil, ended("it can't be renewed")
	}
	fresh, err := token.refreshed(withClient(ctx, r.client))
	if err != nil {
		cause := explain(err, token.AccessToken, token.RefreshToken)
		if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok && refusal.Response.StatusCode < 500 && refusal.Response.StatusCode != http.StatusTooManyRequests {
			return nil, ended(cause)
		}
		return nil, pb.Errorf(pb.ErrorKind_ERROR_KIND_NETWORK, "Can't renew your sign-in to %s: %s.", r.name, cause).WithFix("Try again.")
	}
	token.Token = *fresh
	return token, s.set(ctx, r.account, secret)
}

// refreshed makes the request with clientcredentials, since that alone lets the grant have more parameters.
func (t *Token) refreshed(ctx context.Context) (*oauth2.Token, error) {
	grant := url.Values{"grant_type": {"refresh_token"}, "refresh_token": {t.RefreshToken}}
	if t.Resource != "" {
		grant.Set("resource", t.Resource)
	}
	request := clientcredentials.Config{ClientID: t.ClientID, ClientSecret: t.ClientSecret, TokenURL: t.URL, AuthStyle: t.config().Endpoint.AuthStyle, EndpointParams: grant}
	return request.Token(ctx)
}

// options bind a token to its resource, as in RFC 8707.
func (t *Token) options() []oauth2.AuthCodeOption {
	if t.Resource == "" {
		return nil
	}
	return []oauth2.AuthCodeOption{oauth2.SetAuthURLParam("resource", t.Resource)}
}

// explain words a token server's failure without its body, or any of the secrets.
func explain(err error, secrets ...string) string {
	text := err.Error()
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		text = fmt.Sprint("the server answered ", refusal.Response.Status, " ", refusal.ErrorCode, " ", refusal.ErrorDescription)
	}
	for _, secret := range secrets {
		text = strings.ReplaceAll(text, secret, "[secret]")
	}
	return fmt.Sprintf("%.300s", strings.TrimRight(text, " ."))
}
