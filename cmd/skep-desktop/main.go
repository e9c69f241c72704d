// Command skep-desktop is Skep's window: the interface in a Wails web view, over a host in the same process.
package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/wailsapp/wails/v2"
	"github.com/wailsapp/wails/v2/pkg/options"
	"github.com/wailsapp/wails/v2/pkg/options/assetserver"
	"github.com/wailsapp/wails/v2/pkg/options/linux"
	"github.com/wailsapp/wails/v2/pkg/runtime"

	"github.com/skep-agent/skep/frontend"
	"github.com/skep-agent/skep/host"
	"github.com/skep-agent/skep/host/settings"
)

//go:embed icon.png
var icon []byte

func main() {
	// Without its folders the window still opens, to say why.
	var only *seat
	last := lastPlace("")
	if folders, err := settings.MakeFolders(); err == nil && !hotReload {
		if only, err = takeSeat(folders.Data); errors.Is(err, errSeatTaken) {
			fmt.Println("Skep's window is already open.")
			return
		}
		last = lastPlace(filepath.Join(folders.Data, "window.json"))
	}

	open := sync.OnceValues(func() (*host.Host, error) { return host.Open(host.Options{Login: true}) })
	if !listsBindings {
		// It opens while GTK starts. The page's first call reports a failure.
		go func() { _, _ = open() }()
	}
	bridge := &Bridge{open: open, started: make(chan struct{})}

	err := wails.Run(&options.App{
		Title:     "Skep",
		Width:     last.Width,
		Height:    last.Height,
		MinWidth:  minWidth,
		MinHeight: minHeight,
		AssetServer: &assetserver.Options{
			Assets:     frontend.Assets(),
			Handler:    bridge.calls.cancellable(unaryCalls(open)),
			Middleware: assetserver.ChainMiddleware(withPrivatePipes, withPolicy),
		},
		// Wails shows it only in fields and on selected text.
		EnableDefaultContextMenu: true,
		// A link or a file that is dropped on the web view would replace the page.
		DragAndDrop: &options.DragAndDrop{DisableWebViewDrop: true, EnableFileDrop: true},
		// Without the GPU, which is also Wails's default: some drivers leave WebKitGTK blank.
		Linux: &linux.Options{ProgramName: "skep", Icon: icon, WebviewGpuPolicy: linux.WebviewGpuPolicyNever},
		Bind:  []any{bridge},
		OnStartup: func(ctx context.Context) {
			bridge.start(ctx)
			takeDrops(ctx)
			go bridge.quitOnSignal()
			go last.restore(ctx)
			if only != nil {
				go only.answer(func() { runtime.WindowUnminimise(ctx) })
			}
		},
		OnBeforeClose: func(ctx context.Context) (prevent bool) {
			last.save(ctx)
			return bridge.holdsOpen(ctx)
		},
		OnShutdown: func(context.Context) {
			if only != nil {
				only.leave()
			}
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
