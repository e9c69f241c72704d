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
	"github.com/skep-agent/skep/host/images"
	"github.com/skep-agent/skep/host/settings"
	"github.com/skep-agent/skep/sdk/pb"
)

func runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run [flags] PROMPT",
		Short: "Have the agent work in the current folder",
		Long: `Have the agent work in the current folder until it is done.

The final answer goes to stdout, and progress to stderr. Piped input joins the prompt.
@PATH in the prompt adds a file. A prompt can also be /TEMPLATE, /skill:NAME or !COMMAND.
The exit status is 0 when done, 1 on a failure or a pause, 2 for wrong usage and 130 when interrupted.`,
		Example: `  skep run "Make the failing test pass"
  git diff | skep run "Review this change"
  skep run --continue "Now add a test for it"`,
	}
	req := new(apipb.SendRequest)
	cmd.Flags().StringVarP(&req.Model, "model", "m", "", "use the model `PROVIDER/MODEL`")
	cmd.Flags().StringVarP(&req.Session, "session", "s", "", "go on with the session `ID`")
	latest := cmd.Flags().BoolP("continue", "c", false, "go on with this folder's latest session")
	asJSON := cmd.Flags().Bool("json", false, "print one event a line, and nothing else on stdout")
	cmd.Flags().Func("mode", "`read-only`, default, or ask before each change", func(name string) (err error) {
		req.Mode, err = settings.ParseMode(name)
		return err
	})
	cmd.Flags().Func("thinking", "think at this `level`: off, minimal, low, medium, high, xhigh or max", func(word string) (err error) {
		req.Thinking, err = pb.ParseThinking(word)
		return err
	})
	cmd.Flags().StringSliceVar(&req.Tools, "tools", nil, "offer only these `tools`, or all, or none; -NAME leaves one out")
	cmd.Flags().Uint32Var(&req.MaxSteps, "max-steps", 0, "pause after `N` replies")
	cmd.Flags().Float64Var(&req.MaxCost, "max-cost", 0, "pause once the run has cost this many US `dollars`")
	cmd.Flags().Func("image", "attach the image in this `file`", func(path string) error {
		data, err := readImage(path)
		req.Images = append(req.Images, &pb.Image{Data: data})
		return err
	})
	preview := cmd.Flags().UintSlice("preview", nil, "open the sandbox's `port` on this machine, and keep it open until Ctrl-C")
	cmd.Flags().BoolVarP(&req.Worktree, "worktree", "w", false, "work in a new git worktree, and leave your checkout alone")
	cmd.MarkFlagsMutuallyExclusive("continue", "session", "worktree")

	cmd.PreRunE = func(cmd *cobra.Command, args []string) error {
		if cmd.Flags().Changed("session") && req.GetSession() == "" {
			return errors.New("--session needs an id")
		}
		piped, err := readPiped(cmd.Context())
		if err != nil {
			return report(err)
		}
		req.Text, req.Literal = strings.Trim(strings.Join(args, " "), "\r\n"), strings.Trim(piped, "\r\n")
		if cmd.Flags().Changed("tools") && len(req.GetTools()) == 0 {
			req.Tools = []string{"none"}
		}
		if strings.TrimSpace(req.GetText()+req.GetLiteral()) == "" && req.GetImages() == nil {
			return errors.New("run needs a prompt, as an argument or on stdin")
		}
		return nil
	}
	cmd.RunE = withHost(func(ctx context.Context, skep *api.Service, _ []string) error {
		if err := chooseSession(ctx, skep, req, *latest); err != nil {
			return err
		}
		f := newFollower(skep, *asJSON)
		req.Attended = f.user != nil
		sent, err := skep.Send(ctx, req)
		if err != nil {
			return err
		}
		for _, port := range *preview {
			opened, err := skep.Preview(ctx, &apipb.PreviewRequest{Session: sent.GetSession(), Port: uint32(port)})
			if err != nil {
				return err
			}
			fmt.Fprintf(os.Stderr, "Port %d of the sandbox is at %s\n", port, opened.GetUrl())
		}
		err = f.follow(ctx, sent.GetSession(), sent.GetAfter())
		if req.GetWorktree() {
			tell("`skep session merge %s` brings the work into your checkout.", sent.GetSession())
		}
		if settle(ctx, skep, sent.GetSession()); err != nil || len(*preview) == 0 {
			return err
		}
		fmt.Fprintln(os.Stderr, "The preview stays open until Ctrl-C.")
		return showNotices(ctx, skep, sent.GetSession())
	})
	return cmd
}

// summaryWait is how long the command outlasts its answer, so that the next one needn't pay for the same summary.
const summaryWait = 2 * time.Minute

func settle(ctx context.Context, skep *api.Service, session string) {
	ctx, cancel := context.WithTimeout(ctx, summaryWait)
	defer cancel()
	if ctx.Err() == nil && skep.Sessions.Summarising(session) {
		tell("Finishing a summary for the next message. Ctrl-C skips it.")
	}
	_, _ = skep.Settle(ctx, &apipb.SettleRequest{Session: session}) // The next run makes up for one that was cut short.
}

func readImage(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, images.MaxSize+1))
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
				err = pb.BadRequestf("The piped input is not text.").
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

// chooseSession says which session and project the message is for, and tells the user what they may not expect.
func chooseSession(ctx context.Context, skep *api.Service, req *apipb.SendRequest, latest bool) error {
	if latest || req.GetSession() != "" {
		id, err := sessionID(ctx, skep, req.GetSession())
		if err != nil {
			return err
		}
		got, err := skep.GetSession(ctx, &apipb.GetSessionRequest{Session: id, Limit: 1})
		if err != nil {
			return err
		}
		s := got.GetSession()
		req.Session, req.Project = s.GetId(), s.GetProject()
		fmt.Fprintln(os.Stderr, printable(fmt.Sprintf("Going on with %q in %s.", s.GetTitle(), s.Folder())))
	} else {
		req.Project, _ = os.Getwd() // It may be a worktree's folder. OpenProject says if it has gone.
	}
	opened, err := skep.OpenProject(ctx, &apipb.OpenProjectRequest{Path: req.GetProject()})
	if request := opened.GetRequest(); request != nil && !request.GetTrusted() {
		fmt.Fprintln(os.Stderr, "What this project's settings ask for is new or has changed, so none of it holds. `skep trust` shows it.")
	}
	return err
}
