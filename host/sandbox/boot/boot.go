// Package boot is the small init in every sandbox, and what the host says to it.
//
// Init runs one command, reaps orphans and enforces limits. It ends all its
// descendants when the command exits or its line to the host closes, however the host died.
package boot

// The descriptors that init starts with.
const (
	// LineFD is its line to the host: a socket that carries a JSON message on each line.
	LineFD = 3 + iota
	// SocketsFD, if open, is the socket folder. The command inherits it.
	SocketsFD
	// RulesetFD is the Landlock ruleset, where the config has Landlock.
	RulesetFD
)

// A Config is the first message on the line.
type Config struct {
	Command []string
	// Env is laid over init's own, for the command.
	Env []string
	// Processes and MemoryMB limit the descendants together. Zero is no limit.
	Processes, MemoryMB int
	// Mounts, if set, has init keep the right to mount, for these and for later requests.
	// They improve on a sandbox that is safe without them, so one that fails is passed over.
	Mounts []Mount
	// Namespaces says that the sandbox has its own. Init then adds a seccomp filter, and counts the files in /dev as memory.
	Namespaces bool
	// Landlock, if set, has init stay outside the sandbox, and start the command under the ruleset.
	Landlock *Landlock
}

// Landlock is what init needs to know to hold what a ruleset can't.
type Landlock struct {
	// Signals says that the ruleset keeps signals in.
	Signals bool
	// Commands says that the sandbox runs them, and so may use loopback and terminals.
	Commands bool
	// Sockets are the real paths at or below which it may connect to Unix sockets.
	Sockets []string
}

// A Mount covers Target, in the sandbox's own terms.
type Mount struct {
	Target string
	// Source is bound there read-only, or Link is what a symbolic link there says, or
	// Layers is a folder with lower, upper and work for an overlay. With none, Target is pinned.
	Source, Link, Layers string
}

// PinDir is where folders are pinned: each is mounted there, and covered by the next. A folder that is a
// mount point anywhere in a namespace can't be renamed, while files still move in and out of it where it lies.
const PinDir = "/run/skep-pins"

// A Request is any later message. Init sends one [Answer] for each.
type Request struct {
	Mounts []Mount
	// Socket is an address family. The answer carries a TCP socket of the sandbox's network.
	Socket int
	// Routes, if set, are from now on the only loopback ports that a sandbox under
	// Landlock can connect to besides its own, each with the port that it leads to.
	Routes map[int]int
	// Survey asks for Busy and Ports.
	Survey bool
}

// An Answer is init's to a [Request].
type Answer struct {
	Error string
	Busy  bool
	Ports []int
}

// Init's own exit statuses. Otherwise it has the command's, or 128 plus its signal.
const (
	ExitProcesses = 121
	ExitMemory    = 122
	ExitFailed    = 127
)

// CantConfine begins what init says, after its name, when the kernel refuses to confine the command.
const CantConfine = "can't confine the command"
