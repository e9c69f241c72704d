// Command skep-mcp is the plugin that speaks to an MCP server.
package main

import (
	"runtime"

	"github.com/skep-agent/skep/plugins/mcp"
	"github.com/skep-agent/skep/sdk"
)

func main() {
	runtime.GOMAXPROCS(1) // as in skep-plugins
	sdk.Serve(mcp.New())
}
