package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skep-agent/skep/host/api"
	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/host/grant"
)

func permissionsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "permissions", Short: "Show what each process may reach in this project", Args: cobra.NoArgs}
	asJSON := jsonFlag(cmd)
	session := cmd.Flags().StringP("session", "s", "", "include what was granted to the session `ID`")
	cmd.RunE = withProject(func(ctx context.Context, skep *api.Service, project string, _ []string) error {
		list, err := skep.ListPermissions(ctx, &apipb.ListPermissionsRequest{Project: project, Session: *session})
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(list)
		}
		var blocks []string
		for _, holder := range list.GetHolders() {
			blocks = append(blocks, describeHolder(holder))
		}
		var grants []string
		for _, g := range list.GetGrants() {
			grants = append(grants, fmt.Sprintf("%s (by %s)", grant.Words(g.GetPermission()), g.GetBy()))
		}
		blocks = append(blocks, section("Grants", grants), section("Detected, not prevented", list.GetDetected()))
		if fallback := list.GetFallback(); fallback != nil {
			blocks = append(blocks, section("Why not bubblewrap", []string{explain(fallback)}))
		}
		_, err = fmt.Print(printable(strings.Join(blocks, "\n")))
		return err
	})
	return cmd
}

func section(title string, lines []string) string {
	return title + "\n" + indent(cmp.Or(strings.Join(lines, "\n"), "none"), "  ") + "\n"
}

func describeHolder(h *apipb.Holder) string {
	var out strings.Builder
	switch h.GetRunner() {
	case "":
		fmt.Fprintf(&out, "%s (not confined)\n", h.GetName())
	case "none":
		fmt.Fprintf(&out, "%s (UNCONFINED, sha256 %.12s)\n", h.GetName(), h.GetHash())
	default:
		fmt.Fprintf(&out, "%s (confined by %s, sha256 %.12s)\n", h.GetName(), h.GetRunner(), h.GetHash())
	}
	row := func(label string, lines ...string) {
		if len(lines) == 0 {
			lines = []string{"none"}
		}
		for _, line := range lines {
			fmt.Fprintf(&out, "  %-10s%s\n", label, line)
			label = ""
		}
	}
	if len(h.GetTools()) > 0 {
		row("tools", strings.Join(h.GetTools(), ", "))
	}
	for _, files := range h.GetFiles() {
		what := files.GetWhat()
		if files.GetBy() != "" {
			what += " by " + files.GetBy()
		}
		row(files.GetAccess(), wrap(append([]string{what + ":"}, files.GetPaths()...), 88)...)
	}
	row("network", reachLines(h.GetNetwork())...)
	row("secrets", reachLines(h.GetSecrets())...)
	row("programs", h.GetPrograms()...)
	if len(h.GetReceives()) > 0 {
		row("receives", reachLines(h.GetReceives())...)
	}
	if len(h.GetLimits()) > 0 {
		row("limits", h.GetLimits()...)
	}
	for _, gap := range h.GetGaps() {
		row("GAP", wrap(strings.Fields(gap.GetBoundary()+": "+gap.GetText()), 88)...)
	}
	if h.GetRunner() != "" && len(h.GetGaps()) == 0 {
		row("enforced", "all of this, by the operating system")
	}
	return out.String()
}

func reachLines(reaches []*apipb.Reach) (lines []string) {
	for _, reach := range reaches {
		line := reach.GetName()
		if reach.GetDetail() != "" {
			line += ", " + reach.GetDetail()
		}
		if reach.GetBy() != "" {
			line += " (by " + reach.GetBy() + ")"
		}
		lines = append(lines, line)
	}
	return lines
}

// wrap joins words into lines of about the given width.
func wrap(words []string, width int) []string {
	lines := []string{words[0]}
	for _, word := range words[1:] {
		if last := &lines[len(lines)-1]; len(*last)+len(word) < width {
			*last += " " + word
		} else {
			lines = append(lines, "  "+word)
		}
	}
	return lines
}
