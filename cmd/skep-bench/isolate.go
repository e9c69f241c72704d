//go:build linux

package main

import (
	"os"
	"os/exec"
	"syscall"
)

const isolated = "SKEP_BENCH_ISOLATED"

// isolate starts this program again in a network namespace that has only loopback, and returns in that copy.
// Peers look for updates and send telemetry when they can.
func isolate() error {
	if os.Getenv(isolated) != "" {
		return nil
	}
	bwrap, err := exec.LookPath("bwrap")
	if err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	args := []string{bwrap, "--unshare-net", "--dev-bind", "/", "/", "--setenv", isolated, "1", "--die-with-parent", "--", self}
	return syscall.Exec(bwrap, append(args, os.Args[1:]...), os.Environ())
}
