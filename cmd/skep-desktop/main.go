// Command skep-desktop is Skep's window: the interface in a Wails web view, over a host in the same process.
package main

import (
	"context"
	"fmt"
	"os"
	"sync"

	"github.com/wailsapp/wails/v2"
	"github.com/wailsapp/wails/v2/pkg/options"
	"github.com/wailsapp/wails/v2/pkg/options/assetserver"
	"github.com/wailsapp/wails/v2/pkg/options/linux"

	"github.com/skep-agent/skep/frontend"
	"github.com/skep-agent/skep/host"
)

func main() {
	// The host opens while the web view starts, and not at all when Wails runs this program to list its bindings.
	open := sync.OnceValues(func() (*host.Host, error) { return host.Open(host.Options{Login: true}) })
	bridge := &Bridge{open: open, started: make(chan struct{})}

	err := wails.Run(&options.App{
		Title:     "Skep",
		Width:     1200,
		Height:    800,
		MinWidth:  720,
		MinHeight: 480,
		AssetServer: &assetserver.Options{
			Assets:     frontend.Assets(),
			Handler:    bridge.calls.cancellable(unaryCalls(open)),
			Middleware: withPolicy,
		},
		// A dropped link or file would replace the page.
		DragAndDrop: &options.DragAndDrop{DisableWebViewDrop: true},
		// Without the GPU, which is also Wails's default: some drivers leave WebKitGTK blank.
		Linux: &linux.Options{ProgramName: "skep", WebviewGpuPolicy: linux.WebviewGpuPolicyNever},
		Bind:  []any{bridge},
		OnStartup: func(ctx context.Context) {
			bridge.start(ctx)
			_, _ = open() // The page's first call reports a failure.
		},
		OnShutdown: func(context.Context) {
			bridge.replace(nil)
			if h, err := open(); err == nil {
				_ = h.Close()
			}
		},
	})
	if err != nil {
		fmt.Fprintln(os.Stderr, "skep-desktop:", err)
		os.Exit(1)
	}
}
