package auth

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"path"
	"strings"
	"sync"
	"time"

	"golang.org/x/oauth2"

	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/pb"
)

const signInTime = 10 * time.Minute

// SignIns are those under way, or lately ended. The zero value has none.
type SignIns struct{ byID sync.Map }

// A SignIn waits for the user's browser to bring back a code, and stores what that is exchanged for.
type SignIn struct {
	ID, Provider string
	// URL is the page that the user must open.
	URL string

	// client is the token to be, and http the way to its server, if that isn't the usual one.
	client *Token
	http   *http.Client
	// issuer, if set, must be the one that an answer names.
	issuer string

	spec                      sdk.SignIn
	callback, state, verifier string
	answers                   chan url.Values
	cancel                    context.CancelFunc
	done                      chan struct{}
	err                       error
}

// Start begins a sign-in: an authorization code with PKCE, brought back to a port on loopback.
func (all *SignIns) Start(store Store, provider string, spec sdk.SignIn) (*SignIn, error) {
	s, listener, err := newSignIn(provider, 0)
	if err != nil {
		return nil, err
	}
	s.spec, s.client = spec, &Token{SignIn: s.ID, URL: spec.TokenURL, ClientID: spec.ClientID}
	if spec.Form == sdk.KeyExchange {
		s.callback += "/" + s.state // This form promises to bring back nothing but the code.
		query := url.Values{"callback_url": {s.callback}, "code_challenge": {oauth2.S256ChallengeFromVerifier(s.verifier)}, "code_challenge_method": {"S256"}}
		s.URL = spec.AuthorizeURL + "?" + query.Encode()
	} else {
		s.URL = s.config().AuthCodeURL(s.state, oauth2.S256ChallengeOption(s.verifier))
	}
	all.await(s, listener, store, provider, "Try again, or give a key with `skep auth set "+provider+"`.")
	return s, nil
}

func newSignIn(account string, port uint16) (*SignIn, net.Listener, error) {
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
	if err != nil {
		return nil, nil, err
	}
	return &SignIn{
		ID: rand.Text(), Provider: account, state: rand.Text(), verifier: oauth2.GenerateVerifier(),
		callback: "http://" + listener.Addr().String() + "/callback", answers: make(chan url.Values, 1), done: make(chan struct{}),
	}, listener, nil
}

// await takes the sign-in to its end, in the background. Name and fix are for its failure.
func (all *SignIns) await(s *SignIn, listener net.Listener, store Store, name, fix string) {
	ctx, cancel := context.WithTimeout(context.Background(), signInTime)
	s.cancel = cancel
	all.byID.Store(s.ID, s)
	time.AfterFunc(2*signInTime, func() { all.byID.Delete(s.ID) })
	server := &http.Server{Handler: http.HandlerFunc(s.serve), ReadHeaderTimeout: 10 * time.Second}
	go server.Serve(listener) //nolint:errcheck // It ends when it is closed.
	go func() {
		defer cancel()
		if err := s.finish(ctx, store); err != nil {
			s.err = pb.Errorf(pb.ErrorKind_ERROR_KIND_AUTH, "The sign-in to %s failed: %s.", name, strings.TrimSuffix(err.Error(), ".")).WithFix("%s", fix)
		}
		close(s.done)
		_ = server.Shutdown(ctx) // The browser gets its answer first.
		_ = server.Close()
	}()
}

// Find returns the sign-in with that ID.
func (all *SignIns) Find(id string) (*SignIn, error) {
	if s, ok := all.byID.Load(id); ok {
		return s.(*SignIn), nil
	}
	return nil, pb.Setupf("That sign-in is over.").WithFix("Start another.")
}

// Wait returns once the sign-in has ended. If ctx ends first, so does the sign-in.
func (s *SignIn) Wait(ctx context.Context) error {
	defer context.AfterFunc(ctx, s.cancel)()
	<-s.done
	return s.err
}

// Paste takes the address that a browser on another machine ended on, or the code in it.
// If it is another sign-in's, this one goes on waiting.
func (s *SignIn) Paste(text string) error {
	text = strings.TrimSpace(text)
	if !strings.Contains(text, "?") {
		s.take(url.Values{"code": {text}})
		return nil
	}
	if address, err := url.Parse(text); err == nil && s.owns(address) {
		s.take(address.Query())
		return nil
	}
	return pb.Setupf("That address is not the end of this sign-in.").WithFix("Paste the whole address that starts with %s.", s.callback)
}

func (s *SignIn) owns(address *url.URL) bool {
	state := address.Query().Get("state")
	if s.spec.Form == sdk.KeyExchange {
		state = path.Base(address.Path)
	}
	return subtle.ConstantTimeCompare([]byte(state), []byte(s.state)) == 1
}

// take keeps the first answer.
func (s *SignIn) take(answer url.Values) {
	select {
	case s.answers <- answer:
	default:
	}
}

func (s *SignIn) serve(w http.ResponseWriter, r *http.Request) {
	if !s.owns(r.URL) {
		http.Error(w, "This is not the sign-in that Skep is waiting for.", http.StatusBadRequest)
		return
	}
	s.take(r.URL.Query())
	if <-s.done; s.err != nil {
		http.Error(w, s.err.Error(), http.StatusBadRequest)
		return
	}
	fmt.Fprintln(w, "Skep is signed in. You can close this page.")
}

func (s *SignIn) finish(ctx context.Context, store Store) error {
	var answer url.Values
	select {
	case answer = <-s.answers:
	case <-ctx.Done():
		return errors.New("it was stopped, or not finished within ten minutes")
	}
	code := answer.Get("code")
	if code == "" {
		return fmt.Errorf("%.200q came back in place of a code", cmp.Or(answer.Get("error_description"), answer.Get("error")))
	}
	if from := answer.Get("iss"); from != "" && s.issuer != "" && from != s.issuer {
		return fmt.Errorf("the code came from %.200q, and not from %.200q", from, s.issuer)
	}
	exchange := s.exchangeForToken
	if s.spec.Form == sdk.KeyExchange {
		exchange = s.exchangeForKey
	}
	secret, err := exchange(ctx, code)
	if err != nil {
		return errors.New(explain(err, code, s.verifier))
	}
	return store.Set(ctx, s.Provider, secret)
}

func (s *SignIn) config() *oauth2.Config {
	config := s.client.config()
	config.Endpoint.AuthURL, config.RedirectURL, config.Scopes = s.spec.AuthorizeURL, s.callback, s.spec.Scopes
	return config
}

func (s *SignIn) exchangeForToken(ctx context.Context, code string) (Secret, error) {
	given, err := s.config().Exchange(withClient(ctx, s.http), code, append(s.client.options(), oauth2.VerifierOption(s.verifier))...)
	if err != nil {
		return Secret{}, err
	}
	s.client.Token = *given
	return Secret{Token: s.client}, nil
}

func (s *SignIn) exchangeForKey(ctx context.Context, code string) (Secret, error) {
	body, _ := json.Marshal(map[string]string{"code": code, "code_verifier": s.verifier, "code_challenge_method": "S256"}) // Text always encodes.
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, s.spec.TokenURL, bytes.NewReader(body))
	if err != nil {
		return Secret{}, err
	}
	req.Header.Set("Content-Type", "application/json")
	resp, err := client.Do(req)
	if err != nil {
		return Secret{}, err
	}
	defer resp.Body.Close()
	var answer struct {
		Key   string
		Error struct{ Message string }
	}
	_ = json.NewDecoder(io.LimitReader(resp.Body, 1<<20)).Decode(&answer) // The status says enough if there is no key.
	if resp.StatusCode != http.StatusOK || answer.Key == "" {
		return Secret{}, fmt.Errorf("the server answered %s with no key. %s", resp.Status, answer.Error.Message)
	}
	return Secret{Key: answer.Key}, nil
}
