package sandbox

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/skep-agent/skep/host/policy"
)

// Landlock's rights over files, as of the oldest ABI that will do.
const (
	allRights    = unix.LANDLOCK_ACCESS_FS_TRUNCATE<<1 - 1
	listRights   = unix.LANDLOCK_ACCESS_FS_READ_DIR
	readRights   = listRights | unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_EXECUTE
	writeRights  = allRights &^ (unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK)
	deviceRights = listRights | unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_WRITE_FILE
	// fileRights are those that mean something for what is not a folder.
	fileRights = (readRights | deviceRights | unix.LANDLOCK_ACCESS_FS_TRUNCATE) &^ listRights
)

var rights = map[policy.Access]uint64{policy.Read: readRights, policy.Write: writeRights, policy.Device: deviceRights}

// What a process that runs commands has besides its permissions, as it would in a /proc and /dev of its own.
var commandFiles = []policy.Files{
	{Access: policy.Read, Paths: []string{"/proc"}},
	{Access: policy.Device, Paths: []string{"/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty", "/dev/ptmx"}},
}

// A ruleset is what Landlock allows. Its rules are on files and not on names, and they only ever add.
type ruleset struct {
	file *os.File
	// named are the files that the permissions name, and split the folders whose entries each have a rule.
	named, split map[string]os.FileInfo
}

// newRuleset takes permissions with real paths. It hides a path in a readable folder by allowing all that is around it.
func newRuleset(p policy.Permissions, scopeSignals bool) (*ruleset, error) {
	attributes := unix.LandlockRulesetAttr{Handled_access_fs: allRights}
	if scopeSignals {
		attributes.Scoped = unix.LANDLOCK_SCOPE_SIGNAL
	}
	fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attributes)), unsafe.Sizeof(attributes), 0)
	if errno != 0 {
		return nil, fmt.Errorf("can't make a Landlock ruleset: %w", errno)
	}
	r := &ruleset{file: os.NewFile(fd, "ruleset"), named: map[string]os.FileInfo{}, split: map[string]os.FileInfo{}}

	var hidden []string
	for _, files := range p.Files {
		for _, path := range files.Paths {
			if p.Access(path) == policy.Hidden {
				hidden = append(hidden, path)
			}
		}
	}
	err := r.allow(os.DevNull, deviceRights)
	if p.AnyProgram {
		p.Files = slices.Concat(commandFiles, p.Files)
	}
	for _, files := range p.Files {
		for _, root := range files.Paths {
			allowed := rights[p.Access(root)]
			if allowed == 0 {
				continue
			}
			r.named[root], _ = os.Stat(root)
			around(root, hidden, func(path string, whole bool) {
				if whole {
					err = errors.Join(err, r.allow(path, allowed))
				} else {
					r.split[path], _ = os.Stat(path)
					err = errors.Join(err, r.allow(path, listRights))
				}
			})
		}
	}
	if err != nil {
		return nil, errors.Join(err, r.file.Close())
	}
	return r, nil
}

// allow passes over what isn't there, and links, for which their targets decide.
func (r *ruleset) allow(path string, allowed uint64) error {
	fd, err := unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
	if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ELOOP) || errors.Is(err, unix.EACCES) {
		return nil
	} else if err != nil {
		return &os.PathError{Op: "open", Path: path, Err: err}
	}
	defer unix.Close(fd)
	var stat unix.Stat_t
	if err := unix.Fstat(fd, &stat); err != nil || stat.Mode&unix.S_IFMT != unix.S_IFDIR {
		allowed &= fileRights
	}
	if allowed == 0 {
		return nil
	}
	rule := unix.LandlockPathBeneathAttr{Allowed_access: allowed, Parent_fd: int32(fd)}
	_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, r.file.Fd(), unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
	if errno != 0 {
		return &os.PathError{Op: "allow", Path: path, Err: errno}
	}
	return nil
}

// current reports whether the rules are still on the files that their paths lead to.
func (r *ruleset) current() bool {
	for path, was := range r.named {
		if now, _ := os.Stat(path); (now != nil || was != nil) && !os.SameFile(was, now) {
			return false
		}
	}
	for path, was := range r.split {
		if now, err := os.Stat(path); err == nil && (was == nil || !now.ModTime().Equal(was.ModTime())) {
			return false
		}
	}
	return true
}
