package session

import (
	"context"

	"github.com/skep-agent/skep/host/agent"
	"github.com/skep-agent/skep/host/hook"
	"github.com/skep-agent/skep/host/memory"
	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/pb"
)

// Equipment is where sessions get their models, tools and strategies.
type Equipment interface {
	Kit(context.Context, Order) (*Kit, error)
	// Memory is for work between runs.
	Memory(context.Context, *pb.Session) (*Memory, error)
	// Listens reports whether a kit would have a hook on the event. It starts no process.
	Listens(*pb.Session, sdk.Event) bool
}

// An Order is what a run asks of the [Equipment].
type Order struct {
	Session *pb.Session
	Choices
	// Quiet says that the run may never need its model.
	Quiet bool
	Run   Run
}

// Choices are how the user wants a run set up. The settings decide what they leave unset.
type Choices struct {
	// These four, if unset, stay as in the session's last run.
	Model    string
	Mode     pb.Mode
	Thinking pb.ThinkingLevel
	Tools    []string

	Limits agent.Limits
}

// A Run is what a kit's model and tools can ask of the run that uses them.
type Run interface {
	hook.Run
	// Ask puts a question to the user, and waits for their choice and the values of its fields.
	Ask(context.Context, *pb.Question) (pb.Choice, map[string]string)
	Emit(*pb.Event)
	// Relay shows the user a plugin's words, as the plugin's.
	Relay(*pb.PluginNotice)
	// Spend adds to the session's cost.
	Spend(*pb.Usage)
	// Turn is only for a slash command or a hook on the run's end.
	Turn(context.Context, *pb.Turn) (reply string, err error)
	// URLs returns those that the user has typed on this branch.
	URLs() []string
	// Head returns the run's latest node, once that is committed.
	Head() (uint32, error)
}

// A Kit is what one run works with.
type Kit struct {
	// Start says how the run is set up, for the log.
	Start  *pb.RunStart
	Model  Model
	Memory *Memory
	Tools  []*agent.Tool
	Hooks  hook.Set
	System string
	// Notices are about the prompt, so the user gets them when that is new.
	Notices []string
	// Warnings are for the user to get as the run starts.
	Warnings []string
	Backoff  agent.Backoff
	Limits   agent.Limits
	// Occupy is called whenever the model is about to be put to work, and Release when the run ends.
	Occupy, Release func()
}

// A Model writes a reply. It hands the deltas to add as they come, and ends with add's error if it has one.
type Model func(ctx context.Context, request *memory.Request, add func(*pb.Delta) error) (*pb.Finish, error)

// Memory is how a session is kept within its model's window. Its functions outlast a run's kit.
type Memory struct {
	Model  *pb.Model
	Budget memory.Budget
	// Strategy is the project's choice among Strategies, and Scribe the model that they ask.
	Strategy, Scribe string
	Strategies       []string
	Propose          func(ctx context.Context, strategy string, task *pb.Task, meter Meter) (*pb.Proposal, error)
	// Title names a session by its first message. It is nil if the session needs none.
	Title func(ctx context.Context, message string, meter Meter) (string, error)
	// Waits reports whether the scribe's work in the background waits for the run to end.
	Waits func() bool
}

// A Meter governs the questions that are put to the scribe.
type Meter struct {
	// Background questions give way to runs on a server with one slot. Dry ones are only priced.
	Background, Dry bool
	// Asking, if set, is called before each, and Spent after.
	Asking func()
	Spent  func(*pb.Usage)
}
