package models

import (
	"cmp"
	"iter"
	"path/filepath"
	"slices"

	"github.com/skep-agent/skep/host/models/catalogue"
	"github.com/skep-agent/skep/host/models/local"
	"github.com/skep-agent/skep/sdk/pb"
)

// A Provider serves models, and has one key for them all.
type Provider struct {
	Name string
	// Stored is where `skep auth` keeps its key. It is empty if it keeps none.
	Stored string
	// Found says that it is a local server, which has answered.
	Found bool

	list *List
	// entry is empty unless models.json declares it. Known and kind are zero unless its name is theirs.
	entry    *providerEntry
	declared bool
	known    catalogue.Provider
	kind     local.Kind

	asked  bool
	served []local.Model
	models []*Model
}

func (p *Provider) builtIn() bool { return p.known.Name != "" || p.kind.Name != "" }

// Title is the name to show.
func (p *Provider) Title() string { return cmp.Or(p.entry.Name, p.known.Title, p.kind.Title, p.Name) }

// Account is the name that its key is stored under, whichever spelling the user has.
func (p *Provider) Account() string { return cmp.Or(p.known.Name, p.Name) }

// TakesKey is false for a server that was only found: anyone could be listening on that port.
func (p *Provider) TakesKey() bool { return p.declared || p.kind.Name == "" }

func (p *Provider) api() string {
	if p.kind.Name != "" {
		return cmp.Or(p.entry.API, catalogue.Completions)
	}
	return cmp.Or(p.entry.API, p.known.API)
}

// Speaks reports whether the API is the provider's usual one.
func (p *Provider) Speaks(api string) bool { return p.api() == api }

// address is the base URL for a model whose own, if any, is given.
func (p *Provider) address(own string) string {
	trusted := p.list.Addresses
	return cmp.Or(trusted[p.Name], trusted[p.known.Name], trusted[p.known.Alias], own, p.entry.BaseURL, p.known.URL, p.kind.URL)
}

// Endpoint is the provider's address without its query, which may be private.
func (p *Provider) Endpoint() string {
	address, _ := parseAddress(p.address(""), p.api()) // Its models report a bad one.
	return public(address)
}

// Models returns those of models.json, then the catalogue's or those that [List.Discover] found.
func (p *Provider) Models() []*Model {
	if p.models == nil {
		p.models = slices.Collect(p.each(""))
	}
	return p.models
}

// each yields the models, or only the one with that id if it is given. It makes
// none that it needn't, since a run's start wants one of perhaps hundreds.
func (p *Provider) each(id string) iter.Seq[*Model] {
	return func(yield func(*Model) bool) {
		give := func(m *Model) bool { return id != "" && id != m.GetId() || yield(m) }
		if p.models != nil {
			slices.Values(p.models)(give)
			return
		}
		listed := p.known.Models(p.cache(), id)
		for _, entry := range p.entry.Models {
			if !give(p.fromEntry(entry, listed)) {
				return
			}
		}
		for c := range listed {
			if !p.lists(c.ID) && !give(p.finish(p.fromCatalogue(c), modelEntry{})) {
				return
			}
		}
		for _, served := range p.served {
			if !p.lists(served.ID) && !give(p.finish(p.fromServer(served), modelEntry{})) {
				return
			}
		}
	}
}

// lists reports whether models.json has an entry for the model.
func (p *Provider) lists(id string) bool {
	return slices.ContainsFunc(p.entry.Models, func(e modelEntry) bool { return e.ID == id })
}

func (p *Provider) fromEntry(entry modelEntry, listed iter.Seq[catalogue.Model]) *Model {
	m := p.described(entry.ID, listed)
	m.declared = true
	return p.finish(m, entry)
}

func (p *Provider) cache() string { return filepath.Join(p.list.Folders.Data, "catalogue") }

// described returns what the catalogue says of an id, if anything.
func (p *Provider) described(id string, listed iter.Seq[catalogue.Model]) *Model {
	for c := range listed {
		if c.ID == id {
			return p.fromCatalogue(c)
		}
	}
	if c, found := p.known.Aliased(p.cache(), id); found {
		return p.fromCatalogue(c)
	}
	m := p.blank(id)
	m.thinking.unknown = p.known.Name != ""
	return m
}

func (p *Provider) blank(id string) *Model {
	return &Model{from: p, Model: &pb.Model{Provider: p.Name, Id: id, Name: id, Api: p.api()}}
}

func (p *Provider) fromCatalogue(c catalogue.Model) *Model {
	m := p.blank(c.ID)
	m.Name, m.ContextWindow, m.MaxTokens, m.Images, m.Prices = cmp.Or(c.Name, c.ID), c.Window, c.MaxTokens, c.Images, c.Prices
	m.catalogued, m.thinking = true, only(c.Efforts, c.Usual)
	return m
}

// unlisted returns an alias, or a model that is newer than the catalogue. A vendor's own API takes images for all of late.
func (p *Provider) unlisted(id string) *Model {
	m := p.described(id, p.known.Models(p.cache(), id))
	if !m.catalogued {
		m.Images = p.known.API != "" && p.known.API != catalogue.Completions && slices.ContainsFunc(p.Models(), (*Model).GetImages)
	}
	return p.finish(m, modelEntry{})
}

// finish lays what models.json says over what is known of m.
func (p *Provider) finish(m *Model, entry modelEntry) *Model {
	m.address, m.Api = p.address(cmp.Or(p.entry.Overrides[m.GetId()].BaseURL, entry.BaseURL)), cmp.Or(entry.API, m.Api)
	known := p.known
	if known.Name == "" {
		known = catalogue.At(m.address) // A server has its ways under any name.
	}
	if known.API == m.Api {
		m.Compat = known.CompatFor(m.GetId())
	}
	m.apply(modelEntry{Headers: p.entry.Headers, Compat: p.entry.Compat})
	m.apply(entry)
	m.apply(p.entry.Overrides[m.GetId()])
	if i := slices.IndexFunc(p.served, func(s local.Model) bool { return s.ID == m.GetId() && s.Loaded }); i >= 0 {
		m.fit(p.served[i])
	}
	m.problem = m.locate()
	return m
}
