package boot

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// confineName is the name under which init runs itself to confine a command. Doing that
// on a thread of its own would put the thread, and so init, within reach of the command's signals.
const confineName = "skep-confine"

// spawnConfined starts the command under Landlock, with a broker to answer for it.
func spawnConfined(config Landlock, command []string) (int, *broker, error) {
	ours, theirs, err := SocketPair()
	if err != nil {
		return 0, nil, err
	}
	defer ours.Close()
	text, _ := json.Marshal(Landlock{Signals: config.Signals, Commands: config.Commands})
	pid, err := spawn("/proc/self/exe", append([]string{confineName, string(text)}, command...), theirs.Fd(), SocketsFD, RulesetFD)
	_ = theirs.Close()
	if err != nil {
		return 0, nil, err
	}
	control := make([]byte, unix.CmsgSpace(4))
	_, size, _, _, err := unix.Recvmsg(int(ours.Fd()), make([]byte, 1), control, unix.MSG_CMSG_CLOEXEC)
	b := &broker{Landlock: config, listener: Descriptor(control[:size])}
	if b.listener < 0 {
		return pid, nil, err // The child has failed, and says why.
	}
	b.routes.Store(new(map[int]int))
	go b.serve()
	return pid, b, nil
}

// confine gives up this process's rights, hands init its filter's listener, and becomes the command.
func confine(text string, command []string) error {
	var config Landlock
	if err := json.Unmarshal([]byte(text), &config); err != nil {
		return err
	}
	// With no new privileges, not even root gets its capabilities back at exec.
	header, none := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, [2]unix.CapUserData{}
	if err := errors.Join(unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), unix.Capset(&header, &none[0])); err != nil {
		return fmt.Errorf("%s: dropping privileges: %w", CantConfine, err)
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, RulesetFD, 0, 0); errno != 0 {
		return fmt.Errorf("%s: Landlock: %w", CantConfine, errno)
	}
	// A call that the broker has begun on must not be interrupted, and then made again.
	listener, err := install(landlockRules(config), unix.SECCOMP_FILTER_FLAG_NEW_LISTENER|unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV)
	if err != nil {
		return err
	}
	if err := unix.Sendmsg(LineFD, []byte{0}, unix.UnixRights(listener), nil, 0); err != nil {
		return err
	}
	unix.CloseOnExec(LineFD)
	return &os.PathError{Op: "run", Path: command[0], Err: syscall.Exec(command[0], command, os.Environ())}
}
