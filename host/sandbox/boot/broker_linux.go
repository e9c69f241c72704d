package boot

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A broker answers the system calls that the filter asks about. The caller can change its memory and
// descriptors meanwhile, so a call that depends on those is never let through: the broker makes it itself.
type broker struct {
	Landlock
	listener int
	routes   atomic.Pointer[map[int]int]
}

// A notice is struct seccomp_notif.
type notice struct {
	id        uint64
	thread, _ uint32
	number, _ uint32
	_         uint64
	arguments [6]uint64
}

// A call is a system call that waits for its answer.
type call struct {
	notice
	listener int
}

// errProceed has the kernel go on with the call.
var errProceed = errors.New("proceed")

func (b *broker) serve() {
	// A connect can block, and then takes a thread.
	slots := make(chan struct{}, 128)
	for {
		c := &call{listener: b.listener}
		if _, err := c.control(unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&c.notice)); err != nil {
			if errors.Is(err, unix.ENOENT) { // The caller was interrupted.
				continue
			}
			check(err)
		}
		slots <- struct{}{}
		go func() {
			c.reply(b.decide(c))
			<-slots
		}()
	}
}

func (b *broker) decide(c *call) (result int, err error) {
	switch c.number {
	case unix.SYS_SOCKET:
		return c.socket()
	case unix.SYS_CONNECT:
		return 0, b.connect(c)
	case unix.SYS_IOCTL:
		return c.openTerminal()
	case unix.SYS_SETPRIORITY, unix.SYS_IOPRIO_SET:
		return 0, checkTarget(c.argument(1))
	default:
		return 0, checkTarget(c.argument(0))
	}
}

// checkTarget lets a call proceed if the process, or the group that a negative number names, is in the sandbox.
func checkTarget(pid int) error {
	inGroup := func(member int) bool {
		group, err := unix.Getpgid(member)
		return err == nil && group == -pid
	}
	// A group lies within one session, and the sandbox shares none.
	if isDescendant(pid) || pid < -1 && slices.ContainsFunc(descendants(math.MaxInt), inGroup) {
		return errProceed
	}
	if err := unix.Kill(pid, 0); err != nil {
		return err
	}
	return unix.EPERM
}

// openTerminal opens the far end of a pty that the caller holds. A rule for all of /dev/pts would open the user's own.
func (c *call) openTerminal() (int, error) {
	index := field(c.describe(c.argument(0)), "tty-index")
	if index == "" {
		return 0, unix.ENOTTY
	}
	flags := c.argument(2)
	terminal, err := unix.Open("/dev/pts/"+index, flags&(unix.O_ACCMODE|unix.O_NONBLOCK)|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0, err
	}
	defer unix.Close(terminal)
	// Only now that it is open can its number not pass to another terminal.
	if field(c.describe(c.argument(0)), "tty-index") != index {
		return 0, unix.EIO
	}
	return c.give(terminal, -1, flags)
}

func (c *call) argument(i int) int { return int(int32(c.arguments[i])) }

// describe returns what /proc says of one of the caller's descriptors.
func (c *call) describe(fd int) string { return procText(int(c.thread), "fdinfo/"+strconv.Itoa(fd)) }

// read copies from the caller's memory.
func (c *call) read(address uint64, size int) ([]byte, error) {
	data := make([]byte, size)
	local := []unix.Iovec{{Base: &data[0]}}
	local[0].SetLen(size)
	if _, err := unix.ProcessVMReadv(int(c.thread), local, []unix.RemoteIovec{{Base: uintptr(address), Len: size}}, 0); err != nil {
		return nil, err
	}
	return data, nil
}

// borrow returns a duplicate of one of the caller's descriptors.
func (c *call) borrow(fd int) (int, error) {
	process, err := unix.PidfdOpen(number(procText(int(c.thread), "status"), "Tgid", 10), 0)
	if err != nil {
		return -1, err
	}
	defer unix.Close(process)
	// While the call waits, the caller's number is still its own.
	if _, err := c.control(unix.SECCOMP_IOCTL_NOTIF_ID_VALID, unsafe.Pointer(&c.id)); err != nil {
		return -1, err
	}
	return unix.PidfdGetfd(process, fd, 0)
}

// give puts a duplicate of fd among the caller's, as number at unless that is -1. Of flags it heeds O_CLOEXEC.
func (c *call) give(fd, at, flags int) (int, error) {
	request := struct { // seccomp_notif_addfd
		id                              uint64
		flags, source, target, fileMode uint32
	}{id: c.id, source: uint32(fd), fileMode: uint32(flags & unix.O_CLOEXEC)}
	if at >= 0 {
		request.flags, request.target = unix.SECCOMP_ADDFD_FLAG_SETFD, uint32(at)
	}
	return c.control(unix.SECCOMP_IOCTL_NOTIF_ADDFD, unsafe.Pointer(&request))
}

func (c *call) reply(result int, err error) {
	response := struct { // seccomp_notif_resp
		id           uint64
		result       int64
		errno, flags int32
	}{id: c.id}
	switch errno := unix.EPERM; {
	case err == nil:
		response.result = int64(result)
	case errors.Is(err, errProceed):
		response.flags = unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE
	default:
		errors.As(err, &errno)
		response.errno = -int32(errno)
	}
	_, _ = c.control(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&response)) // The caller may have been killed.
}

func (c *call) control(request uintptr, argument unsafe.Pointer) (int, error) {
	for {
		switch result, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(c.listener), request, uintptr(argument)); errno {
		case 0:
			return int(result), nil
		case unix.EINTR:
		default:
			return 0, errno
		}
	}
}
