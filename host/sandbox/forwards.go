//go:build linux || darwin

package sandbox

import (
	"net"
	"slices"
)

// proxyPort is one that no well-known server uses, and below those that the kernel hands out.
const proxyPort = 24537

// forwards are the listeners at which the ports that a process connects to meet its [Network].
type forwards struct {
	network Network // nil if the process has none
	listen  func(port int) []net.Listener
	open    map[int][]net.Listener
}

func newForwards(spec Spec, listen func(port int) []net.Listener) forwards {
	if !spec.Permissions.AnyProgram {
		return forwards{}
	}
	return forwards{spec.Network, listen, map[int][]net.Listener{}}
}

// set has exactly the proxy and these ports lead out.
func (f forwards) set(ports []int) {
	if f.network == nil {
		return
	}
	ports = append([]int{proxyPort}, ports...)
	for port, listeners := range f.open {
		if !slices.Contains(ports, port) {
			for _, listener := range listeners {
				_ = listener.Close()
			}
			delete(f.open, port)
		}
	}
	for _, port := range ports {
		if f.open[port] != nil {
			continue
		}
		f.open[port] = f.listen(port)
		for _, listener := range f.open[port] {
			if port == proxyPort {
				go f.network.ServeProxy(listener)
			} else {
				go f.network.ServePort(port, listener)
			}
		}
	}
}

// routes returns the port that is listened on for each that is forwarded.
func (f forwards) routes() map[int]int {
	routes := map[int]int{}
	for port, listeners := range f.open {
		for _, listener := range listeners {
			routes[port] = listener.Addr().(*net.TCPAddr).Port
		}
	}
	return routes
}

// listenOutside stands in for any port with a free one of the host's loopback.
func (p *process) listenOutside(int) []net.Listener {
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		return nil
	}
	p.own(listener)
	return []net.Listener{listener}
}
