// Command skep-bare is the least that a Wails window can be: a field and a button, with no script.
// The window's benchmark times Skep's launch against it.
package main

import (
	"embed"

	"github.com/wailsapp/wails/v2"
	"github.com/wailsapp/wails/v2/pkg/options"
	"github.com/wailsapp/wails/v2/pkg/options/assetserver"
)

//go:embed index.html
var page embed.FS

func main() {
	err := wails.Run(&options.App{Title: "Skep", Width: 1200, Height: 800, AssetServer: &assetserver.Options{Assets: page}})
	if err != nil {
		panic(err)
	}
}
