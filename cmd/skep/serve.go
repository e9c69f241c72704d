package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/skep-agent/skep/frontend"
	"github.com/skep-agent/skep/host/api"
	"github.com/skep-agent/skep/sdk/pb"
)

func serveCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "serve", Short: "Give the window's UI to a browser on this machine", Args: cobra.NoArgs}
	port := cmd.Flags().Uint16P("port", "p", 0, "listen on this `port` instead of a free one")
	cmd.RunE = withHost(func(ctx context.Context, skep *api.Service, _ []string) error {
		listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", *port))
		if err != nil {
			return pb.Setupf("Can't %v.", err).WithFix("Choose another --port, or leave it out.")
		}
		token := rand.Text()
		server := &http.Server{Handler: skep.Guard(frontend.Assets(), token), ReadHeaderTimeout: 10 * time.Second}
		defer context.AfterFunc(ctx, func() { _ = server.Close() })()

		// A browser sends no fragment to any server, so the token stays out of logs.
		fmt.Printf("http://%s/#token=%s\n", listener.Addr(), token)
		fmt.Fprintln(os.Stderr, "Open that address, and keep it to yourself: it can run the agent. Ctrl-C stops the server.")
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	return cmd
}
