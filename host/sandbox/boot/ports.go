package boot

import (
	"bufio"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
)

// ListeningPorts returns the TCP ports in use for listening in the caller's network. It is empty except on Linux.
func ListeningPorts() []int { return slices.Sorted(maps.Keys(listeners())) }

// listeners has the sockets that listen on each port, named as a descriptor's link names them.
func listeners() map[int][]string {
	sockets := map[int][]string{}
	for _, name := range []string{"/proc/self/net/tcp", "/proc/self/net/tcp6"} {
		table, err := os.Open(name)
		if err != nil {
			continue
		}
		rows := bufio.NewScanner(table)
		for rows.Scan(); rows.Scan(); {
			const address, state, inode, listening = 1, 3, 9, "0A"
			fields := strings.Fields(rows.Text())
			if len(fields) <= inode || fields[state] != listening {
				break // Listeners come first, and the rest can be long.
			}
			_, hex, _ := strings.Cut(fields[address], ":")
			port, _ := strconv.ParseUint(hex, 16, 16)
			sockets[int(port)] = append(sockets[int(port)], "socket:["+fields[inode]+"]")
		}
		_ = table.Close()
	}
	return sockets
}
