// Package grant is the language of `skep allow`: how a permission is spelt, what it
// means, and which one would mend a failed call. It grants nothing itself.
package grant

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/skep-agent/skep/host/policy"
	"github.com/skep-agent/skep/sdk/pb"
)

// The kinds of permission.
const (
	Read   = pb.PermissionKind_PERMISSION_KIND_READ
	Write  = pb.PermissionKind_PERMISSION_KIND_WRITE
	Net    = pb.PermissionKind_PERMISSION_KIND_NET
	Env    = pb.PermissionKind_PERMISSION_KIND_ENV
	Socket = pb.PermissionKind_PERMISSION_KIND_SOCKET
	Device = pb.PermissionKind_PERMISSION_KIND_DEVICE
)

// Kinds are the kinds' names, as users type them.
var Kinds = []string{"read", "write", "net", "env", "socket", "device"}

// The targets whose paths differ from one login or machine to the next.
const (
	SSHAgent = "@ssh-agent"
	GPU      = "@gpu"
)

// New returns the permission of the named kind, as it was typed.
func New(kind, target string) (*pb.Permission, error) {
	i := slices.Index(Kinds, kind)
	if i < 0 {
		return nil, fmt.Errorf("%q is not one of %s", kind, strings.Join(Kinds, ", "))
	}
	return &pb.Permission{Kind: pb.PermissionKind(i + 1), Target: pb.ValidText(target)}, nil
}

var shellSafe = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// Quote returns a word as a shell takes it.
func Quote(word string) string {
	if shellSafe.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// Words returns the permission as the arguments of `skep allow`, quoted for a shell.
func Words(p *pb.Permission) string {
	return strings.ToLower(strings.TrimPrefix(p.GetKind().String(), "PERMISSION_KIND_")) + " " + Quote(p.GetTarget())
}

// A Place is where paths are read from.
type Place struct {
	Project, Home string
	// Private are Skep's own folders, which can't be granted.
	Private []string
}

// Absolute reads a path as a shell in the project would.
func (at Place) Absolute(path string) string {
	switch {
	case path == "~" || strings.HasPrefix(path, "~/"):
		return filepath.Join(at.Home, path[1:])
	case filepath.IsAbs(path):
		return filepath.Clean(path)
	}
	return filepath.Join(at.Project, path)
}

var variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// Normalize returns the one spelling of a permission, in which a path is real, or says why it can't be granted.
func (at Place) Normalize(p *pb.Permission) (*pb.Permission, error) {
	target, err := p.GetTarget(), error(nil)
	switch kind := p.GetKind(); {
	case target == "":
		err = errors.New("it has no target")
	case kind == Net:
		target, err = policy.NetTarget(target)
	case kind == Env:
		if target = strings.TrimPrefix(target, "$"); !variableName.MatchString(target) {
			return nil, pb.Errorf(pb.ErrorKind_ERROR_KIND_BAD_REQUEST, "A variable is granted by its name alone.").
				WithFix("Export it before you start Skep, and give its name, as in `skep allow env NPM_TOKEN`.")
		}
	case kind == Socket && target == SSHAgent, kind == Device && target == GPU:
	default:
		target, err = at.realPath(kind, at.Absolute(target))
	}
	if err != nil {
		return nil, pb.Errorf(pb.ErrorKind_ERROR_KIND_BAD_REQUEST, "Can't grant %s: %v.", Words(p), err)
	}
	return &pb.Permission{Kind: p.GetKind(), Target: target}, nil
}

func (at Place) realPath(kind pb.PermissionKind, path string) (string, error) {
	path, err := filepath.EvalSymlinks(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", errors.New("there is no such file or folder")
	} else if err != nil {
		return "", err
	}
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	inDev := policy.Within(path, "/dev")
	switch isSocket := info.Mode().Type() == fs.ModeSocket; {
	case slices.ContainsFunc(at.Private, func(dir string) bool { return policy.Within(path, dir) }):
		return "", errors.New("it is Skep's own data, which holds your keys and these grants")
	case path == "/" || path == "/run" || path == "/dev" || policy.Within(path, "/proc") || strings.HasPrefix(path, "/run/skep"):
		return "", errors.New("the sandbox has its own")
	case isSocket && kind != Socket:
		return "", errors.New("it is a socket, so use `skep allow socket`")
	case !isSocket && kind == Socket:
		return "", errors.New("it is not a socket")
	case inDev && kind != Device && !isSocket:
		return "", errors.New("it is in /dev, so use `skep allow device`")
	case !inDev && kind == Device:
		return "", errors.New("it is not in /dev")
	}
	return path, nil
}

// Expand returns grants as policy takes them: with the paths and values that they
// stand for now. One whose path has gone, or has become a link, opens nothing.
func Expand(grants []*pb.Grant) (expanded []*pb.Grant) {
	for _, g := range grants {
		add := func(kind pb.PermissionKind, target string) {
			expanded = append(expanded, &pb.Grant{Permission: &pb.Permission{Kind: kind, Target: target}, By: g.GetBy()})
		}
		addPath := func(kind pb.PermissionKind, path string) {
			if target, err := filepath.EvalSymlinks(path); err == nil && target == path {
				add(kind, path)
			}
		}
		switch kind, target := g.GetPermission().GetKind(), g.GetPermission().GetTarget(); {
		case kind == Net:
			add(Net, target)
		case kind == Env:
			if value, set := os.LookupEnv(target); set {
				add(Env, target+"="+value)
			}
		case target == SSHAgent:
			if path, err := filepath.EvalSymlinks(os.Getenv("SSH_AUTH_SOCK")); err == nil && filepath.IsAbs(path) {
				add(Socket, path)
				add(Env, "SSH_AUTH_SOCK="+path)
			}
		case target == GPU:
			for _, pattern := range []string{"/dev/nvidia*", "/dev/dri", "/dev/kfd", "/dev/dxg"} {
				paths, _ := filepath.Glob(pattern)
				for _, path := range paths {
					addPath(Device, path)
				}
			}
			addPath(Read, "/sys") // Drivers find their cards there.
		default:
			addPath(kind, target)
		}
	}
	return expanded
}
