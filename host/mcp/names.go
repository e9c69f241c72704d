package mcp

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/skep-agent/skep/host/grant"
)

// Prefix starts the name of each server's tools and prompts.
const Prefix = "mcp__"

const (
	// maxName is the longest tool name that every vendor takes.
	maxName       = 64
	maxServerName = 28
)

// fit returns a name that vendors take. One that had to change ends with a hash of what it was,
// so no two become one, and none depends on which others there are.
func fit(name string, room int, keep bool) string {
	plain := strings.Map(func(r rune) rune {
		if r == '-' || r >= '0' && r <= '9' || r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' {
			return r
		}
		return '_'
	}, name)
	if keep && plain == name && len(name) <= room {
		return name
	}
	words := strings.Join(strings.FieldsFunc(plain, func(r rune) bool { return r == '_' }), "_")
	return strings.TrimLeft(fmt.Sprintf("%s_%.3x", strings.TrimRight(words[:min(len(words), room-7)], "_"), sha256.Sum256([]byte(name))), "_")
}

// prefix starts the names of this server's tools, and of no other's.
func (s *Server) prefix() string {
	return Prefix + fit(s.Name, maxServerName, !strings.Contains(s.Name+"_", "__")) + "__"
}

// NameOf returns the name under which the model knows one of the server's tools, and the user one of its prompts.
func (s *Server) NameOf(own string) string {
	prefix := s.prefix()
	return prefix + fit(own, maxName-len(prefix), true)
}

// command returns the words of a `skep mcp` command about the server.
func (s *Server) command(verb string) string { return "skep mcp " + verb + " " + grant.Quote(s.Name) }
