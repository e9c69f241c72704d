package mcp

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/skep-agent/skep/host/mcp/config"
	"github.com/skep-agent/skep/host/sandbox"
	"github.com/skep-agent/skep/store"
)

// Add writes an entry that the user has typed. It starts with no grant, and needs no approval of its own.
func (all *Servers) Add(ctx context.Context, project string, to config.Source, name string, entry config.Entry, replace bool) error {
	err := all.keepingTrust(ctx, project, config.Server{Name: name, Entry: entry}.Request(), func() error { return to.Add(name, entry, replace) })
	if err != nil || replace {
		return err
	}
	return all.Guard.Store.ForgetServer(ctx, store.Server{Project: project, Name: name, Owner: to.Project})
}

// Remove takes out the server's entry, and with that its grants, its sign-in and its private folders.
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
	if slices.ContainsFunc(c.Servers, func(other *Server) bool { return other.key() == s.key() }) {
		return err
	}
	return errors.Join(err, s.all.Guard.Store.ForgetServer(ctx, s.key()), sandbox.Remove(s.state()))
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
