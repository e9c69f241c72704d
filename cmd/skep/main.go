// Command skep is Skep's command line. With no arguments it opens the window.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/skep-agent/skep/host"
	"github.com/skep-agent/skep/host/api"
	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/sdk/pb"
)

// An exit is a status whose cause the user has already been told.
type exit int

const (
	exitFailed      exit = 1
	exitUsage       exit = 2
	exitInterrupted exit = 130
)

func (e exit) Error() string { return fmt.Sprint("exit status ", int(e)) }

func main() {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	context.AfterFunc(ctx, stop) // A second signal ends the process at once.

	root := &cobra.Command{
		Use:           "skep",
		Short:         "A coding agent whose every tool runs in a sandbox",
		Long:          "Skep is a coding agent whose every tool runs in a sandbox. With no command, it opens its window.",
		SilenceErrors: true,
		SilenceUsage:  true,
		RunE:          func(*cobra.Command, []string) error { return report(openWindow()) },
	}
	root.AddCommand(runCommand(), sessionCommand(), modelsCommand(), authCommand(), doctorCommand(), serveCommand(),
		permissionsCommand(), allowCommand(), revokeCommand(), trustCommand(), auditCommand(), resourcesCommand(), mcpCommand(), settingsCommand(), pluginCommand())

	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return
	}
	status, told := errors.AsType[exit](err)
	if !told {
		fmt.Fprintf(os.Stderr, "skep: %v\nSee `%s --help`.\n", err, cmd.CommandPath())
		status = exitUsage
	}
	os.Exit(int(status))
}

// withHost runs a command's work on an open host. Any error outside it is one of usage.
func withHost(work func(ctx context.Context, skep *api.Service, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		h, err := host.Open(host.Options{})
		if err != nil {
			return report(err)
		}
		err = work(cmd.Context(), h.API, args)
		if closeErr := h.Close(); err == nil {
			err = closeErr
		}
		if err != nil && cmd.Context().Err() != nil {
			return exitInterrupted
		}
		return report(err)
	}
}

// withProject is withHost for work on the current folder.
func withProject(work func(ctx context.Context, skep *api.Service, project string, args []string) error) func(*cobra.Command, []string) error {
	return withHost(func(ctx context.Context, skep *api.Service, args []string) error {
		project, err := currentProject(ctx, skep)
		if err != nil {
			return err
		}
		return work(ctx, skep, project, args)
	})
}

// currentProject returns the current folder if it can be a project, with an error too if its settings are wrong.
func currentProject(ctx context.Context, skep *api.Service) (string, error) {
	opened, err := skep.OpenProject(ctx, &apipb.OpenProjectRequest{})
	return opened.GetProject(), err
}

// report tells the user of err, unless that has been done.
func report(err error) error {
	if _, told := errors.AsType[exit](err); told || err == nil {
		return err
	}
	fmt.Fprintln(os.Stderr, "skep:", printable(explain(pb.AsError(err))))
	return exitFailed
}

func openWindow() error {
	const fix = "`skep serve` gives the same UI to a browser, and `skep run` works in this terminal."
	if runtime.GOOS == "linux" && os.Getenv("DISPLAY") == "" && os.Getenv("WAYLAND_DISPLAY") == "" {
		return pb.Setupf("There is no display to open the window on.").WithFix(fix)
	}
	install, err := host.Install()
	if err != nil {
		return err
	}
	desktop := filepath.Join(install, "skep-desktop")
	err = syscall.Exec(desktop, []string{desktop}, os.Environ())
	return pb.Setupf("Can't start %s: %v.", desktop, err).WithFix("`make build` builds it. " + fix)
}
