package main

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/skep-agent/skep/host/api"
	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/host/install"
	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/pb"
)

const pluginSources = `
  ./folder                               a plugin that is built
  plugin.tar.gz, plugin.zip              an archive of one
  https://host/plugin.zip --sha256 SUM   a download, with its checksum
  https://host/plugin.git [--ref REF]    a repository, cloned and built in a sandbox`

func pluginInstallCommand() *cobra.Command {
	const short = "Review what a plugin asks for, and install it"
	cmd := &cobra.Command{Use: "install SOURCE", Short: short, Long: short + ":\n" + pluginSources, Args: cobra.ExactArgs(1)}
	return withReview(cmd, func(req *apipb.ReviewPluginRequest, args []string) { req.Source = args[0] })
}

func pluginUpdateCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "update NAME [SOURCE]", Short: "Get a plugin afresh. It asks only if the plugin wants more", Args: cobra.RangeArgs(1, 2)}
	return withReview(cmd, func(req *apipb.ReviewPluginRequest, args []string) {
		if req.Update = args[0]; len(args) > 1 {
			req.Source = args[1]
		}
	})
}

// withReview has cmd review a plugin and install it. Aim says which.
func withReview(cmd *cobra.Command, aim func(req *apipb.ReviewPluginRequest, args []string)) *cobra.Command {
	req, approval := new(apipb.ReviewPluginRequest), new(apipb.InstallPluginRequest)
	flags := cmd.Flags()
	flags.StringVar(&req.Sha256, "sha256", "", "refuse an archive whose checksum isn't `SUM`")
	flags.StringVar(&req.Ref, "ref", "", "take the branch, tag or commit `REF` of a repository")
	flags.BoolVar(&req.Dev, "dev", false, "follow the folder, and reload the plugin when it is rebuilt")
	flags.BoolVar(&approval.Replace, "replace", false, "let it take the name of another plugin's tool or command")
	here := flags.Bool("project", false, "turn it on in this project alone")
	yes, asJSON := yesFlag(cmd), jsonFlag(cmd)
	cmd.RunE = withHost(func(ctx context.Context, skep *api.Service, args []string) (err error) {
		if os.Getenv(sdk.OutputLimitEnv) != "" {
			return pb.Setupf("This is one of the agent's commands, and those can't install plugins.").WithFix("The user can, in a terminal of their own.")
		}
		aim(req, args)
		if req.Folder, err = os.Getwd(); err != nil {
			return err
		}
		if *here {
			if approval.Project, err = currentProject(ctx, skep); err != nil {
				return err
			}
		}
		if install.IsRemote(req.GetSource()) {
			fmt.Fprintln(os.Stderr, "Fetching it. A first build can take a few minutes.")
		}
		review, err := skep.ReviewPlugin(ctx, req)
		if err != nil {
			return err
		}
		approval.Review = review.GetReview()
		if !review.GetSettled() {
			if err := approve(ctx, review, approval, *yes, *asJSON); err != nil {
				return err
			}
		}
		done, err := skep.InstallPlugin(ctx, approval)
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(done)
		}
		fmt.Println(printable(outcome(review, approval.GetProject())))
		return nil
	})
	return cmd
}

// approve shows the review, and fails unless the user agrees. --yes alone gives no other plugin's name away.
func approve(ctx context.Context, review *apipb.ReviewPluginResponse, approval *apipb.InstallPluginRequest, yes, asJSON bool) error {
	out, question := os.Stdout, "Install it?"
	if asJSON {
		out = os.Stderr
	}
	fmt.Fprint(out, describePlugin(review.GetPlugin()))
	if old := review.GetInstalled(); old != nil {
		fmt.Fprintln(out, printable(fmt.Sprintf("It replaces the %s plugin from %s.", old.GetName(), oneLine(old.GetSource()))))
		question = "Replace it?"
	}
	if yes {
		return nil
	}
	if err := confirm(ctx, question); err != nil || approval.GetReplace() {
		return err
	}
	for _, take := range review.GetTakes() {
		if err := confirm(ctx, take+" Agree?"); err != nil {
			return err
		}
	}
	approval.Replace = true
	return nil
}

func outcome(review *apipb.ReviewPluginResponse, project string) string {
	switch p, old := review.GetPlugin(), review.GetInstalled(); {
	case old == nil:
		return fmt.Sprintf("Installed %s. It is on in %s.", p.GetName(), cmp.Or(project, "all projects"))
	case review.GetSettled() && old.GetHash() == p.GetHash():
		return fmt.Sprintf("%s is up to date.", p.GetName())
	case review.GetSettled():
		return fmt.Sprintf("Updated %s. It wants no more than you approved.", p.GetName())
	default:
		return fmt.Sprintf("Updated %s.", p.GetName())
	}
}
