package sandbox_test

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"syscall"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/skep-agent/skep/host/hosttest"
)

// TestMain makes the test binary, given the name of a probe, the program that tries it.
func TestMain(m *testing.M) {
	if len(os.Args) < 2 || probes[os.Args[1]] == nil {
		hosttest.Isolate()
		os.Exit(m.Run())
	}
	if err := probes[os.Args[1]](os.Args[2:]); err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

var probes = map[string]func(args []string) error{
	// shell stands in for a plugin: it runs the script that each connection sends.
	"shell": func([]string) error {
		listener := hosttest.Must(net.Listen("unix", os.Getenv("SOCKETS")+"/shell"))
		fmt.Println("ready")
		for {
			conn := hosttest.Must(listener.Accept())
			out, err := exec.Command("/bin/bash", "-ec", string(hosttest.Must(io.ReadAll(conn)))).CombinedOutput()
			fmt.Fprintf(conn, "%t %s", err == nil, out)
			_ = conn.Close()
		}
	},
	"host": host,
	// container runs a program without pidfd_getfd, as Docker does.
	"container": func(args []string) error {
		runtime.LockOSThread()
		code := []unix.SockFilter{
			{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS},
			{Code: unix.BPF_JMP | unix.BPF_JEQ, K: unix.SYS_PIDFD_GETFD, Jf: 1},
			{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)},
			{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW},
		}
		program := &unix.SockFprog{Len: uint16(len(code)), Filter: &code[0]}
		_ = unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
		if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, uintptr(unsafe.Pointer(program))); errno != 0 {
			return errno
		}
		return syscall.Exec(args[0], args, os.Environ())
	},
	"dial": func(args []string) error {
		conn, err := net.Dial(args[0], args[1])
		if err == nil {
			_, err = io.Copy(os.Stdout, conn)
		}
		return err
	},
	"listen": func(args []string) error {
		listener, err := net.Listen(args[0], args[1])
		if err == nil {
			greet(listener, "inside")
		}
		return err
	},
	"call-self": func(args []string) error {
		listener, err := net.Listen(args[0], args[1])
		if err == nil {
			defer listener.Close()
			_, err = net.Dial(args[0], listener.Addr().String())
		}
		return err
	},
	"socket": func(args []string) error {
		_, err := unix.Socket(integer(args[0]), integer(args[1]), integer(args[2]))
		return err
	},
	"datagram-pair": func([]string) error {
		_, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_DGRAM, 0)
		return err
	},
	"fast-open": func(args []string) error {
		to := &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}, Port: integer(args[0])}
		return unix.Sendto(tcpSocket(), []byte("x"), unix.MSG_FASTOPEN, to)
	},
	"share-port": func([]string) error { return unix.SetsockoptInt(tcpSocket(), unix.SOL_SOCKET, unix.SO_REUSEPORT, 1) },
	"any-device": func([]string) error {
		socket := tcpSocket()
		_ = unix.BindToDevice(socket, "")
		if device, _ := unix.GetsockoptString(socket, unix.SOL_SOCKET, unix.SO_BINDTODEVICE); device != "" {
			return errors.New("tied to " + device)
		}
		return nil
	},
	// has fails if the system call is refused before its arguments, which are all bad, are looked at.
	"has": func(args []string) error {
		const bad = ^uintptr(0)
		if _, _, errno := unix.Syscall6(uintptr(integer(args[0])), bad, bad, bad, bad, bad, bad); errno == unix.EPERM || errno == unix.ENOSYS {
			return errno
		}
		return nil
	},
	"type": func([]string) error {
		if err := unix.IoctlSetPointerInt(0, unix.TIOCSTI, 0); errors.Is(err, unix.EPERM) { // Stdin is no terminal.
			return err
		}
		return nil
	},
	"urge":     func(args []string) error { return unix.Tgkill(integer(args[0]), integer(args[0]), unix.SIGURG) },
	"truncate": func(args []string) error { return os.Truncate(args[0], 0) },
	"rename":   func(args []string) error { return unix.Rename(args[0], args[1]) },
	"pty": func(args []string) error {
		near := hosttest.Must(unix.Open("/dev/ptmx", unix.O_RDWR|unix.O_NOCTTY, 0))
		_ = unix.IoctlSetPointerInt(near, unix.TIOCSPTLCK, 0)
		if args[0] == "name" {
			_, err := unix.Open(fmt.Sprint("/dev/pts/", hosttest.Must(unix.IoctlGetUint32(near, unix.TIOCGPTN))), unix.O_RDWR|unix.O_NOCTTY, 0)
			return err
		}
		far, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(near), unix.TIOCGPTPEER, unix.O_RDWR|unix.O_NOCTTY)
		if errno != 0 {
			return errno
		}
		_, err := unix.IoctlGetTermios(int(far), unix.TCGETS)
		return err
	},
}

func integer(text string) int { return hosttest.Must(strconv.Atoi(text)) }
func tcpSocket() int          { return hosttest.Must(unix.Socket(unix.AF_INET, unix.SOCK_STREAM, 0)) }

// greet says the same to each caller until the listener closes.
func greet(listener net.Listener, words string) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		fmt.Fprint(conn, words)
		_ = conn.Close()
	}
}
