//go:build linux

package main

import (
	"errors"
	"io/fs"
	"syscall"

	"github.com/prometheus/procfs"
)

// memoryBelow sums the proportional set size, in bytes, of every descendant of a process.
func memoryBelow(pid int) (uint64, error) {
	all, err := procfs.AllProcs()
	if err != nil {
		return 0, err
	}
	children := map[int][]procfs.Proc{}
	for _, p := range all {
		if stat, err := p.Stat(); err == nil {
			children[stat.PPID] = append(children[stat.PPID], p)
		}
	}
	var total uint64
	for queue := children[pid]; len(queue) > 0; queue = append(queue[1:], children[queue[0].PID]...) {
		usage, err := queue[0].ProcSMapsRollup()
		if ended := errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ESRCH); err != nil && !ended {
			return 0, err
		}
		total += usage.Pss
	}
	return total, nil
}
