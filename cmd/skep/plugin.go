package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skep-agent/skep/host/api"
	"github.com/skep-agent/skep/host/api/apipb"
)

func pluginCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "plugin", Short: "Install, list and remove plugins, or write one", Args: cobra.NoArgs}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	cmd.AddCommand(pluginInstallCommand(), pluginUpdateCommand(), pluginListCommand(), pluginShowCommand(),
		pluginSwitchCommand("enable", "on"), pluginSwitchCommand("disable", "off"), pluginRemoveCommand(), pluginNewCommand(), pluginCheckCommand())
	return cmd
}

// listPlugins is for the current project, or for none in a folder that can't be one.
func listPlugins(ctx context.Context, skep *api.Service) (*apipb.ListPluginsResponse, error) {
	project, _ := currentProject(ctx, skep)
	return skep.ListPlugins(ctx, &apipb.ListPluginsRequest{Project: project})
}

func pluginListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the plugins, and whether each is on in this project", Args: cobra.NoArgs}
	asJSON := jsonFlag(cmd)
	cmd.RunE = withHost(func(ctx context.Context, skep *api.Service, _ []string) error {
		list, err := listPlugins(ctx, skep)
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(list)
		}
		rows, notes := [][]string{{"NAME", "VERSION", "STATE", "SHA256", "SOURCE"}}, ""
		for _, p := range list.GetPlugins() {
			rows = append(rows, []string{p.GetName(), cmp.Or(p.GetVersion(), "-"), pluginState(p), fmt.Sprintf("%.12s", cmp.Or(p.GetHash(), "-")), pluginSource(p)})
			if p.GetProblem() != nil {
				notes += "\n" + explain(p.GetProblem()) + "\n"
			}
		}
		for _, p := range list.GetWanted() {
			notes += fmt.Sprintf("\nThis project asks for %s, which is not installed. It names the source %q.\n", p.GetName(), p.GetSource())
		}
		defer fmt.Print(printable(notes))
		return printTable(rows)
	})
	return cmd
}

func pluginState(p *apipb.PluginInfo) string {
	switch {
	case p.GetProblem() != nil:
		return "broken"
	case p.GetEnabled() && p.GetEverywhere():
		return "on"
	case p.GetEnabled():
		return "on here"
	case p.GetEverywhere():
		return "off here"
	}
	return "off"
}

func pluginSource(p *apipb.PluginInfo) string {
	if p.GetDev() {
		return "follows " + p.GetSource()
	}
	return cmp.Or(p.GetSource(), "bundled")
}

func pluginShowCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "show NAME", Short: "Say what an installed plugin may do", Args: cobra.ExactArgs(1)}
	asJSON := jsonFlag(cmd)
	cmd.RunE = withHost(func(ctx context.Context, skep *api.Service, args []string) error {
		if _, err := skep.Equipment.Library.Find(args[0], ""); err != nil {
			return err
		}
		list, err := listPlugins(ctx, skep)
		for _, p := range list.GetPlugins() {
			if p.GetName() != args[0] || p.GetBundled() {
				continue
			}
			if *asJSON {
				return printJSON(p)
			}
			fmt.Print(describePlugin(p))
		}
		return err
	})
	return cmd
}

// describePlugin is the review, as a terminal shows it.
func describePlugin(p *apipb.PluginInfo) string {
	var out strings.Builder
	fmt.Fprintln(&out, strings.TrimSpace(p.GetName()+" "+p.GetVersion()))
	fmt.Fprintf(&out, "  says    %q\n  from    %s\n  sha256  %s\n", p.GetDescription(), oneLine(p.GetSource()), p.GetHash())
	fmt.Fprintf(&out, "  adds    %s\n\n", cmp.Or(strings.Join(p.GetOffers(), ", "), "nothing"))
	if len(p.GetAsks()) == 0 {
		fmt.Fprintln(&out, "It asks for nothing: no files, no network and no secrets.")
	} else {
		fmt.Fprintln(&out, "It may do this, and nothing else:")
	}
	for _, ask := range p.GetAsks() {
		fmt.Fprintf(&out, "  %s %s\n", map[bool]string{true: "NEW", false: "-"}[ask.GetAdded()], ask.GetText())
		if ask.GetWarning() != "" {
			fmt.Fprintf(&out, "    Warning: %s\n", ask.GetWarning())
		}
	}
	for _, warning := range append(p.GetTakes(), p.GetWarnings()...) {
		fmt.Fprintf(&out, "Warning: %s\n", warning)
	}
	if p.GetProblem() != nil {
		fmt.Fprintln(&out, explain(p.GetProblem()))
	}
	return printable(out.String())
}

func pluginSwitchCommand(verb, state string) *cobra.Command {
	cmd := &cobra.Command{Use: verb + " NAME", Short: "Turn a plugin " + state + " in this project", Args: cobra.ExactArgs(1)}
	all := cmd.Flags().BoolP("all", "a", false, "turn it "+state+" in all projects")
	cmd.RunE = withHost(func(ctx context.Context, skep *api.Service, args []string) (err error) {
		req := &apipb.SwitchPluginRequest{Name: args[0], Enabled: state == "on"}
		if !*all {
			if req.Project, err = currentProject(ctx, skep); req.GetProject() == "" {
				return err
			}
		}
		if _, err := skep.SwitchPlugin(ctx, req); err != nil {
			return err
		}
		fmt.Println(printable(fmt.Sprintf("%s is %s in %s.", args[0], state, cmp.Or(req.GetProject(), "all projects"))))
		return nil
	})
	return cmd
}

func pluginRemoveCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "remove NAME", Short: "Delete Skep's copy of a plugin, and end its processes", Args: cobra.ExactArgs(1)}
	yesFlag(cmd) // Its source is left alone, so there is nothing to confirm.
	_ = cmd.Flags().MarkHidden("yes")
	cmd.RunE = withHost(func(ctx context.Context, skep *api.Service, args []string) error {
		if _, err := skep.RemovePlugin(ctx, &apipb.RemovePluginRequest{Name: args[0]}); err != nil {
			return err
		}
		fmt.Printf("Removed %s.\n", args[0])
		return nil
	})
	return cmd
}
