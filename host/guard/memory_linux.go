package guard

import "golang.org/x/sys/unix"

func totalMemoryMB() int {
	var info unix.Sysinfo_t
	_ = unix.Sysinfo(&info)
	return int(info.Totalram * uint64(info.Unit) >> 20)
}
