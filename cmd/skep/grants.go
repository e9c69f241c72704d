package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skep-agent/skep/host/api"
	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/host/grant"
	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/pb"
)

const targets = `
  read PATH, write PATH   a file or a folder
  net HOST[:PORT]         a host or *.domain; with no port, 80 and 443
  net localhost:PORT      a port of this machine, as raw TCP
  net @LANGUAGE           its package hosts: @go, @npm, @python, @rust, @java or @ruby
  env NAME                a variable, as it is where Skep starts
  socket PATH             a Unix socket, or @ssh-agent
  device PATH             a device in /dev, or @gpu`

// permissionCommand returns a command that does something to each permission in its arguments.
func permissionCommand(name, short string, do func(ctx context.Context, skep *api.Service, project string, p *pb.Permission) error) *cobra.Command {
	return &cobra.Command{
		Use: name + " KIND TARGET...", Short: short, Long: short + ":\n" + targets, ValidArgs: grant.Kinds,
		Args: cobra.MatchAll(cobra.MinimumNArgs(2), func(_ *cobra.Command, args []string) error {
			_, err := grant.New(args[0], "")
			return err
		}),
		RunE: withProject(func(ctx context.Context, skep *api.Service, project string, args []string) error {
			if err := refuseAgent("grants"); err != nil {
				return err
			}
			for _, target := range args[1:] {
				permission, _ := grant.New(args[0], target)
				if err := do(ctx, skep, project, permission); err != nil {
					return err
				}
			}
			return nil
		}),
	}
}

// refuseAgent fails in a sandbox, where a change would go to a private home and mean nothing.
func refuseAgent(what string) error {
	if os.Getenv(sdk.OutputLimitEnv) == "" {
		return nil
	}
	return pb.Setupf("This is one of the agent's commands, and those can't change %s.", what).WithFix("The user can, in a terminal of their own.")
}

func allowCommand() *cobra.Command {
	var session string
	var yes *bool
	cmd := permissionCommand("allow", "Let the agent reach something more in this project", func(ctx context.Context, skep *api.Service, project string, p *pb.Permission) error {
		req := &apipb.AllowRequest{Project: project, Session: session, Permission: p, Confirmed: *yes}
		resp, err := skep.Allow(ctx, req)
		if err != nil {
			return err
		}
		fmt.Println(printable(resp.GetMeaning()))
		if resp.GetUnconfirmed() {
			if err := confirm(ctx, "Allow it?"); err != nil {
				return err
			}
			req.Confirmed = true
			if _, err := skep.Allow(ctx, req); err != nil {
				return err
			}
		}
		fmt.Println(printable(fmt.Sprintf("Allowed in %s. `skep revoke %s` takes it back.", project, grant.Words(resp.GetPermission()))))
		return nil
	})
	cmd.Flags().StringVarP(&session, "session", "s", "", "allow it for the session `ID` alone")
	yes = yesFlag(cmd)
	return cmd
}

func revokeCommand() *cobra.Command {
	return permissionCommand("revoke", "Take a grant back, from running commands too", func(ctx context.Context, skep *api.Service, project string, p *pb.Permission) error {
		if _, err := skep.Revoke(ctx, &apipb.RevokeRequest{Project: project, Permission: p}); err != nil {
			return err
		}
		fmt.Println(printable("Revoked " + grant.Words(p) + "."))
		return nil
	})
}

func trustCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "trust", Short: "Review and approve what this project's settings ask for", Args: cobra.NoArgs}
	yes, revoke := yesFlag(cmd), cmd.Flags().Bool("revoke", false, "take the approval back")
	cmd.RunE = withHost(func(ctx context.Context, skep *api.Service, _ []string) error {
		opened, err := skep.OpenProject(ctx, &apipb.OpenProjectRequest{})
		if err != nil {
			return err
		}
		request, req := opened.GetRequest(), &apipb.TrustRequest{Project: opened.GetProject()}
		done := "The project's settings now grant nothing."
		if !*revoke {
			if request == nil {
				fmt.Println("This project's settings ask for nothing.")
				return nil
			}
			fmt.Printf("This project's settings ask for:\n%s\n", printable(indent(strings.Join(request.GetItems(), "\n"), "  ")))
			if !*yes && !request.GetTrusted() {
				if err := confirm(ctx, "Approve?"); err != nil {
					return err
				}
			}
			req.Hash, done = request.GetHash(), "Approved, until they ask for something else."
		}
		if _, err := skep.Trust(ctx, req); err != nil {
			return err
		}
		fmt.Println(done)
		return nil
	})
	return cmd
}

func auditCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "audit", Short: "List this project's grants, denials and network use", Args: cobra.NoArgs}
	req := new(apipb.ListAuditRequest)
	cmd.Flags().Uint32VarP(&req.Limit, "limit", "n", 100, "show the latest `N`")
	all, asJSON := cmd.Flags().BoolP("all", "a", false, "list every project's"), jsonFlag(cmd)
	cmd.RunE = withHost(func(ctx context.Context, skep *api.Service, _ []string) (err error) {
		if !*all {
			if req.Project, err = currentProject(ctx, skep); err != nil {
				return err
			}
		}
		list, err := skep.ListAudit(ctx, req)
		switch {
		case err != nil:
			return err
		case *asJSON:
			return printJSON(list)
		}
		rows := [][]string{{"TIME", "SESSION", "ACTION", "WHAT", "DETAIL", "PROJECT"}}
		for _, e := range list.GetEntries() {
			what := "-"
			if e.GetPermission() != nil {
				what = grant.Words(e.GetPermission())
			}
			action := strings.ToLower(strings.TrimPrefix(e.GetAction().String(), "AUDIT_ACTION_"))
			rows = append(rows, []string{e.GetTime().AsTime().Local().Format(timeLayout), e.GetSession(), action, what, oneLine(e.GetDetail()), e.GetProject()})
		}
		return printTable(withProjects(rows, *all))
	})
	return cmd
}
