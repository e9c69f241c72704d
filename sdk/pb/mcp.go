package pb

// The names by which the host calls the mcp plugin.
const (
	// MCPConnect does nothing if the plugin is connected. MCPList then fetches the listing again.
	MCPConnect   = "connect"
	MCPList      = "list"
	MCPCall      = "call"
	MCPResources = "resources"
	MCPRead      = "read"
	MCPPrompt    = "prompt"
)

// MCPFailure is the key of a result's state that has an [Error] in JSON, if the server gave no answer.
const MCPFailure = "failure"

// What the mcp plugin asks of its gateway, besides its server's own URL.
const (
	// MCPHost is a name that no server can have.
	MCPHost = "skep.invalid"
	// MCPLinkPath gives an [McpLink], and MCPListingPath takes an [McpListing].
	MCPLinkPath    = "/link"
	MCPListingPath = "/listing"
	// MCPStdioPath starts the server, and upgrades the connection to its stdin and stdout.
	MCPStdioPath = "/stdio"
)
