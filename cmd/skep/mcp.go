package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/skep-agent/skep/host/api"
	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/host/grant"
)

func mcpCommand() *cobra.Command {
	cmd := mcpListCommand("mcp", "Add, list and sign in to MCP servers")
	cmd.PersistentPreRunE = func(*cobra.Command, []string) error { return report(refuseAgent("MCP servers")) }
	cmd.AddCommand(mcpListCommand("list", "List the servers. One that is new or has failed is started, to see how it is"),
		mcpAddCommand(), mcpImportCommand(), mcpRemoveCommand(), mcpAuthCommand(),
		mcpSwitchCommand("enable", "on", true), mcpSwitchCommand("disable", "off", false),
		mcpGrantCommand("allow", "Let one server reach something more", false), mcpGrantCommand("revoke", "Take a server's grant back", true))
	return cmd
}

var statusWords = map[apipb.McpStatus]string{
	apipb.McpStatus_MCP_STATUS_RUNNING:     "ready", // It ends with this command.
	apipb.McpStatus_MCP_STATUS_NEEDS_GRANT: "needs a grant", apipb.McpStatus_MCP_STATUS_NEEDS_SIGN_IN: "needs sign-in",
	apipb.McpStatus_MCP_STATUS_UNTRUSTED: "needs `skep trust`",
}

func statusOf(server *apipb.McpServer) string {
	if words := statusWords[server.GetStatus()]; words != "" {
		return words
	}
	return strings.ToLower(strings.TrimPrefix(server.GetStatus().String(), "MCP_STATUS_"))
}

var sourceWords = map[apipb.McpSource]string{
	apipb.McpSource_MCP_SOURCE_USER: "yours", apipb.McpSource_MCP_SOURCE_SHARED: ".mcp.json", apipb.McpSource_MCP_SOURCE_PROJECT: ".skep/mcp.json",
}

var (
	inDoubt = []apipb.McpStatus{
		apipb.McpStatus_MCP_STATUS_NEW, apipb.McpStatus_MCP_STATUS_FAILED, apipb.McpStatus_MCP_STATUS_NEEDS_GRANT, apipb.McpStatus_MCP_STATUS_NEEDS_SIGN_IN,
	}
	unused = []apipb.McpStatus{apipb.McpStatus_MCP_STATUS_OFF, apipb.McpStatus_MCP_STATUS_OVERRIDDEN, apipb.McpStatus_MCP_STATUS_UNTRUSTED}
)

func mcpListCommand(name, short string) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs}
	all, asJSON := cmd.Flags().Bool("check", false, "start every server, and fetch its tools again"), jsonFlag(cmd)
	cmd.RunE = withProject(func(ctx context.Context, skep *api.Service, project string, _ []string) error {
		list, err := skep.GetMcp(ctx, &apipb.GetMcpRequest{Project: project})
		if err != nil {
			return err
		}
		var checks sync.WaitGroup
		room := make(chan struct{}, 8)
		for i, server := range list.GetServers() {
			if slices.Contains(inDoubt, server.GetStatus()) || *all && server.GetStatus() == apipb.McpStatus_MCP_STATUS_READY {
				room <- struct{}{}
				checks.Go(func() {
					if checked, err := skep.CheckMcpServer(ctx, &apipb.CheckMcpServerRequest{Project: project, Name: server.GetName()}); err == nil {
						list.Servers[i] = checked.GetServer()
					}
					<-room
				})
			}
		}
		if checks.Wait(); ctx.Err() != nil {
			return ctx.Err()
		}
		if *asJSON {
			err = printJSON(list)
		} else {
			err = printServers(ctx, skep, project, list)
		}
		for _, file := range list.GetFiles() {
			if file.GetError() != nil {
				err = report(file.GetError())
			}
		}
		return err
	})
	return cmd
}

func printServers(ctx context.Context, skep *api.Service, project string, list *apipb.GetMcpResponse) error {
	rows, notes := [][]string{{"SERVER", "STATUS", "TOOLS", "FROM", "COMMAND OR URL"}}, []string(nil)
	for _, server := range list.GetServers() {
		rows = append(rows, []string{server.GetName(), statusOf(server), fmt.Sprint(len(server.GetTools())), sourceWords[server.GetSource()], server.GetTarget()})
		if server.GetError() != nil && !slices.Contains(unused, server.GetStatus()) {
			notes = append(notes, explain(server.GetError()))
			continue
		}
		for _, denial := range server.GetDenials() {
			notes = append(notes, fmt.Sprintf("%s\n`skep mcp allow %s %s` opens it.", denial.GetText(), grant.Quote(server.GetName()), grant.Words(denial.GetPermission())))
		}
	}
	if len(rows) == 1 {
		rows = [][]string{{"There is no MCP server. `skep mcp add` adds one."}}
	}
	if !list.GetEnabled() {
		notes = append(notes, "MCP is switched off in this project. `skep mcp enable` switches it on.")
	}
	if offers, _ := skep.ListMcpOffers(ctx, &apipb.ListMcpOffersRequest{Project: project}); len(offers.GetOffers()) > 0 {
		notes = append(notes, "Other agents' files have servers that Skep lacks. `skep mcp import` lists them.")
	}
	err := printTable(rows)
	for _, note := range notes {
		fmt.Println("\n" + printable(note))
	}
	return err
}

// reportServer says how a server is after a check, and fails if it isn't ready.
func reportServer(server *apipb.McpServer) error {
	if server.GetError() != nil {
		return server.GetError()
	}
	fmt.Println(printable(fmt.Sprintf("%s is ready. Tools: %d. Prompts: %d.", server.GetName(), len(server.GetTools()), len(server.GetPrompts()))))
	return nil
}

func mcpRemoveCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "remove NAME", Short: "Remove a server, with its grants, its sign-in and its private folder", Args: cobra.ExactArgs(1)}
	source := scopeFlag(cmd, "the file to remove it from, if not the one whose entry holds")
	cmd.RunE = withProject(func(ctx context.Context, skep *api.Service, project string, args []string) error {
		removed, err := skep.RemoveMcpServer(ctx, &apipb.RemoveMcpServerRequest{Project: project, Name: args[0], Source: source.McpSource})
		if err == nil {
			fmt.Println(printable(fmt.Sprintf("Removed %s from %s.", args[0], removed.GetPath())))
		}
		return err
	})
	return cmd
}

func mcpSwitchCommand(name, word string, enabled bool) *cobra.Command {
	return &cobra.Command{
		Use: name + " [NAME]", Short: "Switch a server, or all of MCP, " + word + " in this project", Args: cobra.MaximumNArgs(1),
		RunE: withProject(func(ctx context.Context, skep *api.Service, project string, args []string) error {
			_, err := skep.SwitchMcp(ctx, &apipb.SwitchMcpRequest{Project: project, Name: strings.Join(args, ""), Enabled: enabled})
			if err == nil {
				fmt.Println(printable(fmt.Sprintf("%s is %s in %s.", append(args, "MCP")[0], word, project)))
			}
			return err
		}),
	}
}

func mcpGrantCommand(name, short string, revoke bool) *cobra.Command {
	cmd := &cobra.Command{Use: name + " NAME KIND TARGET...", Short: short, Long: short + ". The kinds are those of `skep allow`, but for env."}
	cmd.Args = cobra.MatchAll(cobra.MinimumNArgs(3), func(_ *cobra.Command, args []string) error {
		_, err := grant.New(args[1], "")
		return err
	})
	yes := yesFlag(cmd)
	cmd.RunE = withProject(func(ctx context.Context, skep *api.Service, project string, args []string) error {
		for _, target := range args[2:] {
			permission, _ := grant.New(args[1], target)
			if err := grantServer(ctx, skep, &apipb.GrantMcpRequest{Project: project, Name: args[0], Permission: permission, Revoke: revoke, Confirmed: *yes}); err != nil {
				return err
			}
		}
		return nil
	})
	return cmd
}

func grantServer(ctx context.Context, skep *api.Service, req *apipb.GrantMcpRequest) error {
	resp, err := skep.GrantMcp(ctx, req)
	if err != nil {
		return err
	}
	if req.GetRevoke() {
		resp.Meaning = "Revoked " + grant.Words(req.GetPermission()) + "."
	}
	if fmt.Println(printable(resp.GetMeaning())); resp.GetUnconfirmed() {
		if err = confirm(ctx, "Allow it?"); err == nil {
			req.Confirmed = true
			_, err = skep.GrantMcp(ctx, req)
		}
	}
	return err
}

func mcpAuthCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "auth NAME", Short: "Sign in to a server with the browser", Args: cobra.ExactArgs(1)}
	logout := cmd.Flags().Bool("logout", false, "remove the sign-in instead")
	cmd.RunE = withProject(func(ctx context.Context, skep *api.Service, project string, args []string) error {
		if *logout {
			_, err := skep.SignOutMcp(ctx, &apipb.SignOutMcpRequest{Project: project, Name: args[0]})
			if err == nil {
				fmt.Println(printable("Skep stores no sign-in for " + args[0] + " now."))
			}
			return err
		}
		started, err := skep.SignInMcp(ctx, &apipb.SignInMcpRequest{Project: project, Name: args[0]})
		if err != nil {
			return err
		}
		fmt.Fprintf(os.Stderr, "Open this page to sign in to %s.", printable(args[0]))
		resp, err := awaitBrowser(started.GetUrl(), func(code string) (*apipb.AwaitMcpSignInResponse, error) {
			return skep.AwaitMcpSignIn(ctx, &apipb.AwaitMcpSignInRequest{Project: project, Name: args[0], Id: started.GetId(), Code: code})
		})
		if err != nil {
			return err
		}
		return reportServer(resp.GetServer())
	})
	return cmd
}

// A scope is the flag that names one of the three files.
type scope struct{ apipb.McpSource }

func scopeFlag(cmd *cobra.Command, usage string) *scope {
	s := new(scope)
	cmd.Flags().VarP(s, "scope", "s", usage+": user, project (.skep/mcp.json) or shared (.mcp.json)")
	return s
}

func (*scope) Type() string   { return "SCOPE" }
func (*scope) String() string { return "" }

func (s *scope) Set(word string) error {
	if s.McpSource = apipb.McpSource(apipb.McpSource_value["MCP_SOURCE_"+strings.ToUpper(word)]); s.McpSource == 0 {
		return errors.New("it is user, project or shared")
	}
	return nil
}
