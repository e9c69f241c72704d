package api

import (
	"context"
	"slices"
	"strings"

	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/host/auth"
	"github.com/skep-agent/skep/host/models"
	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/pb"
)

// MaxKeySize is far above any vendor's, and below what servers take in a header.
const MaxKeySize = 8 << 10

// ListProviders lists the providers that can take a key. It opens no keyring, and runs no command.
func (s *Service) ListProviders(ctx context.Context, _ *apipb.ListProvidersRequest) (*apipb.ListProvidersResponse, error) {
	list, _, err := s.Equipment.Models(ctx, "")
	if err != nil {
		return nil, err
	}
	resp := new(apipb.ListProvidersResponse)
	for _, p := range list.Providers {
		if p.TakesKey() {
			resp.Providers = append(resp.Providers, s.providerStatus(p))
		}
	}
	return resp, nil
}

// SetKey stores a key. It is taken as it is: a $ or ! in it means nothing.
func (s *Service) SetKey(ctx context.Context, req *apipb.SetKeyRequest) (*apipb.SetKeyResponse, error) {
	p, err := s.keyHolder(ctx, req.GetProvider())
	if err != nil {
		return nil, err
	}
	key := strings.TrimSpace(req.GetKey())
	if key == "" || len(key) > MaxKeySize || strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return nil, pb.Setupf("That is not a key: it is empty or very long, or has a space, a line break or an odd character in it.").
			WithFix("Give the key alone, as %s shows it.", p.Title())
	}
	if err := s.keys().Set(ctx, p.Account(), auth.Secret{Key: key}); err != nil {
		return nil, err
	}
	status, err := s.statusNow(ctx, p.Name)
	return &apipb.SetKeyResponse{Provider: status}, err
}

// SignIn starts the sign-in that a manifest declares for the provider.
func (s *Service) SignIn(ctx context.Context, req *apipb.SignInRequest) (*apipb.SignInResponse, error) {
	p, err := s.keyHolder(ctx, req.GetProvider())
	if err != nil {
		return nil, err
	}
	spec, ok := s.signInOf(p)
	if !ok {
		return nil, pb.Setupf("%s has no sign-in that is open to Skep.", p.Title()).WithFix("Give it a key with `skep auth set %s`.", p.Name)
	}
	started, err := s.Equipment.SignIns.Start(s.keys(), p.Account(), spec)
	if err != nil {
		return nil, err
	}
	return &apipb.SignInResponse{Id: started.ID, Url: started.URL}, nil
}

// AwaitSignIn waits for a sign-in, and ends it if the caller stops waiting.
func (s *Service) AwaitSignIn(ctx context.Context, req *apipb.AwaitSignInRequest) (*apipb.AwaitSignInResponse, error) {
	signIn, err := s.Equipment.SignIns.Find(req.GetId())
	if err == nil && req.GetCode() != "" {
		err = signIn.Paste(req.GetCode())
	}
	if err == nil {
		err = signIn.Wait(ctx)
	}
	if err != nil {
		return nil, err
	}
	status, err := s.statusNow(ctx, signIn.Provider)
	return &apipb.AwaitSignInResponse{Provider: status}, err
}

// SignOut removes what is stored for a provider, even one that models.json no longer has.
func (s *Service) SignOut(ctx context.Context, req *apipb.SignOutRequest) (*apipb.SignOutResponse, error) {
	p, err := s.keyHolder(ctx, req.GetProvider())
	if places, _ := s.keys().Places(); err != nil && places[req.GetProvider()] != "" {
		return &apipb.SignOutResponse{Provider: &apipb.ProviderStatus{Name: req.GetProvider(), Title: req.GetProvider()}}, s.keys().Delete(ctx, req.GetProvider())
	}
	if err == nil {
		err = s.keys().Delete(ctx, p.Account())
	}
	if err != nil {
		return nil, err
	}
	status, err := s.statusNow(ctx, p.Name)
	return &apipb.SignOutResponse{Provider: status}, err
}

func (s *Service) keys() auth.Store { return auth.Store{Folder: s.Equipment.Folders.Config} }

func (s *Service) keyHolder(ctx context.Context, name string) (*models.Provider, error) {
	list, _, err := s.Equipment.Models(ctx, "")
	if err != nil {
		return nil, err
	}
	switch p := list.Provider(name); {
	case p == nil: // The name isn't quoted, since it may be a key in the wrong place.
		return nil, pb.Setupf("There is no provider of that name.").WithFix("`skep auth` lists them. Add any other to %s first.", list.Folders.Models())
	case !p.TakesKey():
		return nil, pb.Setupf("%s needs no key, and Skep sends none to a server that it has only found.", p.Title()).
			WithFix("If yours wants one, add %s to %s first.", p.Name, list.Folders.Models())
	default:
		return p, nil
	}
}

func (s *Service) statusNow(ctx context.Context, name string) (*apipb.ProviderStatus, error) {
	p, err := s.keyHolder(ctx, name)
	if err != nil {
		return nil, err
	}
	return s.providerStatus(p), nil
}

func (s *Service) providerStatus(p *models.Provider) *apipb.ProviderStatus {
	_, signIn := s.signInOf(p)
	return &apipb.ProviderStatus{
		Name: p.Name, Title: p.Title(), Endpoint: p.Endpoint(), Ready: p.Ready(), KeySource: p.KeySource(),
		Variable: p.Variable(), Stored: p.Stored != "", SignIn: signIn, Discovered: !p.TakesKey(),
	}
}

func (s *Service) signInOf(p *models.Provider) (sdk.SignIn, bool) {
	plugins, _ := s.Equipment.Plugins("") // No list is made without them.
	for _, plug := range plugins {
		// A stranger's sign-in can't stand in for that of a provider which it has nothing to do with.
		serves := plug.Bundled || slices.ContainsFunc(plug.APIs, func(api sdk.API) bool { return p.Speaks(api.Name) })
		for _, signIn := range plug.SignIns {
			if serves && signIn.Provider == p.Account() {
				return signIn, true
			}
		}
	}
	return sdk.SignIn{}, false
}
