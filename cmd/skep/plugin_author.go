package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skep-agent/skep/host/api"
	"github.com/skep-agent/skep/host/install"
	"github.com/skep-agent/skep/host/plugin"
	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/conformance"
	"github.com/skep-agent/skep/sdk/pb"
	"github.com/skep-agent/skep/sdk/scaffold"
)

func pluginNewCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "new NAME", Short: "Write a small working plugin, with a test, in a new folder", Args: cobra.ExactArgs(1)}
	kinds := strings.Join(scaffold.Kinds, ", ")
	kind := cmd.Flags().String("kind", "tool", "the `KIND` of plugin: "+kinds)
	cmd.PreRunE = func(_ *cobra.Command, args []string) error {
		if !slices.Contains(scaffold.Kinds, *kind) {
			return fmt.Errorf("the kind %q is not one of %s", *kind, kinds)
		}
		return sdk.CheckName(filepath.Base(args[0]))
	}
	cmd.RunE = withHost(func(_ context.Context, skep *api.Service, args []string) error {
		dir, name := args[0], filepath.Base(args[0])
		if skep.Equipment.Library.Reserved(name) {
			return pb.BadRequestf("The name %s is kept for Skep.", name).WithFix("Choose another.")
		}
		if err := scaffold.Write(dir, name, *kind); err != nil {
			return pb.BadRequestf("Can't write the plugin: %v.", err)
		}
		fmt.Print(printable(fmt.Sprintf("Wrote a %s plugin. Its code is in main.go, and what it asks for in %s. In %s, run:\n\n", *kind, sdk.ManifestFile, dir)),
			"  go build\n  go test\n  skep plugin check\n  skep plugin install --dev .\n")
		return nil
	})
	return cmd
}

func pluginCheckCommand() *cobra.Command {
	const short = "Check that a plugin does what its manifest says"
	cmd := &cobra.Command{Use: "check [FOLDER | BINARY | ARCHIVE]", Short: short, Args: cobra.MaximumNArgs(1),
		Long: short + ". It runs in a sandbox, with an empty project and no network, and is not installed."}
	asJSON := jsonFlag(cmd)
	cmd.RunE = withHost(func(ctx context.Context, skep *api.Service, args []string) error {
		place, err := pluginPlace(append(args, ".")[0])
		if err != nil {
			return err
		}
		counts, subject := map[string]int{}, ""
		err = skep.Equipment.Library.Borrow(ctx, install.Source{Place: place}, func(p *plugin.Plugin) error {
			return skep.Equipment.Try(ctx, p, func(result conformance.Result) {
				verdict := "ok"
				if result.Failure != "" {
					verdict = "FAIL"
				} else if result.Skipped != "" {
					verdict = "skip"
				}
				if counts[verdict]++; *asJSON {
					_ = json.NewEncoder(os.Stdout).Encode(result) // Like any other print.
					return
				}
				if result.Subject != subject {
					subject = result.Subject
					fmt.Println(printable(subject))
				}
				fmt.Printf("  %-4s  %s\n", verdict, result.Claim)
				if why := result.Failure + result.Skipped; why != "" {
					fmt.Println(indent(printable(why), "        "))
				}
			})
		})
		if err != nil {
			return err
		}
		fmt.Fprintf(os.Stderr, "%d passed, %d failed, %d skipped.\n", counts["ok"], counts["FAIL"], counts["skip"])
		if counts["FAIL"] > 0 {
			return exitFailed
		}
		return nil
	})
	return cmd
}

// pluginPlace takes a binary or a manifest to mean its folder.
func pluginPlace(path string) (string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", pb.BadRequestf("There is no plugin to check: %v.", err)
	}
	if !info.IsDir() && (info.Mode()&0o100 != 0 || info.Name() == sdk.ManifestFile) {
		path = filepath.Dir(path)
	}
	return filepath.Abs(path)
}
