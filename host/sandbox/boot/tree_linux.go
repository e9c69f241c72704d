package boot

import (
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// descendants returns init's, stopping once it has more than most.
func descendants(most int) []int {
	pids := []int{os.Getpid()}
	for i := 0; i < len(pids) && len(pids)-1 <= most; i++ {
		threads, _ := os.ReadDir(procFile(pids[i], "task"))
		for _, thread := range threads {
			for field := range strings.FieldsSeq(procText(pids[i], "task/"+thread.Name()+"/children")) {
				child, _ := strconv.Atoi(field)
				pids = append(pids, child)
			}
		}
	}
	return pids[1:]
}

// isDescendant reports whether a process or thread is one of init's.
func isDescendant(pid int) bool {
	for pid > 1 {
		if pid = number(procText(pid, "status"), "PPid", 10); pid == os.Getpid() {
			return true
		}
	}
	return false
}

func overMemory(config Config, pids []int) bool {
	var dev unix.Statfs_t
	if config.Namespaces {
		_ = unix.Statfs("/dev", &dev)
	}
	files := int(dev.Blocks-dev.Bfree) * int(dev.Bsize) >> 10
	over := func(file, privateField, sharedField string) bool {
		var private, shared int
		for _, pid := range pids {
			text := procText(pid, file)
			private, shared = private+number(text, privateField, 10), shared+number(text, sharedField, 10)
		}
		// A file in /dev/shm that is mapped shows up in both.
		return private+max(shared, files) > config.MemoryMB<<10
	}
	// The exact figure is slow to get, and never more than the quick one.
	return over("status", "RssAnon", "RssShmem") && over("smaps_rollup", "Pss_Anon", "Pss_Shmem")
}

func procFile(pid int, name string) string { return "/proc/" + strconv.Itoa(pid) + "/" + name }

// procText is empty if the process has ended.
func procText(pid int, name string) string {
	text, _ := os.ReadFile(procFile(pid, name))
	return string(text)
}

// field returns the first word of a field in such a text, on any line but its first.
func field(text, name string) string {
	_, rest, _ := strings.Cut(text, "\n"+name+":")
	for word := range strings.FieldsSeq(rest) {
		return word
	}
	return ""
}

// number is zero if the field is missing.
func number(text, name string, base int) int {
	n, _ := strconv.ParseInt(field(text, name), base, 0)
	return int(n)
}
