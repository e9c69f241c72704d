package boot

import (
	"math"
	"os"
	"slices"
)

// ownPorts returns the ports on which init's descendants listen, and nothing else does.
func ownPorts() []int {
	all := listeners()
	if len(all) == 0 {
		return nil
	}
	held := map[string]bool{}
	for _, pid := range descendants(math.MaxInt) {
		descriptors, _ := os.ReadDir(procFile(pid, "fd"))
		for _, descriptor := range descriptors {
			target, _ := os.Readlink(procFile(pid, "fd/"+descriptor.Name()))
			held[target] = true
		}
	}
	var ports []int
	for port, sockets := range all {
		if !slices.ContainsFunc(sockets, func(socket string) bool { return !held[socket] }) {
			ports = append(ports, port)
		}
	}
	slices.Sort(ports)
	return ports
}
