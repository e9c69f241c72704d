package grant

import (
	"encoding/json"
	"regexp"
	"strings"

	"github.com/skep-agent/skep/sdk/pb"
)

var ownRights = regexp.MustCompile(`(?i)could not read username|permission denied \(publickey|host key verification failed|` +
	`ssh: could not resolve hostname|failed to sign the data|gpg\.ssh\.defaultKeyCommand|couldn't load public key|cannot run gpg|gh auth login|sudo: (the "no new privileges"|a password is required|a terminal is required|/etc/sudo)`)

// NeedsUser returns the command of a failed call that needs the user's own rights, such as a push or a signature.
func NeedsUser(call *pb.ToolCall, result *pb.ToolResult) string {
	command := Command(call)
	piped := strings.Contains(command, "|") && strings.Contains(command, "git ") // Its status is then that of tail or the like.
	if !result.GetIsError() && !piped || !ownRights.MatchString(ending(result)) {
		return ""
	}
	return command
}

// Command returns what a call asked a shell to run, if it did.
func Command(call *pb.ToolCall) string {
	var args map[string]any // A struct would also take the key in another case.
	_ = json.Unmarshal([]byte(call.GetArguments()), &args)
	command, _ := args["command"].(string)
	return command
}
