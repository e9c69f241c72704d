package api

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/host/install"
	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/pb"
)

// ListPlugins lists the installed plugins, having checked their files, and then the bundled ones.
func (s *Service) ListPlugins(_ context.Context, req *apipb.ListPluginsRequest) (*apipb.ListPluginsResponse, error) {
	library := s.Equipment.Library
	root, err := s.rootOrAll(req.GetProject())
	if err != nil {
		return nil, err
	}
	entries, err := library.Entries(root)
	if err != nil {
		return nil, err
	}
	bundled, err := library.Bundled()
	if err != nil {
		return nil, err
	}
	resp := new(apipb.ListPluginsResponse)
	for _, e := range entries {
		info := s.entryInfo(e, nil)
		info.Problem = pb.AsError(library.Check(e))
		resp.Plugins = append(resp.Plugins, info)
	}
	own, _ := s.Equipment.Folders.Load(root) // A run would say what is wrong.
	for _, name := range slices.Sorted(maps.Keys(own.Request.Plugins)) {
		if !slices.ContainsFunc(entries, func(e *install.Entry) bool { return e.Name == name }) {
			resp.Wanted = append(resp.Wanted, &apipb.PluginInfo{Name: name, Source: own.Request.Plugins[name]})
		}
	}
	for _, p := range bundled {
		resp.Plugins = append(resp.Plugins, &apipb.PluginInfo{
			Name: p.Name, Description: p.Description, Offers: install.Offers(p.Manifest), Bundled: true, Enabled: true, Everywhere: true,
		})
	}
	return resp, nil
}

// ReviewPlugin fetches a plugin, and says what it asks for.
func (s *Service) ReviewPlugin(ctx context.Context, req *apipb.ReviewPluginRequest) (*apipb.ReviewPluginResponse, error) {
	library := s.Equipment.Library
	source := install.Source{Place: strings.TrimSpace(req.GetSource()), SHA256: req.GetSha256(), Ref: strings.TrimSpace(req.GetRef()), Dev: req.GetDev()}
	if req.GetUpdate() != "" {
		old, err := library.Find(req.GetUpdate(), "")
		if err != nil {
			return nil, err
		}
		if was := old.Source; source.Place == "" {
			source = install.Source{Place: was.Place, SHA256: cmp.Or(source.SHA256, was.SHA256), Ref: cmp.Or(source.Ref, was.Ref), Dev: was.Dev}
		}
	}
	if source.Place == "" {
		return nil, pb.BadRequestf("There is nothing to install from.").WithFix("Name a folder, an archive or a URL.")
	}
	if at := s.Equipment.Place(req.GetFolder()); !install.IsRemote(source.Place) {
		at.Project = cmp.Or(at.Project, at.Home)
		source.Place = at.Absolute(source.Place)
	}
	r, err := library.Review(ctx, source, req.GetUpdate())
	if err != nil {
		return nil, err
	}
	resp := &apipb.ReviewPluginResponse{Review: r.ID, Plugin: s.entryInfo(r.Entry, r), Settled: r.Settled}
	if r.Old != nil {
		resp.Installed = s.entryInfo(r.Old, nil)
	}
	for _, ask := range r.Dropped {
		resp.Plugin.Warnings = append(resp.Plugin.Warnings, "Unlike the one that is installed, it won't do this: "+ask.Text)
	}
	for _, name := range r.Unguarded {
		resp.Plugin.Warnings = append(resp.Plugin.Warnings, fmt.Sprintf("It has a hook on %s, and there is no such tool.", name))
	}
	for _, take := range r.Taken {
		resp.Takes = append(resp.Takes, take.String())
	}
	return resp, nil
}

// InstallPlugin installs what was reviewed.
func (s *Service) InstallPlugin(ctx context.Context, req *apipb.InstallPluginRequest) (*apipb.InstallPluginResponse, error) {
	root, err := s.rootOrAll(req.GetProject())
	if err != nil {
		return nil, err
	}
	r, err := s.Equipment.Library.Approve(ctx, req.GetReview(), root, req.GetReplace())
	if err != nil {
		return nil, err
	}
	e, err := s.Equipment.Library.Find(r.Name, root)
	if err != nil {
		return nil, err
	}
	return &apipb.InstallPluginResponse{Plugin: s.entryInfo(e, nil)}, nil
}

// DiscardReview ends a review with nothing installed.
func (s *Service) DiscardReview(_ context.Context, req *apipb.DiscardReviewRequest) (*apipb.DiscardReviewResponse, error) {
	s.Equipment.Library.Discard(req.GetReview())
	return &apipb.DiscardReviewResponse{}, nil
}

// SwitchPlugin turns a plugin on or off.
func (s *Service) SwitchPlugin(ctx context.Context, req *apipb.SwitchPluginRequest) (*apipb.SwitchPluginResponse, error) {
	root, err := s.rootOrAll(req.GetProject())
	if err != nil {
		return nil, err
	}
	return &apipb.SwitchPluginResponse{}, s.Equipment.Library.Switch(ctx, req.GetName(), root, req.GetEnabled())
}

// RemovePlugin deletes a plugin.
func (s *Service) RemovePlugin(ctx context.Context, req *apipb.RemovePluginRequest) (*apipb.RemovePluginResponse, error) {
	return &apipb.RemovePluginResponse{}, s.Equipment.Library.Remove(ctx, req.GetName())
}

func (s *Service) rootOrAll(project string) (string, error) {
	if project == "" {
		return "", nil
	}
	return s.Equipment.Root(project)
}

// entryInfo describes an installed plugin, or one under review.
func (s *Service) entryInfo(e *install.Entry, review *install.Review) *apipb.PluginInfo {
	info := &apipb.PluginInfo{
		Name: e.Name, Enabled: e.Enabled, Everywhere: e.Everywhere, Source: pb.ValidText(e.Source.String()), Dev: e.Source.Dev, Hash: e.Hash,
	}
	m := cmp.Or(e.Manifest, new(sdk.Manifest))
	info.Description, info.Version, info.Offers = m.Description, m.Version, install.Offers(m)
	for _, ask := range install.Asks(m, s.Equipment.Place("")) {
		added := review != nil && review.Old != nil && ask.Beyond(review.Approved)
		info.Asks = append(info.Asks, &apipb.PluginAsk{Group: string(ask.Group), Text: pb.ValidText(ask.Text), Warning: ask.Warning, Added: added})
	}
	if leak := install.Leak(m); leak != "" {
		info.Warnings = append(info.Warnings, leak)
	}
	if e.Source.Dev {
		info.Warnings = append(info.Warnings, fmt.Sprintf("It follows %s, so whatever is built there runs with these permissions.", info.GetSource()))
	}
	for _, take := range e.Takes {
		info.Takes = append(info.Takes, take.String())
	}
	return info
}
