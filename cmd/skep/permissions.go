package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skep-agent/skep/host/api"
	"github.com/skep-agent/skep/host/api/apipb"
)

func permissionsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "permissions", Short: "Show what each process may reach in this project", Args: cobra.NoArgs}
	asJSON := jsonFlag(cmd)
	cmd.RunE = withHost(func(ctx context.Context, skep *api.Service, _ []string) error {
		project, err := currentProject(ctx, skep)
		if err != nil {
			return err
		}
		list, err := skep.ListPermissions(ctx, &apipb.ListPermissionsRequest{Project: project})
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
		_, err = fmt.Print(printable(strings.Join(blocks, "\n")))
		return err
	})
	return cmd
}

func describeHolder(h *apipb.Holder) string {
	var out strings.Builder
	if h.GetRunner() == "" {
		fmt.Fprintf(&out, "%s (not confined)\n", h.GetName())
	} else {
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
		row(files.GetAccess(), wrap(append([]string{files.GetWhat() + ":"}, files.GetPaths()...), 88)...)
	}
	row("network", h.GetNetwork()...)
	row("secrets", h.GetSecrets()...)
	row("programs", h.GetPrograms()...)
	return out.String()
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
