package policy

// A Machine is what policy needs to know of this computer. Its paths all exist, but for caches.
type Machine struct {
	Home string
	// Libraries are what a program needs to be loaded.
	Libraries []string
	// System and Toolchains are what commands need.
	System, Toolchains []string
	// Credentials are files and folders within those, which stay hidden.
	Credentials []string
	Caches      []Cache
	// HomeFiles are the user's tool settings less their secrets, by path below the home folder.
	HomeFiles map[string]string
	// Env is the environment of commands.
	Env []string
	// Programs has the path of each program that the plugin asks for.
	Programs map[string]string
	// Interpreter is the real path of the one that runs the plugin, if one does.
	Interpreter string
	// Private are folders that no plugin sees, wherever they lie: Skep's own.
	Private []string
}

// A Cache is a folder that commands can fill, and that one project keeps between sessions.
type Cache struct {
	// Path is where its tool looks for it outside the sandbox too.
	Path string
	// Shared has what the user's own holds show through. Nothing is ever written there.
	Shared bool
	// Env, if set, is the variable that tells the tool of another place, for a runner that has no mounts.
	Env string
}

// A Project is a folder that the user has opened, as it is now.
type Project struct {
	Root string
	// Worktree is the top of the git checkout, if Root lies below that. Git has to read it.
	Worktree string
	// Repository are the git folders outside Root that a commit writes to.
	Repository []string
	// Protected are what git or Skep would run outside the sandbox, or what names that.
	Protected []string
	// Private are the files that no tool reads until they are granted.
	Private []string
	// Configs are those of Protected that git has to write to, for such things as tracking.
	Configs []string
	// Hooks are the user's own folders of hooks, outside the checkout.
	Hooks []string
	// HomeFiles are the user's git settings here, less their secrets, by path below the home folder.
	HomeFiles map[string]string
}
