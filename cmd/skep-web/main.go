// Command skep-web is the plugin that fetches pages. It is apart so that its HTML parser and charsets slow no other.
package main

import (
	"github.com/skep-agent/skep/plugins/web"
	"github.com/skep-agent/skep/sdk"
)

func main() { sdk.Serve(web.New(sdk.HTTP())) }
