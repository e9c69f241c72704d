package sdk

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/skep-agent/skep/sdk/pb"
)

// ManifestFile is the name of the manifest in a plugin's folder.
const ManifestFile = "manifest.json"

// A Manifest says what a plugin is, offers and needs. The host reads it
// without running anything, and the sandbox holds the plugin to it.
type Manifest struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	// Version is for the user to read. The host goes by the files' hash.
	Version string `json:"version,omitempty"`
	// Command is the binary, relative to the plugin's folder, and its arguments.
	Command []string `json:"command"`
	// Interpreter, if set, is the program that runs Command's file, such as "python3". It brings its standard library.
	Interpreter string `json:"interpreter,omitempty"`
	// Build makes Command's file in a fresh clone, in a sandbox. A Go module needs none.
	Build       []string    `json:"build,omitempty"`
	Permissions Permissions `json:"permissions"`
	Tools       []ToolSpec  `json:"tools,omitempty"`
	APIs        []API       `json:"apis,omitempty"`
	SignIns     []SignIn    `json:"signIns,omitempty"`
	// Strategy says that it is a compaction strategy, which sees the conversation of a project that chooses it.
	Strategy bool `json:"strategy,omitempty"`
	// Hooks show it a part of the conversation, so the user approves them as they do permissions.
	Hooks []HookSpec  `json:"hooks,omitempty"`
	Slash []SlashSpec `json:"slashCommands,omitempty"`
	// Settings are the defaults of its own. The user changes them under "plugins" in settings.json, and [Host.Settings] reads them.
	Settings Settings `json:"settings,omitempty"`
}

// Permissions are what a plugin asks for. The zero value is nothing at all.
type Permissions struct {
	// Project is its access to the project's folder, which is then its working directory.
	Project Access `json:"project,omitempty"`
	// Programs are the system's programs that it runs, by name.
	Programs []string `json:"programs,omitempty"`
	// Commands lets it run any program. That brings the system's folders and
	// the user's toolchains to read, and a private home and temp folder.
	Commands bool `json:"commands,omitempty"`
	// Checkpoints makes it the [Workspace], with a folder for the copies of each project's files.
	Checkpoints bool `json:"checkpoints,omitempty"`

	// Hosts are those that it reaches, spelt as for `skep allow net`: through [HTTP], or with Commands through the usual proxy.
	Hosts []string `json:"hosts,omitempty"`
	// GrantedHosts adds any host that the user grants in the project. They are asked as it needs one.
	GrantedHosts bool `json:"grantedHosts,omitempty"`
	// Env names the user's variables that it gets.
	Env []string `json:"env,omitempty"`
	// Read and Write are paths outside the project, which start with / or ~/. A missing one to write is made as a folder.
	Read  []string `json:"read,omitempty"`
	Write []string `json:"write,omitempty"`

	// Model lets it put questions to a model, at the user's cost.
	Model bool `json:"model,omitempty"`
	// Turns lets it set the agent to work with the session's tools, and read the replies.
	Turns bool `json:"turns,omitempty"`
	// State lets it remember text on a branch, through forks and compaction.
	State bool `json:"state,omitempty"`
	// Notices lets it show notices and a status, and Questions put a form to the user.
	Notices   bool `json:"notices,omitempty"`
	Questions bool `json:"questions,omitempty"`
}

// Access is a way to use files.
type Access string

// The kinds of access. Write includes Read.
const (
	Read  Access = "read"
	Write Access = "write"
)

// A ToolSpec describes a tool to the model and to the loop.
type ToolSpec struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	// Parameters is a JSON Schema. The host checks each call's arguments against it.
	Parameters json.RawMessage `json:"parameters"`
	// ReadOnly says that calls change nothing, so they may run side by side.
	ReadOnly bool `json:"readOnly,omitempty"`
	// NoState says that calls don't read the plugin's state, which spares sending it.
	NoState bool `json:"noState,omitempty"`
}

// Spec returns the tool as a model is told of it.
func (t ToolSpec) Spec() *pb.ToolSpec {
	var parameters bytes.Buffer
	_ = json.Compact(&parameters, t.Parameters) // It has been parsed once.
	return &pb.ToolSpec{Name: t.Name, Description: t.Description, Parameters: parameters.String()}
}

// An API is a model API that a provider plugin speaks.
type API struct {
	// Name is the value of "api" in models.json.
	Name string `json:"name"`
	// Routes are the requests that the gateway lets through, below the
	// endpoint's base URL, as net/http patterns: "POST /chat/completions".
	Routes []string `json:"routes"`
	// The gateway sets KeyHeader to KeyPrefix followed by the key.
	KeyHeader string `json:"keyHeader"`
	KeyPrefix string `json:"keyPrefix,omitempty"`
}

// A SignIn is a provider's OAuth sign-in: an authorization code with PKCE. The host
// runs it, keeps what it yields and refreshes that. The plugin sees none of it.
type SignIn struct {
	// Provider is a name in the catalogue or in models.json.
	Provider     string     `json:"provider"`
	Form         SignInForm `json:"form"`
	AuthorizeURL string     `json:"authorizeUrl"`
	TokenURL     string     `json:"tokenUrl"`
	// ClientID is that of a public client, which has no secret. Only the OAuth2 form has it, and Scopes.
	ClientID string   `json:"clientId,omitempty"`
	Scopes   []string `json:"scopes,omitempty"`
}

// A SignInForm is how a sign-in's code is asked for and exchanged.
type SignInForm string

const (
	// OAuth2 is RFC 6749's form. It yields a bearer token.
	OAuth2 SignInForm = "oauth2"
	// KeyExchange is OpenRouter's form, which needs no client. It yields an API key.
	KeyExchange SignInForm = "key"
)

func (s SignIn) check() error {
	if s.Provider == "" || s.Form != KeyExchange && (s.Form != OAuth2 || s.ClientID == "") {
		return fmt.Errorf("a sign-in needs a provider, and the form %q, or %q with a clientId", KeyExchange, OAuth2)
	}
	for _, address := range []string{s.AuthorizeURL, s.TokenURL} {
		u, err := url.Parse(address)
		if err != nil || u.Host == "" || u.Scheme != "https" && (u.Scheme != "http" || u.Hostname() != "127.0.0.1") {
			return fmt.Errorf("the sign-in of %s has the address %q, which is not https", s.Provider, address)
		}
	}
	return nil
}

// Every vendor accepts a tool name of this form, and it is safe as a file name.
var validName = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9_-]{0,63}$`)

// ParseManifest reads and checks a manifest. An unknown key is an error,
// because it may be a permission that this version can't grant.
func ParseManifest(data []byte) (*Manifest, error) {
	decoder := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(data, []byte("\ufeff"))))
	decoder.DisallowUnknownFields()
	var m Manifest
	if err := decoder.Decode(&m); err != nil {
		return nil, errors.New(strings.NewReplacer("json: unknown field", "there can be no key", "json: ", "").Replace(err.Error()))
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return nil, errors.New("there is more after its last brace")
	}
	if m.Interpreter != "" && !slices.Contains(m.Permissions.Programs, m.Interpreter) {
		m.Permissions.Programs = append(m.Permissions.Programs, m.Interpreter)
	}
	return &m, m.check()
}

func (m *Manifest) check() error {
	if err := CheckName(m.Name); err != nil {
		return err
	}
	if len(m.Command) == 0 || !filepath.IsLocal(m.Command[0]) {
		return errors.New("command must start with a file in the plugin's folder")
	}
	if a := m.Permissions.Project; a != "" && a != Read && a != Write {
		return fmt.Errorf("permissions.project is %q, but must be %q or %q", a, Read, Write)
	}
	for _, program := range m.Permissions.Programs {
		if program == "" || strings.Contains(program, "/") {
			return fmt.Errorf("program %q must be a name, not a path", program)
		}
	}
	for _, path := range slices.Concat(m.Permissions.Read, m.Permissions.Write) {
		if !strings.HasPrefix(path, "/") && !strings.HasPrefix(path+"/", "~/") {
			return fmt.Errorf("the path %q must start with / or ~/", path)
		}
	}
	for _, tool := range m.Tools {
		if !validName.MatchString(tool.Name) {
			return fmt.Errorf("tool name %q must match %s", tool.Name, validName)
		}
		if !bytes.HasPrefix(tool.Parameters, []byte("{")) {
			return fmt.Errorf("tool %s needs a JSON Schema object as its parameters", tool.Name)
		}
		if err := checkReferences(tool.Parameters); err != nil {
			return fmt.Errorf("the schema of tool %s can't be used: %w", tool.Name, err)
		}
	}
	if err := errors.Join(checkHooks(m.Hooks), checkSlash(m.Slash)); err != nil {
		return err
	}
	for _, api := range m.APIs {
		if api.Name == "" || len(api.Routes) == 0 || api.KeyHeader == "" {
			return fmt.Errorf("API %q needs a name, routes and a keyHeader", api.Name)
		}
	}
	for _, signIn := range m.SignIns {
		if err := signIn.check(); err != nil {
			return err
		}
	}
	return nil
}
