// Package host wires Skep together. The CLI and the window each open one.
package host

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"sync"

	"github.com/hashicorp/go-hclog"

	"github.com/skep-agent/skep/host/api"
	"github.com/skep-agent/skep/host/equip"
	"github.com/skep-agent/skep/host/gateway"
	"github.com/skep-agent/skep/host/guard"
	"github.com/skep-agent/skep/host/machine"
	"github.com/skep-agent/skep/host/mcp"
	"github.com/skep-agent/skep/host/plugin"
	"github.com/skep-agent/skep/host/sandbox"
	"github.com/skep-agent/skep/host/session"
	"github.com/skep-agent/skep/host/settings"
	"github.com/skep-agent/skep/host/terminal"
	"github.com/skep-agent/skep/store"
)

// Options change where a host finds things.
type Options struct {
	// Install is the folder with skep-init and plugins/. It defaults to the executable's.
	Install string
	// Runner confines the plugins. It defaults to the best that works on this machine.
	Runner sandbox.Runner
	// Login takes PATH and the like from the login shell, which a desktop launcher hasn't run.
	Login bool
}

// A Host is a running Skep.
type Host struct {
	API *api.Service

	closers []func() error
}

// Open returns a host. It starts no plugin until a run needs one.
func Open(options Options) (_ *Host, err error) {
	h := new(Host)
	defer func() {
		if err != nil {
			_ = h.Close()
		}
	}()
	install := options.Install
	if install == "" {
		if install, err = Install(); err != nil {
			return nil, err
		}
	}
	folders, err := settings.MakeFolders()
	if err != nil {
		return nil, err
	}
	log, err := h.openLog(folders.Log())
	if err != nil {
		return nil, err
	}
	g := &guard.Guard{Folders: folders, Install: install, Log: log.Named("guard")}
	h.findRunner(g, options)
	db, err := store.Open(context.Background(), folders.Data)
	if err != nil {
		return nil, err
	}
	h.closers = append(h.closers, db.Close)
	scratch, err := openScratch(filepath.Join(folders.Data, "run"))
	if err != nil {
		return nil, err
	}

	g.Scratch, g.Store = scratch.dir, db
	g.Supervisor = plugin.NewSupervisor(scratch.dir, log.Named("plugin"), plugin.Timing{})
	g.Gateway = gateway.New(log.Named("gateway"))
	equipment := &equip.Equipment{Guard: g, Library: newLibrary(g)}
	equipment.MCP = mcp.New(g, &equipment.SignIns, equipment.Library.Bundled)
	sessions := session.New(db, equipment, log.Named("session"))
	g.Notify = sessions.Notify
	h.closers = append(h.closers, func() error {
		sessions.Close()
		equipment.MCP.Close()
		g.Supervisor.Close()
		g.Close()
		g.Gateway.Close()
		return scratch.close()
	})
	terminals := new(terminal.Terminals)
	h.closers = append(h.closers, func() error { terminals.Close(); return nil })
	h.API = &api.Service{Terminals: terminals, Store: db, Sessions: sessions, Equipment: equipment}
	return h, nil
}

// findRunner sets g.Native. Finding it takes a process, so that goes on beside the rest of the start.
func (h *Host) findRunner(g *guard.Guard, options Options) {
	found := make(chan struct{})
	var native guard.Native
	var nativeErr error
	go func() {
		defer close(found)
		if options.Login {
			if err := machine.AdoptLogin(context.Background()); err != nil {
				g.Log.Warn("can't read the login shell's PATH", "error", err)
			}
		}
		if native.Runner = options.Runner; native.Runner == nil {
			bwrap, _ := machine.Program("bwrap", "")
			native.Runner, native.Fallback, nativeErr = sandbox.Native(context.Background(), bwrap, filepath.Join(g.Install, "skep-init"))
		}
	}()
	g.Native = sync.OnceValues(func() (guard.Native, error) {
		// The macOS runner is trusted only once its canaries have passed on this machine.
		if <-found; nativeErr == nil && runtime.GOOS != "linux" {
			_, nativeErr = g.Prove(context.Background(), native)
		}
		return native, nativeErr
	})
	h.closers = append(h.closers, func() error { <-found; return nil })
}

// Close interrupts every run, ends every terminal and plugin, and closes the database.
func (h *Host) Close() error {
	var errs []error
	for ; len(h.closers) > 0; h.closers = h.closers[:len(h.closers)-1] {
		errs = append(errs, h.closers[len(h.closers)-1]())
	}
	return errors.Join(errs...)
}

// Install returns the folder of the running executable, behind any link to it.
func Install() (string, error) {
	executable, err := os.Executable()
	if err != nil {
		return "", err
	}
	executable, err = filepath.EvalSymlinks(executable)
	return filepath.Dir(executable), err
}

// maxLogSize is the size past which the next host starts a new log, and keeps the old one beside it.
const maxLogSize = 8 << 20

func (h *Host) openLog(path string) (hclog.Logger, error) {
	if info, err := os.Stat(path); err == nil && info.Size() > maxLogSize {
		_ = os.Rename(path, path+".old")
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	h.closers = append(h.closers, file.Close)
	// go-plugin logs a plugin's plain stderr at the debug level.
	return hclog.New(&hclog.LoggerOptions{Output: file, Level: hclog.Debug}), nil
}
