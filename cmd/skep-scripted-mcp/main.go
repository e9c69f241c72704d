// Command skep-scripted-mcp is the tests' MCP server, on stdio. With -http it prints
// its address instead, and ends when its stdin does. Other arguments are passed over.
package main

import (
	"flag"
	"fmt"
	"io"
	"net/http/httptest"
	"os"

	"github.com/mark3labs/mcp-go/server"

	"github.com/skep-agent/skep/sdk/scripted/mcpserver"
)

func main() {
	overHTTP := flag.Bool("http", false, "serve streamable HTTP on loopback")
	more := flag.Int("tools", 0, "how many tools to add")
	flag.Parse()
	s := mcpserver.New()
	for i := range *more {
		mcpserver.Named(s, fmt.Sprint("tool_", i))
	}
	if *overHTTP {
		fmt.Println(httptest.NewServer(server.NewStreamableHTTPServer(s)).URL + "/mcp")
		_, _ = io.Copy(io.Discard, os.Stdin)
	} else if err := server.ServeStdio(s); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
