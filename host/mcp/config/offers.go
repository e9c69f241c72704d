package config

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/skep-agent/skep/host/settings"
	"github.com/skep-agent/skep/sdk/pb"
)

// An Offer is a server in another agent's file.
type Offer struct {
	Server
	Agent string
}

// Offers lists those, the project's first. It reads no file of Skep's own.
func Offers(home, project string) (offers []Offer, problems []error) {
	apps, _ := os.UserConfigDir()
	mine := func(parts ...string) Source { return Source{settings.Document{Name: filepath.Join(parts...)}} }
	its := func(name string) Source { return Source{settings.Document{Project: project, Name: name}} }
	for _, file := range []struct {
		agent string
		Source
	}{
		{"Cursor", its(".cursor/mcp.json")},
		{"VS Code", its(".vscode/mcp.json")},
		{"Codex", its(".codex/config.toml")},
		{"Gemini CLI", its(".gemini/settings.json")},
		{"Claude Code", mine(home, ".claude.json")},
		{"Claude Desktop", mine(apps, "Claude/claude_desktop_config.json")},
		{"Cursor", mine(home, ".cursor/mcp.json")},
		{"VS Code", mine(apps, "Code/User/mcp.json")},
		{"Codex", mine(home, ".codex/config.toml")},
		{"Gemini CLI", mine(home, ".gemini/settings.json")},
		{"Windsurf", mine(home, ".codeium/windsurf/mcp_config.json")},
	} {
		servers, err := file.foreign(project)
		if err != nil {
			problems = append(problems, err)
		}
		for _, server := range servers {
			if !slices.ContainsFunc(offers, func(o Offer) bool { return o.Name == server.Name }) {
				offers = append(offers, Offer{server, file.agent})
			}
		}
	}
	return offers, problems
}

// foreign returns the servers of a file that has other things in it too.
func (s Source) foreign(project string) (servers []Server, err error) {
	text, err := s.Text()
	if text == "" {
		return nil, err
	}
	if strings.HasSuffix(s.Name, ".toml") {
		return s.codex(text)
	}
	file, err := s.Parse(text, new(struct{}))
	if err != nil {
		return nil, err
	}
	// The first is where Claude Code keeps the user's servers for one project.
	for _, path := range [][]string{{"projects", project, usualKey}, {usualKey}, {vsCodeKey}} {
		var object json.RawMessage
		_ = file.Decode(&object, path...) // Any value fits.
		found, err := s.within(file, object, path...)
		if servers = append(servers, found...); err != nil {
			return servers, err
		}
	}
	return servers, nil
}

type codexEntry struct {
	Command, Cwd, URL string
	Args              []Value
	Env               map[string]Value
	Enabled           *bool
	EnvVars           []string          `json:"env_vars"`
	Bearer            string            `json:"bearer_token_env_var"`
	Headers           map[string]Value  `json:"http_headers"`
	EnvHeaders        map[string]string `json:"env_http_headers"`
	Start             float64           `json:"startup_timeout_sec"`
	Timeout           float64           `json:"tool_timeout_sec"`
	EnabledTools      []string          `json:"enabled_tools"`
	DisabledTools     []string          `json:"disabled_tools"`
}

func (s Source) codex(text string) (servers []Server, err error) {
	var file struct {
		Servers map[string]any `toml:"mcp_servers"`
	}
	if err := toml.Unmarshal([]byte(text), &file); err != nil {
		return nil, pb.Setupf("Can't read %s: %v.", s.Path(), err).WithFix("Mend it there.")
	}
	for _, name := range slices.Sorted(maps.Keys(file.Servers)) {
		server := Server{Name: name, Source: s}
		if server.Entry, err = fromCodex(name, file.Servers[name]); err != nil {
			server.Err = pb.Setupf("In %s, the server %q can't be used: %v.", s.Path(), name, err).WithFix("Mend it there.")
		}
		servers = append(servers, server)
	}
	return servers, nil
}

func fromCodex(name string, table any) (Entry, error) {
	c := codexEntry{Env: map[string]Value{}, Headers: map[string]Value{}}
	data, err := json.Marshal(table)
	if err == nil {
		err = json.Unmarshal(data, &c)
	}
	if err != nil {
		return Entry{}, err
	}
	for _, variable := range c.EnvVars {
		c.Env[variable] = Value("${" + variable + ":-}")
	}
	for header, variable := range c.EnvHeaders {
		c.Headers[header] = Value("${" + variable + "}")
	}
	if c.Bearer != "" {
		c.Headers["Authorization"] = Value("Bearer ${" + c.Bearer + "}")
	}
	return written{Enabled: c.Enabled, Entry: Entry{
		Command: c.Command, Args: c.Args, Env: c.Env, Cwd: c.Cwd, URL: c.URL, Headers: c.Headers, StartSeconds: c.Start, TimeoutSeconds: c.Timeout,
		EnabledTools: c.EnabledTools, DisabledTools: c.DisabledTools,
	}}.entry(name)
}
