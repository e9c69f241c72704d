package main

import (
	"context"
	"os"
	"sync"

	"github.com/wailsapp/wails/v2/pkg/runtime"
	"google.golang.org/protobuf/proto"

	"github.com/skep-agent/skep/host"
	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/sdk/pb"
)

// Bridge is what the page needs besides unary calls. Its other half is frontend/src/host/window.ts.
type Bridge struct {
	open    func() (*host.Host, error)
	calls   calls
	notices notices
	closing closing

	// Wails may load the page before it hands over the window's context.
	started chan struct{}
	window  context.Context

	mu       sync.Mutex
	endWatch context.CancelFunc
}

func (b *Bridge) start(window context.Context) {
	b.window = window
	close(b.started)
}

// ChooseFolder shows the system's folder dialog. It returns "" if the user cancels.
func (b *Bridge) ChooseFolder() (string, error) {
	<-b.started
	here, _ := os.Getwd() // Without one, the dialog starts where it likes.
	return runtime.OpenDirectoryDialog(b.window, runtime.OpenDialogOptions{
		Title:            "Choose a project folder",
		DefaultDirectory: here,
	})
}

// Save asks where a file should go, and writes it there. It returns the path, or "" if the user cancels.
func (b *Bridge) Save(name string, data []byte) (string, error) {
	<-b.started
	path, err := runtime.SaveFileDialog(b.window, runtime.SaveDialogOptions{Title: "Export the session", DefaultFilename: name})
	if path == "" || err != nil {
		return "", err
	}
	return path, os.WriteFile(path, data, 0o600)
}

// Notify shows a desktop notice. Desktops read markup in the body, so only the title may be another's text.
// A click on it does nothing, since Wails reports a dismissal as a click too.
func (b *Bridge) Notify(id, title, body string) error {
	<-b.started
	return b.notices.send(b.window, runtime.NotificationOptions{ID: id, Title: title, Body: body})
}

// Cancel ends the unary call that the page gave this name.
func (b *Bridge) Cancel(name string) { b.calls.named(name).cancel() }

// Watch replaces the page's one stream, so a reload leaks none. Responses go out
// as events called name, and the Error that ends them as one called name-end.
func (b *Bridge) Watch(name string, request []byte) error {
	<-b.started
	var req apipb.WatchRequest
	if err := proto.Unmarshal(request, &req); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(b.window)
	b.replace(cancel)
	go func() {
		defer cancel()
		err := inFrames(
			func(emit func(*apipb.WatchResponse) error) error {
				h, err := b.open()
				if err != nil {
					return err
				}
				return h.API.Follow(ctx, &req, emit)
			},
			func(frame *apipb.WatchResponse) { b.emit(ctx, name, frame) },
		)
		if err == nil {
			err = pb.Setupf("Skep has stopped.")
		}
		b.emit(ctx, name+"-end", pb.AsError(err))
	}()
	return nil
}

// replace ends the current stream, and keeps the way to end the next.
func (b *Bridge) replace(next context.CancelFunc) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.endWatch != nil {
		b.endWatch()
	}
	b.endWatch = next
}

func (b *Bridge) emit(ctx context.Context, name string, message proto.Message) {
	if ctx.Err() != nil {
		return
	}
	// Never nil, which would reach the page as null.
	data, err := proto.MarshalOptions{}.MarshalAppend([]byte{}, message)
	if err != nil {
		runtime.LogError(ctx, err.Error())
		return
	}
	runtime.EventsEmit(ctx, name, data)
}
