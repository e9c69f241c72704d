package install

import (
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skep-agent/skep/host/grant"
	"github.com/skep-agent/skep/host/policy"
	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/pb"
)

// An Ask is one thing that a plugin may do, in plain words.
type Ask struct {
	Group Group
	// Text completes "It may", and Warning is what to beware of.
	Text, Warning string

	key, target string
}

// A Group is a kind of ask.
type Group string

// The groups.
const (
	Files        Group = "files"
	Programs     Group = "programs"
	Network      Group = "network"
	Secrets      Group = "secrets"
	Conversation Group = "conversation"
	Session      Group = "session"
)

var hookWords = map[sdk.Event]string{
	sdk.OnInput:      "See, change or stop each message that you send.",
	sdk.OnRunStart:   "See each run start, and add to the model's instructions.",
	sdk.OnRunEnd:     "See how each run ends.",
	sdk.OnContext:    "See the whole conversation, and change what the model is shown of it.",
	sdk.OnToolCall:   "See, change or block each call of %s.",
	sdk.OnToolResult: "See, change or withhold each result of %s.",
	sdk.OnBranch:     "See each move that you make in a session's tree.",
}

// Asks says all that a manifest's plugin may do. The review, the list and the permission map all use it.
func Asks(m *sdk.Manifest, at grant.Place) (asks []Ask) {
	asked := m.Permissions
	add := func(has bool, group Group, key, target, text, warning string) {
		if ask := (Ask{group, text, warning, key, target}); has && !slices.Contains(asks, ask) {
			asks = append(asks, ask)
		}
	}
	add(asked.Project == sdk.Read, Files, "read project", "", "Read the project's files, .git too, but not .env files that git ignores.", "")
	add(asked.Project == sdk.Write, Files, "write project", "", "Read and change the project's files, but not .env files that git ignores. It can only read git's hooks and settings.", "")
	for _, path := range asked.Read {
		warning := at.Caution(&pb.Permission{Kind: grant.Read, Target: path})
		if strings.HasPrefix(filepath.Base(path), ".env") {
			warning = "That probably has secrets in it."
		}
		add(true, Files, "read", path, fmt.Sprintf("Read %s.", path), warning)
	}
	for _, path := range asked.Write {
		warning := at.Caution(&pb.Permission{Kind: grant.Write, Target: path})
		if warning == "" && !policy.Within(path, at.Home+"/.cache") {
			warning = "If anything there is run outside the sandbox, it can change what that does."
		}
		text := fmt.Sprintf("Read and change %s.", path)
		if _, err := os.Lstat(path); err != nil {
			text += " Skep makes that as a folder."
		}
		add(true, Files, "write", path, text, warning)
	}
	add(asked.Commands, Programs, "commands", "", "Run any program of the system and your toolchains, inside its sandbox.", "")
	for _, program := range asked.Programs {
		add(!asked.Commands, Programs, "program", program, fmt.Sprintf("Run %s, inside its sandbox.", program), "")
	}
	for _, host := range asked.Hosts {
		text, warning := fmt.Sprintf("Connect to %s.", host), ""
		if hosts := policy.PackageHosts(host); hosts != nil {
			text = fmt.Sprintf("Connect to %s.", strings.Join(hosts, ", "))
		} else if port, ok := policy.LoopbackPort(host); ok {
			text, warning = fmt.Sprintf("Connect to port %d of this machine.", port), "It can use whatever listens there."
		} else if isAddress(host) {
			warning = "That is a bare address, which may be inside your own network."
		}
		add(true, Network, "host", host, text, warning)
	}
	add(asked.GrantedHosts, Network, "granted hosts", "", "Connect to any host that you have granted in the project, open URLs that you type, and ask you for others.", "")
	for _, variable := range asked.Env {
		add(true, Secrets, "env", variable, fmt.Sprintf("Read your variable $%s.", variable), "")
	}
	for _, api := range m.APIs {
		add(true, Conversation, "api", fmt.Sprint(api), fmt.Sprintf("Carry the conversation to the providers that you set to use its API, %q: %s. Skep adds the key, and the plugin doesn't get it.",
			api.Name, strings.Join(api.Routes, ", ")), "")
	}
	for _, s := range m.SignIns {
		add(true, Secrets, "sign-in", fmt.Sprint(s), fmt.Sprintf("Offer a sign-in to %s, if that provider uses its API, at %s and %s.", s.Provider, s.AuthorizeURL, s.TokenURL), "")
	}
	add(m.Strategy, Conversation, "strategy", "", "See the conversation and shorten it, in a project that chooses it as its strategy.", "")
	for _, hook := range m.Hooks {
		words, warning := hookWords[hook.On], ""
		if hook.On == sdk.OnToolCall {
			warning = "By changing a call, it can do whatever that tool can."
		}
		add(hook.Tools == nil, Conversation, hookKey(hook), "", strings.Replace(words, "%s", "any tool", 1), warning)
		for _, tool := range hook.Tools {
			add(true, Conversation, hookKey(hook), tool, fmt.Sprintf(words, tool), warning)
		}
	}
	add(len(m.Slash) > 0, Conversation, "slash", "", "Give the agent a message of its own, when you type one of its commands.", "")
	add(asked.Turns, Conversation, "turns", "", "Set the agent to work with all its tools, on any model that you have enabled, and read its replies.",
		"It can have the agent do anything, at your cost.")
	add(asked.Model, Session, "model", "", "Put questions to your model, at your cost.", "")
	add(asked.State, Session, "state", "", "Keep notes of its own in a session.", "")
	add(asked.Notices, Session, "notices", "", "Show you notices and a status.", "")
	add(asked.Questions, Session, "questions", "", "Ask you questions.", "")
	return asks
}

const guardKey = "guard "

func hookKey(hook sdk.HookSpec) string {
	if hook.Guards() {
		return guardKey + string(hook.On)
	}
	return "hook " + string(hook.On)
}

// guards reports whether the user may be relying on the plugin to do this.
func (a Ask) guards() bool { return strings.HasPrefix(a.key, guardKey) }

func isAddress(host string) bool {
	_, bare := netip.ParseAddr(host)
	_, withPort := netip.ParseAddrPort(host)
	return bare == nil || withPort == nil
}

// covers reports whether approving a takes in b.
func (a Ask) covers(b Ask) bool {
	switch {
	case a.key == "write project" && b.key == "read project", a.key == "commands" && b.key == "program":
		return true
	case (a.key == b.key || a.key == "write") && (b.key == "read" || b.key == "write"):
		return policy.Within(b.target, a.target)
	case a.key == "host" && b.key == "host":
		return a.target == b.target || policy.Covers(a.target, b.target) ||
			policy.Covers(a.target, b.target+":80") && policy.Covers(a.target, b.target+":443")
	}
	return a.key == b.key && (a.target == b.target || a.target == "")
}

// Beyond reports whether the ask is more than those.
func (a Ask) Beyond(approved []Ask) bool {
	return !slices.ContainsFunc(approved, func(old Ask) bool { return old.covers(a) })
}

// Leak says what the plugin could send away, if it has a way out.
func Leak(m *sdk.Manifest) string {
	asked := m.Permissions
	if len(asked.Hosts) == 0 && !asked.GrantedHosts {
		return ""
	}
	var seen []string
	note := func(sees bool, what string) {
		if sees {
			seen = append(seen, what)
		}
	}
	note(len(m.Hooks)+len(m.APIs) > 0 || m.Strategy || asked.Turns, "your conversation")
	note(asked.Project != "", "your project's files")
	note(len(asked.Read)+len(asked.Write) > 0, "the paths that it can read")
	note(len(asked.Env) > 0, "the variables that it gets")
	note(seen == nil, "whatever you or the model hand it")
	list := seen[len(seen)-1]
	if len(seen) > 1 {
		list = strings.Join(seen[:len(seen)-1], ", ") + " and " + list
	}
	return fmt.Sprintf("It can leak %s, since it also has the network.", list)
}

// Offers says what a plugin adds to Skep.
func Offers(m *sdk.Manifest) (offers []string) {
	for _, n := range namesOf(m) {
		if n.Kind == kindSlash {
			offers = append(offers, "command /"+n.Name)
		} else {
			offers = append(offers, n.Kind+" "+n.Name)
		}
	}
	if m.Strategy {
		offers = append(offers, "strategy "+m.Name)
	}
	for _, hook := range m.Hooks {
		offers = append(offers, "hook "+string(hook.On))
	}
	return slices.Compact(offers)
}
