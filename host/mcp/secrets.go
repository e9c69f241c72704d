package mcp

import (
	"cmp"
	"slices"
	"strings"

	"github.com/skep-agent/skep/host/guard"
	"github.com/skep-agent/skep/host/machine"
	"github.com/skep-agent/skep/host/mcp/config"
	"github.com/skep-agent/skep/sdk/pb"
)

// secrets returns those that the entry gives the server, as NAME=VALUE. The longest come first, since one may start another.
func (s *Server) secrets(filled config.Entry) (secrets []string) {
	for _, name := range s.Variables() {
		if value, _ := machine.Variable(name); config.SecretVariable(name, value) {
			secrets = append(secrets, name+"="+value)
		}
	}
	secrets = append(secrets, filled.Secrets()...)
	if basic := basicKey(filled.URL); basic != "" {
		secrets = append(secrets, "password="+basic)
	}
	slices.SortStableFunc(secrets, func(a, b string) int { return cmp.Compare(len(valueOf(b)), len(valueOf(a))) })
	return secrets
}

func valueOf(secret string) string {
	_, value, _ := strings.Cut(secret, "=")
	return value
}

// redact takes the entry's secrets, and the token of the moment, out of what the server has said.
func (l *link) redact(text string) string {
	if l.remote != nil {
		if token := l.remote.token.Load(); token != nil {
			text = guard.Redactor([]string{"token=" + token.AccessToken})(text)
		}
	}
	return l.withoutSecrets(text)
}

func (l *link) redactListing(listing *pb.McpListing) {
	listing.Instructions = l.redact(listing.GetInstructions())
	for _, tool := range listing.GetTools() {
		tool.Description, tool.Parameters = l.redact(tool.GetDescription()), l.redact(tool.GetParameters())
	}
	for _, prompt := range listing.GetPrompts() {
		prompt.Description = l.redact(prompt.GetDescription())
	}
}
