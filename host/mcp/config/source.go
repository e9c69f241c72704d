package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/skep-agent/skep/host/settings"
	"github.com/skep-agent/skep/sdk/pb"
)

// A Source is a file of servers.
type Source struct{ settings.Document }

// Users returns the user's own file.
func Users(folders settings.Folders) Source { return Source{settings.Document{Name: folders.MCP()}} }

// Shared returns the project's file that other agents read too.
func Shared(project string) Source {
	return Source{settings.Document{Project: project, Name: sharedFile}}
}

// Own returns the project's file that is Skep's alone.
func Own(project string) Source {
	return Source{settings.Document{Project: project, Name: ".skep/mcp.json"}}
}

// A File is a source as it was read.
type File struct {
	Source
	Servers []Server
	// Err is why none of it could be.
	Err error
}

// Load returns the source as it is now.
func (s Source) Load() File {
	servers, err := s.Read()
	return File{s, servers, err}
}

// Request is the line that the user approves, for a project's server.
func (s Server) Request() string { return fmt.Sprintf("MCP server %q: %s", s.Name, s.Meaning()) }

// A Server is an entry, and where it is written.
type Server struct {
	Name string
	Entry
	Source Source
	// Err is what is wrong with the entry.
	Err error
	// Local says that another agent keeps it in the user's file, for one project alone.
	Local bool

	key string // of the object that holds it
}

const (
	sharedFile = ".mcp.json"
	usualKey   = "mcpServers"
	vsCodeKey  = "servers"
	// maxServers is for one file.
	maxServers = 500
)

// Read returns the file's servers, by name. A mistake in one entry is that server's alone.
func (s Source) Read() ([]Server, error) {
	text, err := s.Text()
	if text == "" {
		return nil, err
	}
	return s.Check(text)
}

// Check is Read for a text that the file could have.
func (s Source) Check(text string) ([]Server, error) {
	var top map[string]json.RawMessage
	file, err := s.Parse(text, &top)
	if err != nil {
		return nil, err
	}
	if top[usualKey] == nil && top[vsCodeKey] == nil {
		for name, value := range top {
			if bytes.Contains(value, []byte(`"command"`)) || bytes.Contains(value, []byte(`"url"`)) {
				return nil, file.Errorf([]string{name}, "%q is not %q", name, usualKey).WithFix(`Write the file as {"%s": {"NAME": {…}}}.`, usualKey)
			}
		}
	}
	byName := map[string]Server{}
	for _, key := range []string{vsCodeKey, usualKey} {
		servers, err := s.within(file, top[key], key)
		if err != nil {
			return nil, err
		}
		for _, server := range servers {
			byName[server.Name] = server
		}
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b Server) int { return strings.Compare(a.Name, b.Name) }), nil
}

// within returns the servers of the object at path.
func (s Source) within(file *settings.File, object json.RawMessage, path ...string) (servers []Server, err error) {
	var entries map[string]json.RawMessage
	if object != nil && json.Unmarshal(object, &entries) != nil {
		return nil, file.Decode(&entries, path...)
	}
	if len(entries) > maxServers {
		return nil, file.Errorf(path, "there are more than %d servers", maxServers).WithFix("Remove some.")
	}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		server, at := Server{Name: name, Source: s, Local: len(path) > 1, key: path[len(path)-1]}, append(slices.Clip(path), name)
		server.Entry, err = ParseEntry(name, entries[name])
		if _, wrongType := errors.AsType[*json.UnmarshalTypeError](err); wrongType {
			server.Err = file.Decode(new(written), at...)
		} else if err != nil {
			server.Err = file.Errorf(at, "the server %q can't be used: %v", name, err).WithFix("Mend it there.")
		}
		servers = append(servers, server)
	}
	return servers, nil
}

// ParseEntry reads and checks one entry.
func ParseEntry(name string, data []byte) (Entry, error) {
	var w written
	if err := json.Unmarshal(data, &w); err != nil {
		return w.Entry, err
	}
	return w.entry(name)
}

// Add writes an entry, beside the file's others.
func (s Source) Add(name string, e Entry, replace bool) error {
	servers, err := s.Read()
	if err != nil {
		return err
	}
	key := usualKey
	for _, server := range servers {
		if key = server.key; server.Name == name {
			if !replace {
				return pb.BadRequestf("%s already has a server %q.", s.Path(), name).WithFix("Choose another name, or remove that one first.")
			}
			break
		}
	}
	if e.URL != "" && s.Name == sharedFile {
		e.Type = e.Transport() // Claude Code needs it.
	}
	entry, err := json.Marshal(e)
	if err != nil {
		return err
	}
	return s.Set(entry, key, name)
}

// Remove takes the server out of its file.
func (s Server) Remove() error { return s.Source.Set(nil, s.key, s.Name) }
