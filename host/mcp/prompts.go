package mcp

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/skep-agent/skep/host/agent"
	"github.com/skep-agent/skep/host/resources"
	"github.com/skep-agent/skep/sdk/pb"
)

// Hint shows a prompt's arguments.
func Hint(prompt *pb.McpPrompt) string {
	var words []string
	for _, argument := range prompt.GetArguments() {
		word := "[" + argument.GetName() + "]"
		if argument.GetRequired() {
			word = "<" + argument.GetName() + ">"
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

// Prompt returns the message that a server's prompt stands for. The kit may be nil.
func (k *Kit) Prompt(ctx context.Context, slash *pb.SlashCall) (string, error) {
	unknown := pb.BadRequestf("No MCP server here has the prompt /%.100s.", slash.GetName()).WithFix("`skep resources` lists those that there are.")
	if k == nil {
		return "", unknown
	}
	s, prompt, err := lookUp(ctx, k, slash.GetName(), agent.Call{}, (*pb.McpListing).GetPrompts)
	if err != nil {
		return "", err
	} else if prompt == nil {
		return "", unknown
	}
	values, ok := fill(prompt.GetArguments(), slash.GetArguments())
	if !ok {
		return "", pb.BadRequestf("The arguments don't fit the prompt.").WithFix("Write it as /%s.", strings.TrimSpace(slash.GetName()+" "+Hint(prompt)))
	}
	if err := k.startWriter(ctx, s, agent.Call{}); err != nil {
		return "", err
	}
	arguments, _ := json.Marshal(values) // Text always encodes.
	result, err := s.request(ctx, k.caller(s, agent.Call{}), pb.MCPPrompt, &pb.McpRequest{Name: prompt.GetName(), Arguments: string(arguments)})
	switch {
	case result.GetIsError():
		err = pb.BadRequestf("The MCP server %s refused the prompt: %.500s", s.Name, result.GetText())
	case len(result.GetImages()) > 0:
		result.Text += "\n[The prompt's images are left out.]"
	}
	return result.GetText(), err
}

// fill reads arguments as NAME=VALUE, or else in order. The last takes all that is left over.
func fill(arguments []*pb.McpArgument, typed string) (values map[string]string, ok bool) {
	values = map[string]string{}
	var rest []string
	for _, word := range resources.Split(typed) {
		name, value, named := strings.Cut(word, "=")
		if named && slices.ContainsFunc(arguments, func(a *pb.McpArgument) bool { return a.GetName() == name }) {
			values[name] = value
		} else {
			rest = append(rest, word)
		}
	}
	open := slices.DeleteFunc(slices.Clone(arguments), func(a *pb.McpArgument) bool { return values[a.GetName()] != "" })
	for i, argument := range open {
		switch {
		case i >= len(rest) && argument.GetRequired():
			return nil, false
		case i >= len(rest):
		case len(arguments) == 1 && len(rest) > 1:
			values[argument.GetName()] = typed // with its own lines and quotes
		case i == len(open)-1:
			values[argument.GetName()] = strings.Join(rest[i:], " ")
		default:
			values[argument.GetName()] = rest[i]
		}
	}
	return values, len(open) > 0 || rest == nil
}
