package equip

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"google.golang.org/protobuf/proto"

	"github.com/skep-agent/skep/host/agent"
	"github.com/skep-agent/skep/host/guard"
	"github.com/skep-agent/skep/host/hook"
	"github.com/skep-agent/skep/host/images"
	"github.com/skep-agent/skep/host/plugin"
	"github.com/skep-agent/skep/host/resources"
	"github.com/skep-agent/skep/host/session"
	"github.com/skep-agent/skep/host/settings"
	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/pb"
)

// A toolbox is one run's tools.
type toolbox struct {
	*Equipment
	guarded   *guard.Session
	run       session.Run
	resources *resources.Resources
	settings  *settings.Settings
	model     *model
	scribe    *scribe
	hooked    []*hook.Plugin

	mu       sync.Mutex
	releases []func()
}

// open returns every tool, those of MCP servers last. A plugin with no hooks, whose tools are all off, starts only if the user calls on it.
// So does one that is installed, or that doesn't work in the project, until the model first calls it.
func (b *toolbox) open(plugins []*plugin.Plugin, isOn func(tool string) bool, served []*agent.Tool) (tools []*agent.Tool) {
	for _, p := range plugins {
		use := sync.OnceValue(func() guard.Tools {
			call, release := b.guarded.Use(p)
			b.mu.Lock()
			defer b.mu.Unlock()
			b.releases = append(b.releases, release)
			return call
		})
		if b.enlist(p, use); p.Hooks != nil || p.Bundled && p.Permissions.Project != "" && slices.ContainsFunc(p.Tools, func(tool sdk.ToolSpec) bool { return isOn(tool.Name) }) {
			use()
		}
		for _, tool := range p.Tools {
			tools = append(tools, &agent.Tool{
				Spec: tool.Spec(), Plugin: p.Name, ReadOnly: tool.ReadOnly, Off: !isOn(tool.Name),
				Run: func(ctx context.Context, call agent.Call) (*pb.ToolResult, error) {
					return b.call(ctx, use(), p, tool, call)
				},
			})
		}
	}
	tools = append(tools, served...)
	b.record(tools, Workspace(plugins))
	return tools
}

func (b *toolbox) call(ctx context.Context, tools guard.Tools, p *plugin.Plugin, tool sdk.ToolSpec, call agent.Call) (*pb.ToolResult, error) {
	guarded := guard.Call{Call: call, ReadOnly: tool.ReadOnly, Answer: caller{toolbox: b, plugin: p.Name, usual: p.Settings, call: call.GetId()}.answer}
	if p.Permissions.State && !tool.NoState {
		guarded.State = b.run.State(p.Name)
	}
	if p.Permissions.GrantedHosts {
		guarded.URLs = b.run.URLs()
	}
	result, err := tools(ctx, guarded)
	if err != nil {
		return nil, err
	}
	if err := hook.CheckState(p.Manifest, guarded.State, result.GetState()); err != nil {
		result.Text, result.State, result.IsError = strings.TrimSpace(result.GetText()+"\n\n"+err.Error()), nil, true
	}
	if !p.Bundled && proto.Size(&pb.ToolResult{Diff: result.GetDiff(), ChangedPaths: result.GetChangedPaths()}) > maxShown {
		result.Diff, result.ChangedPaths = "", nil
	}
	b.finish(ctx, call.ToolCall, result)
	return result, nil
}

// maxShown bounds what a stranger's result has for the user, as the host bounds its text.
const maxShown = 1 << 20

func (b *toolbox) close() {
	for _, release := range b.releases {
		release()
	}
}

// maxImages is how many one message or result may have.
const maxImages = 20

// finish stores a result's images, and adds the instructions of the folders that its call entered.
func (b *toolbox) finish(ctx context.Context, call *pb.ToolCall, result *pb.ToolResult) {
	raw := result.GetImages()
	result.Images, result.Instructions, result.Checkpoint = nil, nil, nil
	for _, image := range raw[:min(len(raw), maxImages)] {
		if stored, err := b.storeImage(ctx, image); err != nil {
			result.Text += fmt.Sprintf("\n[An image can't be shown: %v.]", err)
		} else {
			result.Images = append(result.Images, stored)
		}
	}
	if len(raw) > maxImages {
		result.Text += fmt.Sprintf("\n[Only the first %d of %d images are shown.]", maxImages, len(raw))
	}
	var args struct{ Path string }
	if json.Unmarshal([]byte(call.GetArguments()), &args) == nil && args.Path != "" {
		result.Instructions = b.resources.Nested(args.Path)
	}
}

// storeImage returns what a node should have in place of the image's data.
func (e *Equipment) storeImage(ctx context.Context, raw *pb.Image) (*pb.Image, error) {
	image, err := images.Fit(raw.GetData())
	if err != nil {
		return nil, err
	}
	data := image.GetData()
	image.Data = nil
	return image, e.Store.PutBlob(ctx, image.GetHash(), data)
}
