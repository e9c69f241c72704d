package auth

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// An authority is an authorization server's metadata, as in RFC 8414.
type authority struct {
	Issuer      string   `json:"issuer"`
	Authorize   string   `json:"authorization_endpoint"`
	Token       string   `json:"token_endpoint"`
	Register    string   `json:"registration_endpoint"`
	Scopes      []string `json:"scopes_supported"`
	Challenges  []string `json:"code_challenge_methods_supported"`
	AuthMethods []string `json:"token_endpoint_auth_methods_supported"`
}

// protected is a resource's metadata, as in RFC 9728.
type protected struct {
	Resource    string   `json:"resource"`
	Authorities []string `json:"authorization_servers"`
	Scopes      []string `json:"scopes_supported"`
}

// parameter returns one of a WWW-Authenticate header's.
func parameter(challenge, name string) string {
	match := regexp.MustCompile(`(?i)(?:^|[\s,])` + name + `\s*=\s*(?:"([^"]*)"|([^\s,]+))`).FindStringSubmatch(challenge)
	if match == nil {
		return ""
	}
	return match[1] + match[2]
}

func origin(u *url.URL) string { return u.Scheme + "://" + strings.ToLower(u.Host) }

// discover finds who signs in for the resource.
func (r Resource) discover(ctx context.Context) (p protected, a authority, err error) {
	const wellKnown = "/.well-known/oauth-protected-resource"
	root, path := origin(r.URL), strings.TrimSuffix(r.URL.EscapedPath(), "/")
	if _, err := r.first(ctx, &p, parameter(r.Challenge, "resource_metadata"), root+wellKnown+path, root+wellKnown); err != nil {
		return p, a, err
	}
	// Otherwise a server could have a token for another sent to itself.
	p.Resource = cmp.Or(p.Resource, root+r.URL.EscapedPath())
	if claimed, err := url.Parse(p.Resource); err != nil || origin(claimed) != root || !strings.HasPrefix(path+"/", strings.TrimSuffix(claimed.EscapedPath(), "/")+"/") {
		return p, a, fmt.Errorf("its metadata is that of %.200q, which is another server", p.Resource)
	}

	issuer, err := url.Parse(cmp.Or(append(p.Authorities, root)...))
	if err != nil {
		return p, a, err
	}
	base, tenant := origin(issuer), strings.TrimSuffix(issuer.EscapedPath(), "/")
	found, err := r.first(ctx, &a, base+"/.well-known/oauth-authorization-server"+tenant,
		base+"/.well-known/openid-configuration"+tenant, base+tenant+"/.well-known/openid-configuration")
	if !found && len(p.Authorities) == 0 { // The protocol's first OAuth had these by default.
		return p, authority{Authorize: root + "/authorize", Token: root + "/token", Register: root + "/register"}, err
	}
	switch claimed, _ := url.Parse(a.Issuer); {
	case err != nil:
	case a.Authorize == "" || a.Token == "":
		err = fmt.Errorf("%s doesn't say where to sign in", issuer.Host)
	case len(p.Authorities) > 0 && (claimed == nil || origin(claimed) != base):
		err = fmt.Errorf("%s has the metadata of %.200q", issuer.Host, a.Issuer)
	case a.Challenges != nil && !slices.Contains(a.Challenges, "S256"):
		err = fmt.Errorf("%s has no PKCE with S256", issuer.Host)
	}
	return p, a, err
}

// first decodes the first of the documents that is there.
func (r Resource) first(ctx context.Context, into any, addresses ...string) (found bool, err error) {
	for _, address := range slices.Compact(addresses) {
		if address == "" {
			continue
		}
		if status, err := r.exchange(ctx, http.MethodGet, address, nil, into); status == 0 || status == http.StatusOK && err == nil {
			return err == nil, err
		}
	}
	return false, nil
}

// exchange returns no status if there was no answer.
func (r Resource) exchange(ctx context.Context, method, address string, body []byte, into any) (status int, err error) {
	req, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return 0, err
	}
	if req.Header.Set("Accept", "application/json"); body != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	resp, err := r.Client.Do(req)
	if err != nil {
		return 0, err
	}
	defer resp.Body.Close()
	if resp.StatusCode >= http.StatusMultipleChoices {
		return resp.StatusCode, errors.New("it answered " + resp.Status)
	}
	return resp.StatusCode, json.NewDecoder(io.LimitReader(resp.Body, 1<<20)).Decode(into)
}

// The ways in which a client proves itself at the token endpoint.
const (
	noSecret    = "none"
	secretBasic = "client_secret_basic"
	secretPost  = "client_secret_post"
)

// register returns the client to sign in as: the user's own, or a new one, as in RFC 7591.
func (r Resource) register(ctx context.Context, a authority, callback string) (*Token, error) {
	methods := []string{secretBasic, secretPost}
	if r.ClientSecret == "" {
		methods = slices.Insert(methods, 0, noSecret)
	}
	client := struct {
		ID     string `json:"client_id"`
		Secret string `json:"client_secret"`
		Method string `json:"token_endpoint_auth_method"`
	}{r.ClientID, r.ClientSecret, methods[max(0, slices.IndexFunc(methods, func(m string) bool { return slices.Contains(a.AuthMethods, m) }))]}
	if client.ID == "" {
		const mend = `register one yourself, and put its "clientId" in the entry's "oauth"`
		if a.Register == "" {
			return nil, errors.New("it takes no new clients, so " + mend)
		}
		body, _ := json.Marshal(map[string]any{ // Text always encodes.
			"client_name": "Skep", "application_type": "native", "redirect_uris": []string{callback}, "token_endpoint_auth_method": client.Method,
			"grant_types": []string{"authorization_code", "refresh_token"}, "response_types": []string{"code"},
		})
		if status, err := r.exchange(ctx, http.MethodPost, a.Register, body, &client); status == 0 {
			return nil, err
		} else if err != nil || client.ID == "" {
			return nil, fmt.Errorf("it gave Skep no client (status %d), so %s", status, mend)
		}
	}
	return &Token{URL: a.Token, ClientID: client.ID, ClientSecret: client.Secret, Basic: client.Secret != "" && client.Method != secretPost}, nil
}
