//go:build linux || darwin

package sandbox

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/skep-agent/skep/host/policy"
)

func TestSeatbeltProfile(t *testing.T) {
	const odd = `/web/a")) (allow default) ;%s\`
	f := newProfile(policy.Permissions{Ports: []int{5432}, Files: []policy.Files{
		{What: policy.WhatPrivate, Access: policy.Hidden, Paths: []string{"/web/api/.env", odd}},
		{What: policy.WhatProtected, Access: policy.Read, Paths: []string{"/web/.git/hooks"}},
		{Access: policy.Write, Paths: []string{"/web", "/sockets"}},
		{Access: policy.Read, Paths: []string{"/usr"}},
		{Access: policy.Socket, Paths: []string{"/agent"}},
	}}, "/sockets")

	args := f.arguments()
	if strings.Contains(args[1], "/web") || !slices.Contains(args, fmt.Sprintf("P%d=%s", slices.Index(f.paths, odd), odd)) {
		t.Errorf("Paths should be parameters and nothing else: %q", args)
	}
	text := args[1]
	if strings.Count(text, "(") != strings.Count(text, ")") || strings.Contains(text, "%!") {
		t.Errorf("The profile is malformed:\n%s", text)
	}
	for i, path := range f.paths {
		text = strings.ReplaceAll(text, fmt.Sprintf(`(param "P%d")`, i), path)
	}
	rest := text
	for _, rule := range []string{
		"(deny default)",
		"(allow network-outbound (remote unix-socket (subpath /agent)))",
		"(allow " + reading + " (subpath /usr))",
		"(deny " + writing + " (subpath /usr))",
		"(allow " + writing + " (subpath /web))",
		"(deny " + writing + " (subpath /web/.git/hooks))",
		"(deny " + reading + " (subpath /web/api/.env))",
		"(deny file-write-unlink (literal /web/.git))",
		"(deny file-write-unlink (literal /web/api))",
		`(allow network-outbound (remote tcp "localhost:5432"))`,
	} {
		var found bool
		if _, rest, found = strings.Cut(rest, rule); !found {
			t.Fatalf("%s is missing or out of order:\n%s", rule, text)
		}
	}
	for _, rule := range []string{"pseudo-tty", "mach-lookup", reading + " (subpath /web/.git/hooks)"} {
		if strings.Contains(text, rule) {
			t.Errorf("It shouldn't have %s:\n%s", rule, text)
		}
	}
}
