package boot

import (
	"fmt"
	"math"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A rule decides a system call if all its tests hold. The first that does wins, and with none the call is allowed.
type rule struct {
	call   uint32
	action uint32
	tests  []test
}

// A test compares some of the low 32 bits of an argument, which are all that the kernel reads of an int.
type test struct {
	argument    uint32
	mask, value uint32
	equal       bool
}

func is(argument, value uint32) test    { return test{argument, math.MaxUint32, value, true} }
func isNot(argument, value uint32) test { return test{argument, math.MaxUint32, value, false} }
func has(argument, flag uint32) test    { return test{argument, flag, 0, false} }

func when(call, action uint32, tests ...test) rule { return rule{call, action, tests} }

func always(action uint32, calls ...uint32) (rules []rule) {
	for _, call := range calls {
		rules = append(rules, when(call, action))
	}
	return rules
}

// The actions. Programs take absent for an old kernel, and do without.
const (
	allow  = unix.SECCOMP_RET_ALLOW
	ask    = unix.SECCOMP_RET_USER_NOTIF
	refuse = unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)
	absent = unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)
)

var architectures = map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}

// install puts the rules on this thread and its children to come. It returns the listener, if flags ask for one.
func install(rules []rule, flags uintptr) (int, error) {
	architecture, ok := architectures[runtime.GOARCH]
	if !ok {
		return -1, fmt.Errorf("%s: there is no seccomp filter for %s", CantConfine, runtime.GOARCH)
	}
	code := compile(architecture, rules)
	program := unix.SockFprog{Len: uint16(len(code)), Filter: &code[0]}
	listener, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return -1, fmt.Errorf("%s: seccomp: %w", CantConfine, errno)
	}
	return int(listener), nil
}

func compile(architecture uint32, rules []rule) []unix.SockFilter {
	const (
		load    = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS
		and     = unix.BPF_ALU | unix.BPF_AND
		ifEqual = unix.BPF_JMP | unix.BPF_JEQ
		ifAbove = unix.BPF_JMP | unix.BPF_JGE

		callAt, architectureAt, argumentsAt = 0, 4, 16 // in struct seccomp_data
		firstX32Call                        = 1 << 30
	)
	// Another ABI numbers its calls differently, and would slip past every rule.
	code := []unix.SockFilter{
		{Code: load, K: architectureAt},
		{Code: ifEqual, K: architecture, Jt: 1},
		{Code: unix.BPF_RET, K: unix.SECCOMP_RET_KILL_PROCESS},
		{Code: load, K: callAt},
		{Code: ifAbove, K: firstX32Call, Jf: 1},
		{Code: unix.BPF_RET, K: absent},
	}
	for _, r := range rules {
		toNextRule := uint8(3*len(r.tests) + 1)
		code = append(code, unix.SockFilter{Code: load, K: callAt}, unix.SockFilter{Code: ifEqual, K: r.call, Jf: toNextRule})
		for _, t := range r.tests {
			toNextRule -= 3
			jump := unix.SockFilter{Code: ifEqual, K: t.value, Jf: toNextRule}
			if !t.equal {
				jump.Jt, jump.Jf = jump.Jf, jump.Jt
			}
			code = append(code, unix.SockFilter{Code: load, K: argumentsAt + 8*t.argument}, unix.SockFilter{Code: and, K: t.mask}, jump)
		}
		code = append(code, unix.SockFilter{Code: unix.BPF_RET, K: r.action})
	}
	return append(code, unix.SockFilter{Code: unix.BPF_RET, K: allow})
}
