package grant

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
	"google.golang.org/protobuf/proto"

	"github.com/skep-agent/skep/host/policy"
	"github.com/skep-agent/skep/sdk/pb"
)

// A Witness works out what the sandbox refused a call. The kernel doesn't say, so it
// takes what the call names in its errors, and keeps what exists outside but not inside.
// A program can so cause a question, but never an answer.
type Witness struct {
	Place
	Permissions policy.Permissions
	// Checkout is the top of the user's own, if the call was made in a worktree of that.
	Checkout string
	// Listening lists the ports in use on the host's loopback.
	Listening func() []int

	// dirs are where a command's relative paths may start.
	dirs    []string
	denials []*pb.Denial
}

const (
	// maxDenials keeps a flood of errors from becoming a flood of questions.
	maxDenials = 3
	// A failure's cause is near the end of its output. A pipeline can hide one behind status 0.
	failedTail, succeededTail = 16 << 10, 300
)

var (
	fileWords = []string{"no such file", "enoent", "permission denied", "eacces", "not permitted", "not found", "does not exist", "cannot connect", "can't open", "could not open",
		"cannot find", "to be a git repository"}
	changeWords = []string{"read-only file", "erofs", "resource busy", "ebusy"}
	createWords = []string{"cannot touch", "cannot create", "can't create", "could not create", "cannot move", "cannot remove", "mkdir"}
	portWords   = []string{"refused", "failed to connect", "couldn't connect", "can't connect", "could not connect"}
	unsetWords  = []string{"not set", "unbound", "missing", "required", "undefined", "keyerror", "replace env", "must be set"}
	dnsWords    = []string{"could not resolve", "eai_again", " enotfound", "failure in name resolution", "no such host", "unknownhost"}

	quoted    = regexp.MustCompile("['\"`‘]([^'\"`‘’]+)['\"`’]")
	pathLike  = regexp.MustCompile("[^\\s:'\"`‘’,;=()<>\\[\\]]+")
	number    = regexp.MustCompile(`\b\d{2,5}\b`)
	variable  = regexp.MustCompile(`\b[A-Z][A-Z0-9_]{3,}\b`)
	changeDir = regexp.MustCompile(`(?:\bcd|\s-C)\s+([^\s;&|)]+)`)
)

// Denials returns what the result shows to have been refused. Changes says that the tool isn't read-only.
func (w *Witness) Denials(call *pb.ToolCall, result *pb.ToolResult, changes bool) []*pb.Denial {
	var args struct{ Path, Command string }
	if !w.Permissions.AnyProgram {
		if result.GetIsError() && json.Unmarshal([]byte(call.GetArguments()), &args) == nil && args.Path != "" {
			w.path(w.Absolute(args.Path), changes)
		}
		return w.denials
	}
	_ = json.Unmarshal([]byte(call.GetArguments()), &args)
	w.dirs = append([]string{w.Project}, w.Permissions.Paths(policy.WhatWorktree)...) // Git names files from the checkout's top.
	for _, match := range changeDir.FindAllStringSubmatch(args.Command, 4) {
		w.dirs = append(w.dirs, w.Absolute(strings.Trim(match[1], `"'`)))
	}
	for line := range strings.Lines(ending(result)) {
		if len(w.denials) < maxDenials {
			w.line(strings.TrimSpace(line), args.Command, result.GetIsError())
		}
	}
	return w.denials
}

// ending returns the part of a command's output in which to look for a refusal.
func ending(result *pb.ToolResult) string {
	text, tail := result.GetText(), succeededTail
	if result.GetIsError() {
		tail = failedTail
	}
	return text[max(0, len(text)-tail):]
}

func (w *Witness) line(line, command string, failed bool) {
	lower := strings.ToLower(line)
	says := func(words []string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(lower, word) })
	}
	if change := says(changeWords); change || says(fileWords) {
		for _, name := range names(line) {
			redirected := strings.Contains(command, ">"+name) || strings.Contains(command, "> "+name)
			w.name(name, change || redirected || says(createWords))
		}
		if change && w.Permissions.Access(w.Project) == policy.Read {
			w.add(nil, readOnlyRun)
		}
		if strings.Contains(lower, "unable to unlink old") {
			w.add(nil, "Git went on without changing that file, so it now shows as modified. Don't commit it: once it can be written, `git restore` it.")
		}
	}
	if strings.Contains(lower, "already in use") {
		for _, port := range w.Permissions.Ports {
			w.add(nil, fmt.Sprintf("Port %d is granted, so it leads to this machine, and a command can't listen on it.", port))
		}
	}
	if before, ok := strings.CutSuffix(line, ": command not found"); ok {
		if path, err := exec.LookPath(before[strings.LastIndexByte(before, ' ')+1:]); err == nil {
			w.path(path, false)
		}
	}
	if says(portWords) || says(fileWords) && strings.Contains(lower, "127.0.0.1") {
		w.ports(line)
	}
	if failed && says(unsetWords) {
		w.variables(line)
	}
	if failed && says(dnsWords) {
		w.add(nil, "Commands have no DNS. They reach a granted host only through the proxy in $HTTPS_PROXY; `skep allow net HOST` grants one.")
	}
	if strings.Contains(lower, "connection to your authentication agent") && os.Getenv("SSH_AUTH_SOCK") != "" {
		w.add(&pb.Permission{Kind: Socket, Target: SSHAgent}, "The ssh agent is outside the sandbox.")
	}
}

// names returns whatever in a line could be a path: quoted text, fields between colons, and words.
func names(line string) []string {
	found := slices.Concat(strings.Split(line, ": "), pathLike.FindAllString(line, 32))
	for _, match := range quoted.FindAllStringSubmatch(line, 8) {
		found = append(found, match[1])
	}
	return slices.DeleteFunc(found, func(name string) bool { return name == "" })
}

const readOnlyRun = "The project is read-only in this turn, and no grant changes that. Say what you would change instead."

// name looks into something in a command's error, from each folder that it may be relative to.
func (w *Witness) name(name string, change bool) {
	switch {
	case strings.HasPrefix(name, "///"): // What is left of a file: or unix: URL.
		w.path(name[2:], change)
	case filepath.IsAbs(name) || strings.HasPrefix(name, "~/"):
		w.path(w.Absolute(name), change)
	case strings.ContainsAny(name, "/.") && name != "." && name != "..":
		for _, private := range w.Permissions.Paths(policy.WhatPrivate) {
			if strings.HasSuffix(private, "/"+filepath.Clean(name)) {
				w.path(private, change)
			}
		}
		for _, dir := range w.dirs {
			path := filepath.Join(dir, name)
			if _, err := os.Lstat(path); err == nil || dir == w.Project {
				w.path(path, change)
			}
		}
	default: // It may be just a word, so only a link in the project counts.
		if _, err := os.Readlink(w.Absolute(name)); err == nil {
			w.path(w.Absolute(name), change)
		}
	}
}

// path looks into an absolute path that a call failed to read, or to change.
func (w *Witness) path(name string, change bool) {
	path, err := filepath.EvalSymlinks(name)
	for dir := name; err != nil && change && dir != "/"; {
		dir = filepath.Dir(dir) // What can't be made needs the folder that it would be in.
		path, err = filepath.EvalSymlinks(dir)
	}
	info, statErr := os.Stat(path)
	if cmp.Or(err, statErr) != nil {
		return
	}

	rule, kind := w.Permissions.Rule(path), Read
	switch {
	case rule.Access == policy.Socket || rule.Access == policy.Device || rule.Access == policy.Write:
		return
	case rule.What == policy.WhatCredentials: // Tools warn of these and go on, so they are seldom the cause.
		return
	case info.Mode().Type() == fs.ModeSocket:
		kind = Socket
	case info.Mode()&fs.ModeDevice != 0:
		if slices.Contains(ownDevices, path) {
			return
		}
		kind = Device
	case change && unix.Access(path, unix.W_OK) == nil:
		kind = Write
	case rule.Access == policy.Read:
		return
	}

	why := cmp.Or(reasons[rule.What], map[bool]string{true: "can only be read in the sandbox", false: "is outside the sandbox"}[rule.Access == policy.Read])
	if rule.What == policy.WhatProtected {
		path = w.guardOf(path)
		if strings.HasPrefix(filepath.Base(path), ".env") {
			why = "is private, and was granted only to read"
		}
	}
	permission, err := w.Normalize(&pb.Permission{Kind: kind, Target: path})
	switch {
	case rule.What == policy.WhatProject || rule.What == policy.WhatRepository:
		w.add(nil, readOnlyRun)
	case slices.ContainsFunc(w.Private, func(dir string) bool { return policy.Within(path, dir) }):
		w.add(nil, path+" is Skep's own data, which can't be granted.")
	case policy.InCheckout(path, w.Checkout):
		w.add(nil, fmt.Sprintf("%s is in the user's own checkout. This session works in its worktree, %s.", path, w.Project))
	case path == "/tmp":
		w.add(nil, "This machine's /tmp is outside the sandbox. Use $TMPDIR.")
	case err != nil || policy.Within(w.Home, path):
		w.add(nil, fmt.Sprintf("%s %s, and is too much to ask for. Name the file or folder that is needed.", path, why))
	default:
		w.add(permission, fmt.Sprintf("%s %s.", path, why))
	}
}

// guardOf returns what to ask for so as to change a protected path: all of a
// nested repository's .git, which is then usually being removed, or else what is protected as one.
func (w *Witness) guardOf(path string) string {
	if git := policy.GitFolder(path); policy.Within(filepath.Dir(git), w.Project) && filepath.Dir(git) != w.Project {
		return git
	}
	for _, protected := range w.Permissions.Paths(policy.WhatProtected) {
		if policy.Within(path, protected) {
			return protected
		}
	}
	return path
}

// ownVariables are the sandbox's own, or mean nothing in it.
var ownVariables = []string{"HOME", "TMPDIR", "SHELL", "SHLVL", "TERM", "DISPLAY", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"}

var ownDevices = []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty", "/dev/ptmx"}

var reasons = map[string]string{
	policy.WhatPrivate:   "is private, as an ignored .env file",
	policy.WhatProtected: "is protected, since it decides what runs outside the sandbox",
	policy.WhatWorktree:  "is in the checkout but outside the project, so it can only be read",
}

func (w *Witness) ports(line string) {
	listening := w.Listening()
	for _, text := range number.FindAllString(line, 16) {
		port, _ := strconv.Atoi(text)
		named := strings.Contains(line, ":"+text) || strings.Contains(line, "port "+text) || strings.Contains(line, "/"+text)
		if named && slices.Contains(listening, port) && !slices.Contains(w.Permissions.Ports, port) {
			w.add(&pb.Permission{Kind: Net, Target: "localhost:" + text},
				fmt.Sprintf("Port %d is open on this machine, but not in the sandbox.", port))
		}
	}
}

func (w *Witness) variables(line string) {
	for _, name := range variable.FindAllString(line, 8) {
		inside := slices.ContainsFunc(w.Permissions.Env, func(entry string) bool { return strings.HasPrefix(entry, name+"=") })
		if os.Getenv(name) != "" && !inside && !slices.Contains(ownVariables, name) {
			w.add(&pb.Permission{Kind: Env, Target: name}, fmt.Sprintf("$%s is set on this machine, but not in the sandbox.", name))
		}
	}
}

func (w *Witness) add(permission *pb.Permission, text string) {
	denial := &pb.Denial{Permission: permission, Text: pb.ValidText(text)}
	if len(w.denials) < maxDenials && !slices.ContainsFunc(w.denials, func(d *pb.Denial) bool { return proto.Equal(d, denial) }) {
		w.denials = append(w.denials, denial)
	}
}
