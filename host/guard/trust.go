package guard

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"github.com/skep-agent/skep/host/grant"
	"github.com/skep-agent/skep/host/mcp/config"
	"github.com/skep-agent/skep/host/settings"
	"github.com/skep-agent/skep/sdk/pb"
)

// A Request is what a project's own settings ask for.
type Request struct {
	Permissions []*pb.Permission
	// Addresses has another base URL for some of the user's providers.
	Addresses map[string]string
	// Plugins are the installed ones that it wants turned on.
	Plugins []string
	// Items say it all in plain words, and Hash is of those and of the secrets that they mask. Paths are
	// real in them, so a link that is aimed elsewhere needs a new approval.
	Items   []string
	Hash    string
	Trusted bool
}

// Terms returns what a run in the folder works under, and what its project asks for.
func (g *Guard) Terms(ctx context.Context, folder string) (*Terms, *Request, error) {
	root, err := g.ProjectOf(ctx, folder)
	if err != nil {
		return nil, nil, err
	}
	loaded, err := g.Folders.Load(root)
	if err != nil {
		return nil, nil, err
	}
	terms := &Terms{Settings: loaded, MCP: []config.File{config.Users(g.Folders).Load(), config.Shared(root).Load(), config.Own(root).Load()}}
	request, err := readRequest(g.Place(root), loaded.Request, terms.MCP)
	if err != nil || request.Items == nil {
		return terms, request, err
	}
	approved, err := g.Store.Trusted(ctx, root)
	if request.Trusted = approved == request.Hash; request.Trusted {
		terms.Trusted, terms.Approved = request.Permissions, true
		terms.Worktree.Setup = cmp.Or(terms.Worktree.Setup, loaded.Request.Setup)
	}
	return terms, request, err
}

func readRequest(at grant.Place, asked settings.Request, mcp []config.File) (*Request, error) {
	r := &Request{Addresses: map[string]string{}}
	for _, kind := range slices.Sorted(maps.Keys(asked.Permissions)) {
		for _, target := range asked.Permissions[kind] {
			permission, err := grant.New(kind, target)
			if err != nil {
				return nil, pb.Setupf(`In the "permissions" of %s, %v.`, at.Absolute(settings.ProjectFile), err).WithFix("Mend it there.")
			}
			// A team's file may name a path that only some of its machines have.
			if permission, err = at.Normalize(permission); err == nil {
				r.Permissions = append(r.Permissions, permission)
				r.Items = append(r.Items, grant.Words(permission)+": "+at.Meaning(permission))
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(asked.Providers)) {
		if address := asked.Providers[name].BaseURL; address != "" {
			r.Addresses[name] = address
			r.Items = append(r.Items, fmt.Sprintf("provider %q: Your key for it, and every request, go to %q.", name, address))
		}
	}
	if asked.Setup != "" {
		r.Items = append(r.Items, fmt.Sprintf("set-up command %q: It runs in each new worktree, in the sandbox.", asked.Setup))
	}
	r.Plugins = slices.Sorted(maps.Keys(asked.Plugins))
	for _, name := range r.Plugins {
		r.Items = append(r.Items, fmt.Sprintf("plugin %q: If you have installed it, it is on here, with the permissions that you approved.", name))
	}
	var unshown []string
	for _, file := range mcp {
		for _, server := range file.Servers {
			if server.Err == nil && Waits(server) {
				unshown = append(unshown, server.Secrets()...)
				r.Items = append(r.Items, ServerItem(at, server))
			}
		}
	}
	r.Hash = fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q%q", r.Items, unshown)))
	return r, nil
}
