//go:build linux || darwin

// Command skep-init is the first process of every sandbox. See package boot.
package main

import "github.com/skep-agent/skep/host/sandbox/boot"

func main() { boot.Main() }
