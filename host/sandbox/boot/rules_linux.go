package boot

import (
	"slices"

	"golang.org/x/sys/unix"
)

// commonRules close what neither namespaces nor Landlock do.
func commonRules() []rule {
	return slices.Concat(
		// The user's keyring is inherited, and a ring makes calls that no filter sees.
		always(absent, unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY,
			unix.SYS_IO_URING_SETUP, unix.SYS_IO_URING_ENTER, unix.SYS_IO_URING_REGISTER),
		always(refuse, unix.SYS_BPF, unix.SYS_SYSLOG),
		[]rule{
			when(unix.SYS_IOCTL, refuse, is(1, unix.TIOCSTI)),
			when(unix.SYS_IOCTL, refuse, is(1, unix.TIOCLINUX)),
			// In another mount namespace a process could shed the pins, miss later guards, or give a socket another path.
			when(unix.SYS_UNSHARE, refuse, has(0, unix.CLONE_NEWNS)),
			when(unix.SYS_CLONE, refuse, has(0, unix.CLONE_NEWNS)),
			when(unix.SYS_CLONE3, absent), // Its flags are in memory, where a filter can't read them.
			// Other families, such as vsock, lead out of any network namespace.
			when(unix.SYS_SOCKET, unix.SECCOMP_RET_ERRNO|uint32(unix.EAFNOSUPPORT),
				isNot(0, unix.AF_UNIX), isNot(0, unix.AF_INET), isNot(0, unix.AF_INET6), isNot(0, unix.AF_NETLINK)),
		},
	)
}

func landlockRules(config Landlock) []rule {
	rules := slices.Concat(commonRules(), socketRules(config), processRules())
	if config.Commands {
		rules = append(rules, when(unix.SYS_IOCTL, ask, is(1, unix.TIOCGPTPEER)))
	}
	if !config.Signals {
		rules = append(rules, signalRules()...)
	}
	return rules
}

// socketRules leave only sockets that can't send without connect, and have the broker do that.
func socketRules(config Landlock) []rule {
	ofType := func(kind uint32) test { return test{argument: 1, mask: socketTypeMask, value: kind, equal: true} }
	rules := []rule{
		when(unix.SYS_SOCKET, allow, is(0, unix.AF_UNIX), ofType(unix.SOCK_STREAM)),
		when(unix.SYS_SOCKETPAIR, allow, is(0, unix.AF_UNIX), ofType(unix.SOCK_STREAM)),
		when(unix.SYS_SOCKETPAIR, allow, is(0, unix.AF_UNIX), ofType(unix.SOCK_SEQPACKET)),
	}
	if config.Commands {
		rules = append(rules,
			when(unix.SYS_SOCKET, allow, is(0, unix.AF_NETLINK), is(2, unix.NETLINK_ROUTE)), // Dev servers list the interfaces.
			when(unix.SYS_SOCKET, ask, isNot(0, unix.AF_NETLINK), ofType(unix.SOCK_STREAM), is(2, 0)),
			when(unix.SYS_SOCKET, ask, isNot(0, unix.AF_NETLINK), ofType(unix.SOCK_STREAM), is(2, unix.IPPROTO_TCP)),
		)
	}
	return append(rules,
		when(unix.SYS_SOCKET, refuse),
		when(unix.SYS_SOCKETPAIR, refuse),
		when(unix.SYS_CONNECT, ask),
		// It would share the port, and the callers, of a server of the user's.
		when(unix.SYS_SETSOCKOPT, unix.SECCOMP_RET_ERRNO|uint32(unix.ENOPROTOOPT), is(1, unix.SOL_SOCKET), is(2, unix.SO_REUSEPORT)),
		// TCP Fast Open connects as it sends.
		when(unix.SYS_SENDTO, refuse, has(3, unix.MSG_FASTOPEN)),
		when(unix.SYS_SENDMSG, refuse, has(2, unix.MSG_FASTOPEN)),
		when(unix.SYS_SENDMMSG, refuse, has(3, unix.MSG_FASTOPEN)),
	)
}

// socketTypeMask parts a socket's type from the flags that come with it.
const socketTypeMask = 0xf

// processRules keep the sandbox from the memory, limits and priorities of the user's other processes.
func processRules() []rule {
	const ioprioOfProcess = 1
	rules := always(refuse,
		unix.SYS_PTRACE, unix.SYS_PROCESS_VM_READV, unix.SYS_PROCESS_VM_WRITEV, unix.SYS_PIDFD_GETFD, unix.SYS_PERF_EVENT_OPEN,
		unix.SYS_SHMGET, unix.SYS_SHMAT, unix.SYS_SHMCTL, unix.SYS_SEMGET, unix.SYS_SEMOP, unix.SYS_SEMTIMEDOP, unix.SYS_SEMCTL,
		unix.SYS_MSGGET, unix.SYS_MSGSND, unix.SYS_MSGRCV, unix.SYS_MSGCTL, unix.SYS_MQ_OPEN, unix.SYS_MQ_UNLINK)
	for _, call := range []uint32{
		unix.SYS_PRLIMIT64, unix.SYS_SCHED_SETAFFINITY, unix.SYS_SCHED_SETATTR, unix.SYS_SCHED_SETPARAM, unix.SYS_SCHED_SETSCHEDULER,
	} {
		rules = append(rules, when(call, ask, isNot(0, 0)))
	}
	return append(rules,
		when(unix.SYS_SETPRIORITY, refuse, isNot(0, unix.PRIO_PROCESS)),
		when(unix.SYS_SETPRIORITY, ask, isNot(1, 0)),
		when(unix.SYS_IOPRIO_SET, refuse, isNot(0, ioprioOfProcess)),
		when(unix.SYS_IOPRIO_SET, ask, isNot(1, 0)),
	)
}

// signalRules stand in for the scope that Landlock has from ABI 6.
func signalRules() []rule {
	const fioSetOwn = 0x8901
	return []rule{
		when(unix.SYS_KILL, ask, isNot(0, 0)),
		when(unix.SYS_TKILL, ask),
		// Go preempts its own threads with SIGURG, often, and other programs ignore it.
		when(unix.SYS_TGKILL, ask, isNot(2, uint32(unix.SIGURG))),
		when(unix.SYS_RT_SIGQUEUEINFO, ask),
		when(unix.SYS_RT_TGSIGQUEUEINFO, ask),
		when(unix.SYS_PIDFD_SEND_SIGNAL, absent),
		// A file signals its owner when it is ready.
		when(unix.SYS_FCNTL, refuse, is(1, unix.F_SETOWN)),
		when(unix.SYS_FCNTL, refuse, is(1, unix.F_SETOWN_EX)),
		when(unix.SYS_IOCTL, refuse, is(1, fioSetOwn)),
		when(unix.SYS_IOCTL, refuse, is(1, unix.SIOCSPGRP)),
	}
}
