package mcp

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/skep-agent/skep/host/guard"
	"github.com/skep-agent/skep/host/mcp/config"
	"github.com/skep-agent/skep/host/sandbox"
	"github.com/skep-agent/skep/store"
)

// Add writes an entry that the user has typed in the project. It starts with no grant, and needs no approval of its own there.
func (all *Servers) Add(ctx context.Context, project string, to config.Source, name string, entry config.Entry, replace bool) error {
	if to.Project == "" {
		entry = entry.Pin(project)
	}
	typed := guard.ServerItem(all.Guard.Place(project), config.Server{Name: name, Entry: entry, Source: to})
	err := all.keepingTrust(ctx, project, typed, func() error { return to.Add(name, entry, replace) })
	if err != nil || replace {
		return err
	}
	return all.renew(ctx, store.Server{Project: project, Name: name, Owner: to.Project})
}

// Import copies another agent's entry. A project's stays the project's, and waits for its trust.
// One that the user had for this project alone is on in no other.
func (all *Servers) Import(ctx context.Context, project string, o config.Offer) error {
	to, entry := config.Users(all.Guard.Folders), o.Entry
	if o.Source.Project != "" {
		to = config.Own(project)
	}
	if o.Local {
		entry.Disabled = true
		if err := all.Add(ctx, project, to, o.Name, entry, false); err != nil {
			return err
		}
		return all.Guard.Store.SwitchServer(ctx, project, o.Name, !o.Disabled)
	}
	if err := to.Add(o.Name, entry, false); err != nil {
		return err
	}
	return all.renew(ctx, store.Server{Project: project, Name: o.Name, Owner: to.Project})
}

// renew keeps from a new entry what an earlier one of its name has left.
func (all *Servers) renew(ctx context.Context, server store.Server) error {
	c, err := all.Open(ctx, server.Project)
	if err != nil {
		return err
	}
	if others := slices.DeleteFunc(c.Servers, func(s *Server) bool { return s.Name != server.Name }); len(others) == 1 {
		err = all.Guard.Store.ForgetSwitches(ctx, server)
	}
	return errors.Join(err, all.Guard.Store.ForgetServer(ctx, server))
}

// Remove takes out the server's entry, and with that its grants, its switches, its sign-in and its private folders.
func (s *Server) Remove(ctx context.Context) error {
	if err := s.all.keepingTrust(ctx, s.project, "", s.Server.Remove); err != nil {
		return err
	}
	s.Stop()
	c, err := s.all.Open(ctx, s.folder)
	if err != nil {
		return err
	}
	// Another entry may share some of those. An entry that was never trusted has no say over a sign-in.
	if !s.Untrusted && !slices.ContainsFunc(c.Servers, func(other *Server) bool { return other.URL == s.URL }) {
		err = s.SignOut(ctx)
	}
	if _, gone := c.Find(s.Name); gone != nil {
		err = errors.Join(err, s.all.Guard.Store.ForgetSwitches(ctx, s.key()))
	}
	if slices.ContainsFunc(c.Servers, func(other *Server) bool { return other.states() == s.states() }) {
		return err
	}
	return errors.Join(err, s.all.Guard.Store.ForgetServer(ctx, s.key()), sandbox.Remove(s.states()))
}

// keepingTrust makes a change, and approves the project's request if the user has seen all of it:
// each item was approved before, or is the one that they have just typed.
func (all *Servers) keepingTrust(ctx context.Context, project, typed string, change func() error) error {
	_, before, err := all.Guard.Terms(ctx, project)
	if err != nil {
		return err
	}
	if err := change(); err != nil {
		return err
	}
	_, after, err := all.Guard.Terms(ctx, project)
	if err != nil || after.Trusted || after.Hash == before.Hash || after.Items == nil {
		return err
	}
	if slices.ContainsFunc(after.Items, func(item string) bool {
		return item != typed && (!before.Trusted || !slices.Contains(before.Items, item))
	}) {
		return nil
	}
	return all.Guard.Store.Trust(ctx, project, after.Hash, strings.Join(after.Items, " "))
}
