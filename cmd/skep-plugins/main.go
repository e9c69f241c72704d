// Command skep-plugins carries the bundled plugins. Each runs as a process of
// its own, named by the argument; being one file, they share their memory pages.
// A provider that links much of a vendor's SDK has its own, or it would slow the start of these.
package main

import (
	"fmt"
	"os"
	"runtime"

	"github.com/skep-agent/skep/plugins/files"
	"github.com/skep-agent/skep/plugins/hybrid"
	"github.com/skep-agent/skep/plugins/mask"
	"github.com/skep-agent/skep/plugins/openai"
	"github.com/skep-agent/skep/plugins/shell"
	"github.com/skep-agent/skep/plugins/summary"
	"github.com/skep-agent/skep/plugins/waggle"
	"github.com/skep-agent/skep/plugins/workspace"
	"github.com/skep-agent/skep/sdk"
)

var plugins = map[string]func() sdk.Plugin{
	"files":     files.New,
	"openai":    openai.New,
	"shell":     shell.New,
	"hybrid":    hybrid.New,
	"mask":      mask.New,
	"summary":   summary.New,
	"waggle":    waggle.New,
	"workspace": workspace.New,
}

func main() {
	if len(os.Args) != 2 || plugins[os.Args[1]] == nil {
		fmt.Fprintln(os.Stderr, "This is a set of plugins for Skep, which starts them itself.")
		os.Exit(2)
	}
	// They mostly wait, and a second thread that spins for work only takes a core from the host or a command.
	runtime.GOMAXPROCS(1)
	sdk.Serve(plugins[os.Args[1]]())
}
