// Package config reads and changes the files that name MCP servers, Skep's own and other agents'.
package config

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/net/http/httpguts"
)

// An Entry is one server as a file has it. Keys that only other agents know are passed over.
type Entry struct {
	Type    string           `json:"type,omitempty"`
	Command string           `json:"command,omitempty"`
	Args    []Value          `json:"args,omitempty"`
	Env     map[string]Value `json:"env,omitempty"`
	Cwd     string           `json:"cwd,omitempty"`
	URL     string           `json:"url,omitempty"`
	Headers map[string]Value `json:"headers,omitempty"`
	OAuth   OAuth            `json:"oauth,omitzero"`

	StartSeconds   float64 `json:"startSeconds,omitempty"`
	TimeoutSeconds float64 `json:"timeoutSeconds,omitempty"`
	// TrustHints takes the server's word for which of its tools only read.
	TrustHints bool `json:"trustHints,omitempty"`
	Disabled   bool `json:"disabled,omitempty"`
	// EnabledTools, unless it is nil, has the only tools that are used. DisabledTools never are.
	EnabledTools  []string `json:"enabledTools,omitzero"`
	DisabledTools []string `json:"disabledTools,omitempty"`
}

// Hides reports whether the entry has switched off one of the server's tools.
func (e Entry) Hides(tool string) bool {
	return slices.Contains(e.DisabledTools, tool) || e.EnabledTools != nil && !slices.Contains(e.EnabledTools, tool)
}

// OAuth is a client that the user has registered themselves.
type OAuth struct {
	ClientID     string `json:"clientId,omitempty"`
	ClientSecret string `json:"clientSecret,omitempty"`
	CallbackPort uint16 `json:"callbackPort,omitempty"`
}

// A Value is text, which may be written as a number or as true or false.
type Value string

// UnmarshalJSON implements [json.Unmarshaler].
func (v *Value) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case '"':
		return json.Unmarshal(data, (*string)(v))
	case '{', '[':
		return errors.New(`each of "args", "env" and "headers" must be text in double quotes`)
	case 'n':
	default:
		*v = Value(data)
	}
	return nil
}

// written is an entry with other agents' spellings.
type written struct {
	Entry
	ServerURL, HTTPURL, EnvFile string
	Enabled                     *bool
	IncludeTools, ExcludeTools  []string
	// Auth is an object in Cursor's files, and other things in others'.
	Auth any
}

// The transports.
const (
	Stdio = "stdio"
	HTTP  = "http"
	SSE   = "sse"
)

const (
	maxName    = 100
	maxSeconds = 7 * 24 * 3600
)

func (w written) entry(name string) (Entry, error) {
	e := w.Entry
	e.URL = strings.TrimSpace(cmp.Or(e.URL, w.ServerURL, w.HTTPURL))
	e.Command = strings.TrimSpace(e.Command)
	e.Disabled = e.Disabled || w.Enabled != nil && !*w.Enabled
	if e.DisabledTools = append(e.DisabledTools, w.ExcludeTools...); e.EnabledTools == nil {
		e.EnabledTools = w.IncludeTools
	}
	if client, ok := w.Auth.(map[string]any); ok && e.OAuth.ClientID == "" {
		e.OAuth.ClientID, _ = client["CLIENT_ID"].(string)
		e.OAuth.ClientSecret, _ = client["CLIENT_SECRET"].(string)
	}
	if e.Type = strings.ToLower(e.Type); strings.HasPrefix(e.Type, "streamable") {
		e.Type = HTTP
	}
	switch {
	case name == "" || len(name) > maxName || strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) }):
		return e, fmt.Errorf("a name is one line of at most %d bytes", maxName)
	case (e.Command == "") == (e.URL == ""):
		return e, errors.New(`it needs either a "command" or a "url"`)
	case !slices.Contains([]string{"", Stdio, HTTP, SSE}, e.Type):
		return e, fmt.Errorf(`its "type" is %q, and must be stdio, http or sse`, e.Type)
	case e.Type != "" && (e.Type == Stdio) != (e.Command != ""):
		return e, fmt.Errorf(`its "type" is %s, which doesn't go with the rest`, e.Type)
	case w.EnvFile != "":
		return e, errors.New(`an "envFile" isn't read: name each variable in "env"`)
	case min(e.StartSeconds, e.TimeoutSeconds) < 0 || max(e.StartSeconds, e.TimeoutSeconds) > maxSeconds:
		return e, errors.New("a timeout is between a second and a week")
	}
	for name := range e.Env {
		if name == "" || strings.ContainsAny(name, "=\x00") {
			return e, fmt.Errorf("%q is not a variable's name", name)
		}
	}
	for name := range e.Headers {
		if !httpguts.ValidHeaderFieldName(name) {
			return e, fmt.Errorf("%q is not a header's name", name)
		}
	}
	if e.Command != "" {
		e.Type = "" // It says nothing.
	}
	if strings.Contains(e.URL, "${") {
		return e, nil
	}
	return e, e.checkURL()
}

func (e Entry) checkURL() error {
	if u, err := url.Parse(e.URL); e.Command == "" && (err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https") {
		return errors.New(`its "url" must start with https:// or http://, and name a host`) // It may hold a key, so it isn't quoted.
	}
	return nil
}

// Transport is stdio, http or sse.
func (e Entry) Transport() string {
	if e.Command != "" {
		return Stdio
	}
	return cmp.Or(e.Type, HTTP)
}

// Target is the command or the URL, on one line and without its secrets.
func (e Entry) Target() string {
	e = e.masked()
	words := []string{quote(cmp.Or(e.Command, e.URL))}
	for _, arg := range e.Args {
		words = append(words, quote(string(arg)))
	}
	return strings.Join(words, " ")
}

func quote(word string) string {
	if quoted := strconv.Quote(word); word == "" || strings.Contains(word, " ") || quoted != `"`+word+`"` {
		return quoted
	}
	return word
}

// Meaning says all that the entry asks for, in plain words. Any change to what it may do changes them, or its Secrets.
func (e Entry) Meaning() string {
	e = e.masked()
	pairs := func(values map[string]Value) string {
		var all []string
		for _, name := range slices.Sorted(maps.Keys(values)) {
			all = append(all, quote(name+"="+string(values[name])))
		}
		return strings.Join(all, " ")
	}
	some := func(word string) string {
		if word == "" {
			return ""
		}
		return quote(word)
	}
	text := "Skep connects to " + e.Target() + ", and the model can send it anything."
	if e.Command != "" {
		text = "Skep runs `" + e.Target() + "` in a sandbox, where it can read the paths that are named here."
	}
	for _, part := range [][2]string{
		{"It starts in", some(e.Cwd)}, {"Its environment has", pairs(e.Env)}, {"Its headers are", pairs(e.Headers)}, {"Its OAuth client is", some(e.OAuth.ClientID)},
	} {
		if part[1] != "" {
			text += fmt.Sprintf(" %s %s.", part[0], part[1])
		}
	}
	if names := e.Variables(); names != nil {
		text += " It gets your $" + strings.Join(names, " and $") + "."
	}
	if e.EnabledTools != nil {
		text += fmt.Sprintf(" Only the tools %q are on.", e.EnabledTools)
	}
	if len(e.DisabledTools) > 0 {
		text += fmt.Sprintf(" The tools %q are off.", e.DisabledTools)
	}
	if e.TrustHints {
		text += " A tool that it calls read-only runs unasked in every mode."
	}
	return text
}
