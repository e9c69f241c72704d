package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skep-agent/skep/host/api"
	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/host/grant"
	"github.com/skep-agent/skep/host/mcp/config"
)

func mcpAddCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "add NAME (URL | -- COMMAND [ARG...])", Short: "Add a server, and start it once to learn its tools", Args: cobra.MinimumNArgs(2),
		Example: "  skep mcp add files -- npx -y @modelcontextprotocol/server-filesystem ~/notes\n" +
			"  skep mcp add tickets --env TICKETS_TOKEN -- uvx tickets-mcp\n  skep mcp add docs https://example.com/mcp",
	}
	var entry config.Entry
	flags := cmd.Flags()
	env := flags.StringArrayP("env", "e", nil, "give it `NAME=VALUE`, or with NAME alone, that variable as it is where Skep starts")
	headers := flags.StringArrayP("header", "H", nil, "send it the header `'NAME: VALUE'`; ${VARIABLE} in that is filled in at each start")
	flags.StringVar(&entry.Cwd, "cwd", "", "start it in `FOLDER`, and not in a private one")
	flags.StringVarP(&entry.Type, "transport", "t", "", "`http` or sse, for a URL; by default it tries both")
	flags.StringVar(&entry.OAuth.ClientID, "client-id", "", "sign in as the OAuth client `ID` that you have registered")
	replace, unchecked := flags.Bool("replace", false, "replace an entry of that name"), flags.Bool("no-check", false, "don't start it")
	source, yes := scopeFlag(cmd, "the file to add it to, if not your own"), yesFlag(cmd)
	cmd.PreRunE = func(cmd *cobra.Command, args []string) (err error) {
		if dash := cmd.ArgsLenAtDash(); !strings.Contains(args[1], "://") && (dash < 0 || dash > 1) {
			return errors.New("put -- before the command, so that its flags aren't taken for Skep's, or give a URL that starts with https://")
		}
		entry.Env, entry.Headers = map[string]config.Value{}, map[string]config.Value{}
		for _, variable := range *env {
			name, value, given := strings.Cut(variable, "=")
			if entry.Env[name] = config.Value(value); !given {
				entry.Env[name] = config.Value("${" + name + "}")
			}
		}
		for _, header := range *headers {
			name, value, given := strings.Cut(header, ":")
			if entry.Headers[strings.TrimSpace(name)] = config.Value(strings.TrimSpace(value)); !given {
				return errors.New(`a header is written "NAME: VALUE"`)
			}
		}
		return aim(&entry, args[1:])
	}
	cmd.RunE = withProject(func(ctx context.Context, skep *api.Service, project string, args []string) error {
		text, _ := json.Marshal(entry) // Text always encodes.
		added, err := skep.AddMcpServer(ctx, &apipb.AddMcpServerRequest{Project: project, Source: source.McpSource, Name: args[0], Json: string(text), Replace: *replace})
		if err != nil {
			return err
		}
		fmt.Println(printable("Added " + args[0] + "."))
		if server := added.GetServer(); *unchecked || server.GetStatus() != apipb.McpStatus_MCP_STATUS_NEW && server.GetError() == nil {
			fmt.Printf("Its status: %s.\n", statusOf(server))
			return nil
		}
		return tryServer(ctx, skep, project, args[0], *yes)
	})
	return cmd
}

// aim gives the entry its URL or its command.
func aim(entry *config.Entry, words []string) error {
	if strings.HasPrefix(words[0], "http://") || strings.HasPrefix(words[0], "https://") {
		if entry.URL = words[0]; len(words) > 1 {
			return errors.New("a URL takes no arguments")
		}
		return nil
	}
	entry.Command = words[0]
	for _, word := range words[1:] {
		entry.Args = append(entry.Args, config.Value(word))
	}
	return nil
}

// tryServer starts a new server, and offers each grant that it turns out to need. The entry stays however that goes.
func tryServer(ctx context.Context, skep *api.Service, project, name string, yes bool) error {
	const maxTries = 4
	for try := 1; ; try++ {
		checked, err := skep.CheckMcpServer(ctx, &apipb.CheckMcpServerRequest{Project: project, Name: name, Restart: true})
		if err != nil {
			return err
		}
		server, granted := checked.GetServer(), false
		for _, denial := range server.GetDenials() {
			// A server chooses what it asks for, so --yes stands only for its package hosts.
			packages := denial.GetPermission().GetKind() == grant.Net && strings.HasPrefix(denial.GetPermission().GetTarget(), "@")
			if try < maxTries && (yes && packages || isTerminal(os.Stdin) && confirm(ctx, printable(denial.GetText()+" Allow it "+grant.Words(denial.GetPermission())+"?")) == nil) {
				granted = grantServer(ctx, skep, &apipb.GrantMcpRequest{Project: project, Name: name, Permission: denial.GetPermission()}) == nil || granted
			}
		}
		if !granted {
			_ = report(reportServer(server))
			return ctx.Err()
		}
	}
}

func mcpImportCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "import [NAME...]", Short: "Copy servers from other agents' files, or with no name, list those"}
	all, asJSON := cmd.Flags().Bool("all", false, "copy every one that can be used"), jsonFlag(cmd)
	cmd.RunE = withProject(func(ctx context.Context, skep *api.Service, project string, names []string) error {
		list, err := skep.ListMcpOffers(ctx, &apipb.ListMcpOffersRequest{Project: project})
		if err != nil {
			return err
		}
		rows, problems := [][]string{{"SERVER", "AGENT", "FILE", "COMMAND OR URL"}}, list.GetProblems()
		for _, offer := range list.GetOffers() {
			if rows = append(rows, []string{offer.GetName(), offer.GetAgent(), offer.GetPath(), offer.GetTarget()}); offer.GetError() != nil {
				problems = append(problems, offer.GetError())
			} else if *all {
				names = append(names, offer.GetName())
			}
		}
		for _, problem := range problems {
			_ = report(problem)
		}
		switch {
		case len(names) > 0:
			if _, err = skep.ImportMcp(ctx, &apipb.ImportMcpRequest{Project: project, Names: names}); err == nil {
				fmt.Println(printable("Imported " + strings.Join(names, ", ") + ". `skep mcp list` shows how they are."))
			}
			return err
		case *asJSON:
			return printJSON(list)
		case len(rows) == 1:
			fmt.Println("Other agents' files have no server that Skep lacks.")
			return nil
		}
		return printTable(rows)
	})
	return cmd
}
