package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skep-agent/skep/host/api"
	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/host/transfer"
	"github.com/skep-agent/skep/sdk/pb"
)

func sessionForkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "fork [NODE]", Args: cobra.MaximumNArgs(1),
		Short: "Copy a session up to a message of yours, by default the last, and print that to edit",
	}
	asJSON := jsonFlag(cmd)
	return onSession(cmd, func(ctx context.Context, skep *api.Service, id string, args []string) error {
		turn, err := findNode(ctx, skep, id, strings.Join(args, ""))
		if err == nil && turn == 0 {
			turn, err = lastTurn(ctx, skep, id)
		}
		if err != nil {
			return err
		}
		return fork(ctx, skep, &apipb.ForkRequest{Session: id, Turn: turn}, *asJSON)
	})
}

func lastTurn(ctx context.Context, skep *api.Service, id string) (uint32, error) {
	got, err := skep.GetSession(ctx, &apipb.GetSessionRequest{Session: id})
	if err != nil {
		return 0, err
	}
	for _, node := range slices.Backward(got.GetNodes()) {
		if node.Own() != nil {
			return node.GetId(), nil
		}
	}
	return 0, pb.BadRequestf("This branch has no message of yours.").WithFix("`skep session clone` copies it whole.")
}

func sessionCloneCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "clone", Short: "Copy a session's current branch into a new session"}
	asJSON := jsonFlag(cmd)
	return onSession(cmd, func(ctx context.Context, skep *api.Service, id string, _ []string) error {
		return fork(ctx, skep, &apipb.ForkRequest{Session: id}, *asJSON)
	})
}

func fork(ctx context.Context, skep *api.Service, req *apipb.ForkRequest, asJSON bool) error {
	made, err := skep.Fork(ctx, req)
	switch {
	case err != nil:
		return err
	case asJSON:
		return printJSON(made)
	}
	tell("Made session %[1]s. `skep run -s %[1]s PROMPT` goes on with it.", made.GetSession().GetId())
	printDraft(made.GetDraft())
	return nil
}

func sessionExportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "export", Short: "Write a session as Markdown or JSONL",
		Long: `Write a session's current branch as Markdown, or its whole tree as JSONL, which "import" reads.
The format is Markdown, unless --format or the file's name says jsonl.`,
	}
	req := new(apipb.ExportRequest)
	cmd.Flags().Func("format", "`markdown` or jsonl", func(name string) error {
		formats := map[string]apipb.Format{"markdown": apipb.Format_FORMAT_MARKDOWN, "md": apipb.Format_FORMAT_MARKDOWN, "jsonl": apipb.Format_FORMAT_JSONL}
		if req.Format = formats[strings.ToLower(name)]; req.GetFormat() == apipb.Format_FORMAT_UNSPECIFIED {
			return errors.New("the formats are markdown and jsonl")
		}
		return nil
	})
	cmd.Flags().BoolVar(&req.Private, "private", false, "put !! commands in the Markdown too")
	file := cmd.Flags().StringP("output", "o", "", "write a new `file` instead of stdout")
	return onSession(cmd, func(ctx context.Context, skep *api.Service, id string, _ []string) error {
		if req.Session = id; !cmd.Flags().Changed("format") && strings.HasSuffix(*file, ".jsonl") {
			req.Format = apipb.Format_FORMAT_JSONL
		}
		exported, err := skep.Export(ctx, req)
		if err != nil {
			return err
		}
		data := exported.GetData()
		if exported.GetPrivate() {
			tell("The export has your !! commands and their output.")
		}
		if len(data) > transfer.MaxSize && req.GetFormat() == apipb.Format_FORMAT_JSONL {
			tell("The export is larger than the %d MiB that an import takes.", transfer.MaxSize>>20)
		}
		if *file != "" {
			return writeNew(*file, data)
		}
		if isTerminal(os.Stdout) {
			data = []byte(printable(string(data)))
		}
		_, err = os.Stdout.Write(data)
		return err
	})
}

func writeNew(path string, data []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return pb.Setupf("Can't %v.", err).WithFix("Give a new file's name, or use > to replace a file.")
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(path)
	}
	return err
}

func sessionImportCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "import FILE", Short: "Make a session in this folder from Skep's JSONL or a session file of Pi's; - is stdin", Args: cobra.ExactArgs(1)}
	asJSON := jsonFlag(cmd)
	cmd.RunE = withProject(func(ctx context.Context, skep *api.Service, project string, args []string) (err error) {
		file := os.Stdin
		if args[0] != "-" {
			if file, err = os.Open(args[0]); err != nil {
				return pb.Setupf("Can't %v.", err)
			}
			defer file.Close()
		}
		data, err := io.ReadAll(io.LimitReader(file, transfer.MaxSize+1))
		if err != nil {
			return pb.Setupf("Can't %v.", err)
		}
		imported, err := skep.Import(ctx, &apipb.ImportRequest{Project: project, Data: data})
		switch {
		case err != nil:
			return err
		case *asJSON:
			return printJSON(imported)
		}
		for _, note := range imported.GetNotes() {
			tell("%s", note)
		}
		s := imported.GetSession()
		tell("Imported %q. `skep run -s %s PROMPT` goes on with it, using %s.", s.GetTitle(), s.GetId(), cmp.Or(oneLine(s.GetModel()), "your default model"))
		fmt.Println(s.GetId())
		return nil
	})
	return cmd
}
