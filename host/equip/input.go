package equip

import (
	"context"
	"encoding/json"
	"strconv"
	"strings"

	"github.com/skep-agent/skep/host/memory"
	"github.com/skep-agent/skep/host/session"
	"github.com/skep-agent/skep/sdk/pb"
)

// Input works out what the user means by what they typed. Literal text joins it unread.
// Commands and mentions become calls of the tools, so the sandbox's rules hold for them too.
func (e *Equipment) Input(ctx context.Context, project, typed, literal string, attached []*pb.Image) (session.Input, error) {
	in := session.Input{Typed: join(typed, literal)}
	// An image in Markdown starts with "!" too.
	if command, ok := strings.CutPrefix(typed, "!"); ok && !strings.HasPrefix(command, "[") {
		command, private := strings.CutPrefix(command, "!")
		if command = strings.TrimSpace(command); command == "" || literal != "" || attached != nil {
			return in, pb.BadRequestf(`"!" runs a command, and takes nothing else.`).WithFix(`Write it as "!git status", or start a message with a space.`)
		}
		in.Nodes = []*pb.Node{userCall("bash", map[string]any{"command": command}, private)}
		return in, nil
	}
	if words := strings.Fields(typed); len(words) > 0 && strings.HasPrefix(typed, "/") && commands[words[0]] != nil {
		if attached != nil {
			return in, pb.BadRequestf("%s takes no image.", words[0])
		}
		err := commands[words[0]](&in, strings.TrimSpace(strings.TrimPrefix(in.Typed, words[0])))
		return in, err
	}

	message := &pb.Message{Role: pb.Role_ROLE_USER, LiteralSize: uint32(len(literal))}
	in.Nodes = []*pb.Node{{Kind: &pb.Node_Message{Message: message}, Urls: urlsIn(typed)}}
	text := typed
	if strings.HasPrefix(typed, "/") || strings.Contains(typed, "@") {
		resources := e.Resources(project)
		var err error
		// A template or a skill keeps its name.
		text, err = resources.Expand(typed)
		if call := e.slash(project, in.Typed); call != nil && text == typed {
			if attached != nil {
				return in, pb.BadRequestf("/%s takes no image.", call.GetName())
			}
			in.Nodes = []*pb.Node{{Kind: &pb.Node_Slash{Slash: call}, Urls: urlsIn(typed)}}
		} else if err != nil {
			return in, err
		} else if text != typed {
			message.Typed = in.Typed
		}
		// A template is the project's text, so only the user's own words can name a file.
		for _, mention := range resources.Mentions(typed) {
			tool, args := "read", map[string]any{"path": mention.Path}
			if mention.Folder {
				tool = "ls"
			} else if mention.Offset > 0 {
				args["offset"], args["limit"] = mention.Offset, mention.Limit
			}
			in.Nodes = append(in.Nodes, userCall(tool, args, false))
		}
		if in.Nodes[0].GetSlash() != nil {
			return in, nil
		}
	}
	if text = join(text, literal); strings.TrimSpace(text) != "" {
		message.Parts = append(message.Parts, pb.TextPart(text))
	}
	if len(attached) > maxImages {
		return in, pb.BadRequestf("The message has %d images, and may have %d.", len(attached), maxImages)
	}
	for i, raw := range attached {
		image, err := e.storeImage(ctx, raw)
		if err != nil {
			return in, pb.BadRequestf("Can't attach image %d: %v.", i+1, err)
		}
		message.Parts = append(message.Parts, pb.ImagePart(image))
	}
	if message.Parts == nil {
		return in, pb.BadRequestf("The message is empty.")
	}
	return in, nil
}

func join(typed, literal string) string {
	if typed == "" || literal == "" {
		return typed + literal
	}
	return typed + "\n\n" + literal
}

func userCall(tool string, args map[string]any, private bool) *pb.Node {
	arguments, _ := json.Marshal(args) // They are text and numbers.
	call := &pb.ToolCall{Id: memory.NewCallID(), Name: tool, Arguments: string(arguments)}
	return &pb.Node{Kind: &pb.Node_UserCall{UserCall: &pb.UserCall{Call: call, Private: private}}}
}

// commands are Skep's own. They come before a template of the same name.
var commands = map[string]func(in *session.Input, rest string) error{
	"/compact": func(in *session.Input, focus string) error {
		if len(focus) > session.MaxRule {
			return pb.BadRequestf("A focus may have %d bytes.", session.MaxRule)
		}
		typed := in.Typed
		*in = session.Compacting(focus)
		in.Typed = typed
		return nil
	},
	"/retry": func(in *session.Input, rest string) error {
		if rest != "" {
			return pb.BadRequestf("/retry takes nothing after it.").WithFix("Send that as a message instead.")
		}
		in.Nodes, in.Again = []*pb.Node{{Kind: &pb.Node_Notice{Notice: "Trying again."}}}, true
		return nil
	},
	"/pin": func(in *session.Input, rule string) error {
		if rule == "" || len(rule) > session.MaxRule {
			return pb.BadRequestf("/pin takes a rule of at most %d bytes.", session.MaxRule).WithFix(`Write it as "/pin Never change the schema". A longer one belongs in AGENTS.md.`)
		}
		in.Nodes = []*pb.Node{{Kind: &pb.Node_Pin{Pin: rule}}}
		return nil
	},
	"/unpin": func(in *session.Input, number string) error {
		node, err := strconv.ParseUint(strings.TrimPrefix(number, "#"), 10, 32)
		if err != nil || node == 0 {
			return pb.BadRequestf("/unpin takes a pin's number.").WithFix("`skep session context` lists them.")
		}
		in.Nodes = []*pb.Node{{Kind: &pb.Node_Unpin{Unpin: uint32(node)}}}
		return nil
	},
}
