package boot

import (
	"math"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// watch enforces the limits by looking. Cgroups aren't there for most users, root
// is exempt from RLIMIT_NPROC, and RLIMIT_AS breaks runtimes that reserve address space.
func watch(config Config) {
	for range time.Tick(200 * time.Millisecond) {
		pids := descendants(config.Processes + 2)
		if config.Processes > 0 && len(pids) > config.Processes+1 {
			exit(ExitProcesses)
		}
		// The exact figure is slow to get, and never more than the quick one.
		limit := config.MemoryMB << 10
		if limit > 0 && len(pids) > 1 && memory(pids, "status", "RssAnon:", "RssShmem:") > limit &&
			memory(pids, "smaps_rollup", "Pss_Anon:", "Pss_Shmem:") > limit {
			exit(ExitMemory)
		}
	}
}

// memory sums fields of each process's file, in KiB.
func memory(pids []int, file string, fields ...string) (total int) {
	for _, pid := range pids {
		text, _ := os.ReadFile(procFile(pid, file)) // It may have ended.
		for _, field := range fields {
			_, rest, _ := strings.Cut(string(text), field)
			number, _, _ := strings.Cut(rest, "kB")
			size, _ := strconv.Atoi(strings.TrimSpace(number))
			total += size
		}
	}
	return total
}

// descendants returns init's, stopping once it has about as many as most.
func descendants(most int) []int {
	pids := []int{os.Getpid()}
	for i := 0; i < len(pids) && len(pids) <= most; i++ {
		threads, _ := os.ReadDir(procFile(pids[i], "task"))
		for _, thread := range threads {
			children, _ := os.ReadFile(procFile(pids[i], "task/"+thread.Name()+"/children"))
			for field := range strings.FieldsSeq(string(children)) {
				child, _ := strconv.Atoi(field)
				pids = append(pids, child)
			}
		}
	}
	return pids[1:]
}

func procFile(pid int, name string) string { return "/proc/" + strconv.Itoa(pid) + "/" + name }

var exiting sync.Mutex

// exit ends every descendant, and then init. For process 1 the kernel does that.
func exit(status int) {
	exiting.Lock() // The first cause is the one reported.
	for os.Getpid() != 1 {
		pids := descendants(math.MaxInt)
		if len(pids) == 0 {
			break
		}
		for _, pid := range pids {
			_ = unix.Kill(pid, unix.SIGKILL)
		}
		for pid := 1; pid > 0; {
			pid, _ = unix.Wait4(-1, nil, unix.WNOHANG, nil)
		}
		time.Sleep(time.Millisecond)
	}
	os.Exit(status)
}
