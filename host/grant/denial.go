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
	// Listening lists the ports in use on the host's loopback.
	Listening func() []int

	denials []*pb.Denial
}

const (
	// maxDenials keeps a flood of errors from becoming a flood of questions.
	maxDenials = 3
	// A failure's cause is near the end of its output. A pipeline can hide one behind status 0.
	failedTail, succeededTail = 16 << 10, 300
)

var (
	fileWords   = []string{"no such file", "enoent", "permission denied", "eacces", "not permitted", "not found", "does not exist", "cannot connect", "can't open", "could not open"}
	changeWords = []string{"read-only file", "erofs", "resource busy", "ebusy"}
	createWords = []string{"cannot touch", "cannot create", "can't create", "could not create", "mkdir"}
	portWords   = []string{"refused", "failed to connect", "couldn't connect", "can't connect", "could not connect"}
	unsetWords  = []string{"not set", "unbound", "missing", "required", "undefined", "keyerror", "replace env", "must be set"}
	dnsWords    = []string{"could not resolve", "eai_again", "enotfound", "failure in name resolution", "no such host", "unknownhost"}

	quoted   = regexp.MustCompile("['\"`‘]([^'\"`‘’]+)['\"`’]")
	pathLike = regexp.MustCompile("[^\\s:'\"`‘’,;=()<>\\[\\]]+")
	number   = regexp.MustCompile(`\b\d{2,5}\b`)
	variable = regexp.MustCompile(`\b[A-Z][A-Z0-9]*_[A-Z0-9_]+\b`)
)

// Denials returns what the result shows to have been refused. Changes says that the tool isn't read-only.
func (w *Witness) Denials(call *pb.ToolCall, result *pb.ToolResult, changes bool) []*pb.Denial {
	var args struct{ Path, Command string }
	if !w.Permissions.AnyProgram {
		if result.GetIsError() && json.Unmarshal([]byte(call.GetArguments()), &args) == nil && args.Path != "" {
			w.path(args.Path, changes)
		}
		return w.denials
	}
	text, tail := result.GetText(), succeededTail
	if result.GetIsError() {
		tail = failedTail
	}
	_ = json.Unmarshal([]byte(call.GetArguments()), &args)
	for line := range strings.Lines(text[max(0, len(text)-tail):]) {
		if len(w.denials) < maxDenials {
			w.line(strings.TrimSpace(line), args.Command, result.GetIsError())
		}
	}
	return w.denials
}

func (w *Witness) line(line, command string, failed bool) {
	lower := strings.ToLower(line)
	says := func(words []string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(lower, word) })
	}
	if change := says(changeWords); change || says(fileWords) {
		for _, name := range names(line) {
			redirected := strings.Contains(command, ">"+name) || strings.Contains(command, "> "+name)
			w.path(name, change || redirected || says(createWords))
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

// path looks into one name that a call failed to read, or to change.
func (w *Witness) path(name string, change bool) {
	if strings.HasPrefix(name, "///") { // What is left of a file: or unix: URL.
		name = name[2:]
	}
	path, err := filepath.EvalSymlinks(w.Absolute(name))
	if err != nil && !filepath.IsAbs(name) {
		path, err = w.privateNamed(name)
	}
	for dir := w.Absolute(name); err != nil && change && strings.Contains(name, "/") && dir != "/"; {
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
	case rule.What == policy.WhatPrivate:
	case change && unix.Access(path, unix.W_OK) == nil:
		kind = Write
	case rule.Access == policy.Read:
		return
	}

	why := cmp.Or(reasons[rule.What], map[bool]string{true: "can only be read in the sandbox", false: "is outside the sandbox"}[rule.Access == policy.Read])
	permission, err := w.Normalize(&pb.Permission{Kind: kind, Target: path})
	switch {
	case rule.What == policy.WhatProject || rule.What == policy.WhatRepository:
		w.add(nil, "This run is read-only. To change the project, the user has to choose another mode.")
	case err != nil || policy.Within(w.Home, path) || path == "/tmp":
		w.add(nil, fmt.Sprintf("%s %s, and is too much to ask for. Name the file or folder that is needed.", path, why))
	default:
		w.add(permission, fmt.Sprintf("%s %s.", path, why))
	}
}

var ownDevices = []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty", "/dev/ptmx"}

var reasons = map[string]string{
	policy.WhatPrivate:   "is private, as an ignored .env file",
	policy.WhatProtected: "is protected, since it decides what runs outside the sandbox",
	policy.WhatWorktree:  "is in the checkout but outside the project, so it can only be read",
	policy.WhatSkep:      "is Skep's own data",
}

// privateNamed finds a private file that a command named from some other folder of the project.
func (w *Witness) privateNamed(name string) (string, error) {
	for _, files := range w.Permissions.Files {
		for _, path := range files.Paths {
			if files.What == policy.WhatPrivate && strings.HasSuffix(path, "/"+filepath.Clean(name)) {
				return path, nil
			}
		}
	}
	return "", fs.ErrNotExist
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
		if os.Getenv(name) != "" && !inside {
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

var ownRights = regexp.MustCompile(`(?i)could not read username|permission denied \(publickey|host key verification failed|` +
	`ssh: could not resolve hostname|failed to sign the data|gpg\.ssh\.defaultKeyCommand|couldn't load public key|cannot run gpg|gh auth login|no new privileges|sudo: `)

// NeedsUser returns the command of a failed call that needs the user's own rights, such as a push or a signature.
func NeedsUser(call *pb.ToolCall, result *pb.ToolResult) string {
	text := result.GetText()
	if !result.GetIsError() || !ownRights.MatchString(text[max(0, len(text)-failedTail):]) {
		return ""
	}
	return Command(call)
}

// Command returns what a call asked a shell to run, if it did.
func Command(call *pb.ToolCall) string {
	var args map[string]any // A struct would also take the key in another case.
	_ = json.Unmarshal([]byte(call.GetArguments()), &args)
	command, _ := args["command"].(string)
	return command
}
