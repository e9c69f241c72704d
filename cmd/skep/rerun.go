package main

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/skep-agent/skep/host/api"
	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/host/grant"
	"github.com/skep-agent/skep/sdk/pb"
)

func sessionRerunCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rerun",
		Short: "Run the agent's last failed command yourself, and hand it the output",
		Long: `Run the agent's last failed command yourself, outside the sandbox, and hand it the output.
This is for what needs your own rights, such as a push or a signed commit.`,
	}
	yes := yesFlag(cmd)
	return onSession(cmd, func(ctx context.Context, skep *api.Service, id string, _ []string) error {
		got, err := skep.GetSession(ctx, &apipb.GetSessionRequest{Session: id})
		if err != nil {
			return err
		}
		call := lastFailedCommand(got.GetNodes())
		if call == nil {
			return pb.BadRequestf("No command has failed in session %s.", got.GetSession().GetId())
		}
		fmt.Fprintf(os.Stderr, "In %s:\n%s\n", printable(got.GetSession().Folder()), indent(wholeCall(call), "  "))
		if !*yes {
			if err := confirm(ctx, "Run it with all your rights?"); err != nil {
				return err
			}
		}
		f := newFollower(skep, false)
		id = got.GetSession().GetId()
		ran, err := skep.RunCommand(ctx, &apipb.RunCommandRequest{Session: id, CallId: call.GetId(), Attended: f.user != nil})
		if err != nil {
			return err
		}
		fmt.Fprintln(os.Stderr, printable(ran.GetOutput()))
		return f.follow(ctx, id, ran.GetAfter())
	})
}

func lastFailedCommand(nodes []*pb.Node) (last *pb.ToolCall) {
	commands := map[string]*pb.ToolCall{}
	for _, node := range nodes {
		for call := range node.CallsAsMade() {
			if grant.Command(call) != "" && node.GetUserCall() == nil {
				commands[call.GetId()] = call
			}
		}
		if result := node.GetMessage().Result(); result.GetIsError() && commands[result.GetCallId()] != nil {
			last = commands[result.GetCallId()]
		}
	}
	return last
}
