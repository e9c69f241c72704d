package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/skep-agent/skep/host/api"
	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/host/settings"
	"github.com/skep-agent/skep/sdk/pb"
)

func runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run [flags] PROMPT",
		Short: "Have the agent work in the current folder",
		Long: `Have the agent work in the current folder until it is done.

The final answer goes to stdout, and progress to stderr. Piped input joins the prompt.
The exit status is 0 when done, 1 on failure, 2 for wrong usage and 130 when interrupted.`,
		Example: `  skep run "Make the failing test pass"
  git diff | skep run "Review this change"
  skep run --continue "Now add a test for it"`,
	}
	req := new(apipb.SendRequest)
	cmd.Flags().StringVarP(&req.Model, "model", "m", "", "use the model `PROVIDER/MODEL`")
	cmd.Flags().StringVarP(&req.Session, "session", "s", "", "go on with the session `ID`")
	latest := cmd.Flags().BoolP("continue", "c", false, "go on with this folder's latest session")
	asJSON := cmd.Flags().Bool("json", false, "print one event a line, and nothing else on stdout")
	cmd.MarkFlagsMutuallyExclusive("continue", "session")

	cmd.PreRunE = func(cmd *cobra.Command, args []string) error {
		if cmd.Flags().Changed("session") && req.GetSession() == "" {
			return errors.New("--session needs an id")
		}
		piped, err := readPiped(cmd.Context())
		if err != nil {
			return report(err)
		}
		req.Text = strings.Trim(strings.Join(args, " ")+"\n\n"+piped, "\r\n")
		if strings.TrimSpace(req.GetText()) == "" {
			return errors.New("run needs a prompt, as an argument or on stdin")
		}
		return nil
	}
	cmd.RunE = withHost(func(ctx context.Context, skep *api.Service, _ []string) error {
		if err := chooseSession(ctx, skep, req, *latest); err != nil {
			return err
		}
		if *asJSON {
			return run(ctx, skep, req, func(event *pb.Event) error { return printJSON(event) })
		}
		return run(ctx, skep, req, newProgress().show)
	})
	return cmd
}

// readPiped returns stdin, unless that is a terminal.
func readPiped(ctx context.Context) (string, error) {
	if isTerminal(os.Stdin) {
		return "", nil
	}
	var text []byte
	read := make(chan error, 1)
	go func() {
		var err error
		text, err = io.ReadAll(io.LimitReader(settings.Text(os.Stdin), api.MaxMessageSize+1))
		read <- err
	}()
	for slow := time.After(3 * time.Second); ; {
		select {
		case err := <-read:
			if err == nil && strings.ContainsRune(string(text), 0) {
				err = pb.Errorf(pb.ErrorKind_ERROR_KIND_BAD_REQUEST, "The piped input is not text.").
					WithFix("Save it in the project, and name the file in the prompt.")
			}
			return string(text), err
		case <-slow:
			fmt.Fprintln(os.Stderr, "Waiting for the end of piped input. If there is none, add </dev/null.")
		case <-ctx.Done():
			return "", exitInterrupted
		}
	}
}

func chooseSession(ctx context.Context, skep *api.Service, req *apipb.SendRequest, latest bool) (err error) {
	req.Project, err = currentProject(ctx, skep)
	if req.GetSession() != "" {
		got, err := skep.GetSession(ctx, &apipb.GetSessionRequest{Session: req.GetSession(), Limit: 1})
		if project := got.GetSession().GetProject(); err == nil && project != req.GetProject() {
			fmt.Fprintf(os.Stderr, "Working in the session's own project, %s.\n", printable(project))
		}
		return err
	}
	if err != nil || !latest {
		return err
	}
	req.Session, err = latestSession(ctx, skep)
	return err
}

func currentProject(ctx context.Context, skep *api.Service) (string, error) {
	opened, err := skep.OpenProject(ctx, &apipb.OpenProjectRequest{Path: "."})
	return opened.GetProject(), err
}

// run sends the message and shows each event to the end of the run. If ctx ends first, it stops the run.
func run(ctx context.Context, skep *api.Service, req *apipb.SendRequest, show func(*pb.Event) error) error {
	sent, err := skep.Send(ctx, req)
	if err != nil {
		return err
	}
	toTheEnd := context.WithoutCancel(ctx)
	defer context.AfterFunc(ctx, func() { _, _ = skep.Stop(toTheEnd, &apipb.StopRequest{Session: sent.GetSession()}) })()

	var end *pb.RunEnd
	ended := errors.New("the run has ended")
	err = skep.Follow(toTheEnd, &apipb.WatchRequest{Session: sent.GetSession(), After: sent.GetAfter()}, func(resp *apipb.WatchResponse) error {
		for _, event := range resp.GetEvents() {
			if err := show(event); err != nil {
				return err
			}
			if halt := event.GetHalt(); halt != nil {
				return halt
			}
			if end = event.GetNode().GetRunEnd(); end != nil {
				return ended
			}
		}
		return nil
	})
	switch end.GetState() {
	case pb.RunState_RUN_STATE_UNSPECIFIED:
		return err
	case pb.RunState_RUN_STATE_DONE:
		return nil
	case pb.RunState_RUN_STATE_FAILED:
		return end.GetError()
	default:
		fmt.Fprintln(os.Stderr, "Stopped. `skep run --continue` goes on from here.")
		return exitInterrupted
	}
}
