package main

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/skep-agent/skep/host/api"
	"github.com/skep-agent/skep/host/api/apipb"
)

func modelsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "models", Short: "List the models that are set up", Args: cobra.NoArgs}
	asJSON := jsonFlag(cmd)
	cmd.RunE = withHost(func(ctx context.Context, skep *api.Service, _ []string) error {
		project, _ := currentProject(ctx, skep) // Outside a project, the user's own default holds.
		list, err := skep.ListModels(ctx, &apipb.ListModelsRequest{Project: project})
		switch {
		case err != nil:
			return err
		case *asJSON:
			return printJSON(list)
		case len(list.GetModels()) == 0:
			fmt.Fprintf(os.Stderr, "No model is set up. Add one to %s, like this:\n\n%s\n", list.GetPath(), list.GetExample())
			return nil
		}
		rows := [][]string{{"MODEL", "WINDOW", "ENDPOINT", "STATUS"}}
		for _, m := range list.GetModels() {
			window, status := "-", "ready"
			if tokens := m.GetModel().GetContextWindow(); tokens > 0 {
				window = fmt.Sprint(tokens)
			}
			if problem := m.GetProblem(); problem != nil {
				status = problem.GetMessage() + " " + problem.GetFix()
			} else if m.GetRef() == list.GetDefaultModel() {
				status = "ready, the default"
			}
			rows = append(rows, []string{m.GetRef(), window, m.GetEndpoint(), status})
		}
		if err := printTable(rows); err != nil || list.GetProblem() == nil {
			return err
		}
		return list.GetProblem()
	})
	return cmd
}
