package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skep-agent/skep/host/api"
	"github.com/skep-agent/skep/host/api/apipb"
)

func resourcesCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "resources", Short: "List the instructions, skills, templates and commands that apply here", Args: cobra.NoArgs}
	asJSON := jsonFlag(cmd)
	cmd.RunE = withHost(func(ctx context.Context, skep *api.Service, _ []string) error {
		project, err := currentProject(ctx, skep)
		if project == "" { // A mistake in the settings doesn't matter here.
			return err
		}
		list, err := skep.ListResources(ctx, &apipb.ListResourcesRequest{Project: project})
		switch {
		case err != nil:
			return err
		case *asJSON:
			return printJSON(list)
		case !slices.ContainsFunc(list.GetResources(), func(r *apipb.Resource) bool { return r.GetKind() != "plugin" }):
			fmt.Fprintln(os.Stderr, "You have none of your own here. Write instructions in AGENTS.md, a skill in .skep/skills/NAME/SKILL.md, or a template in .skep/prompts/NAME.md.")
			fallthrough
		default:
			rows := [][]string{{"KIND", "COMMAND", "PATH", "DESCRIPTION"}}
			for _, r := range list.GetResources() {
				about := fmt.Sprintf("%.70s", r.GetDescription())
				if about != r.GetDescription() {
					about += "…"
				}
				rows = append(rows, []string{r.GetKind(), strings.TrimSpace(r.GetCommand() + " " + r.GetHint()), oneLine(r.GetPath()), about})
			}
			err = printTable(rows)
		}
		for _, problem := range list.GetProblems() {
			fmt.Fprintf(os.Stderr, "\n%s\n", printable(explain(problem)))
		}
		return err
	})
	return cmd
}
