package guard

import "golang.org/x/sys/unix"

func totalMemoryMB() int {
	size, _ := unix.SysctlUint64("hw.memsize")
	return int(size >> 20)
}
