package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/skep-agent/skep/host/api"
	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/host/models/catalogue"
	"github.com/skep-agent/skep/host/settings"
	"github.com/skep-agent/skep/sdk/pb"
)

func authCommand() *cobra.Command {
	cmd := providersCommand("auth", "Give providers their keys, and see where each comes from")
	cmd.AddCommand(
		providersCommand("list", "List the providers, and where each one's key comes from"),
		loginCommand("login", "Sign in with the browser where the provider offers that, and else store a key", true),
		loginCommand("set", "Store a key, from a hidden prompt or from stdin", false),
		logoutCommand(),
	)
	return cmd
}

func providersCommand(name, short string) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs}
	asJSON := jsonFlag(cmd)
	cmd.RunE = withHost(func(ctx context.Context, skep *api.Service, _ []string) error {
		list, err := skep.ListProviders(ctx, new(apipb.ListProvidersRequest))
		switch {
		case err != nil:
			return err
		case *asJSON:
			return printJSON(list)
		}
		rows, rest := [][]string{{"PROVIDER", "KEY"}}, [][]string(nil)
		for _, p := range list.GetProviders() {
			switch {
			case p.GetKeySource() != "" && !p.GetReady() && !p.GetStored():
				rest = append(rest, []string{p.GetName(), "from " + p.GetKeySource() + ", but not ready: see `skep models`"})
			case p.GetKeySource() != "":
				rows = append(rows, []string{p.GetName(), "from " + p.GetKeySource()})
			case p.GetVariable() != "":
				rest = append(rest, []string{p.GetName(), "none: log in, or export $" + p.GetVariable()})
			default:
				rest = append(rest, []string{p.GetName(), "none"})
			}
		}
		return printTable(append(rows, rest...))
	})
	return cmd
}

func loginCommand(name, short string, browser bool) *cobra.Command {
	cmd := &cobra.Command{Use: name + " [PROVIDER]", Short: short, Example: "  pass show anthropic | skep auth set anthropic"}
	cmd.Args = func(_ *cobra.Command, args []string) error {
		if len(args) > 1 {
			return errors.New("a key is never an argument, where other programs could see it: type it at the prompt, or pipe it in")
		}
		return nil
	}
	asJSON := jsonFlag(cmd)
	cmd.RunE = withHost(func(ctx context.Context, skep *api.Service, args []string) error {
		p, err := chooseProvider(ctx, skep, strings.Join(args, ""))
		if err != nil {
			return err
		}
		if browser && p.GetSignIn() && isTerminal(os.Stdin) {
			p, err = signIn(ctx, skep, p)
		} else {
			p, err = setKey(ctx, skep, p)
		}
		switch {
		case err != nil:
			return err
		case *asJSON:
			return printJSON(p)
		}
		fmt.Println(printable(fmt.Sprintf("The key of %s is in %s.", p.GetTitle(), p.GetKeySource())))
		return nil
	})
	return cmd
}

// chooseProvider asks which if name is empty. A wrong name fails before anyone types a key.
func chooseProvider(ctx context.Context, skep *api.Service, name string) (*apipb.ProviderStatus, error) {
	list, err := skep.ListProviders(ctx, new(apipb.ListProvidersRequest))
	if err != nil {
		return nil, err
	}
	if name == "" {
		t := openTerminal()
		if t == nil {
			return nil, pb.Setupf("There is no terminal to ask which provider.").WithFix("Name one that `skep auth` lists.")
		}
		defer t.Close()
		var names []string
		for _, p := range list.GetProviders() {
			names = append(names, p.GetName())
		}
		name, _ = t.prompt(ctx, strings.Join(names, ", ")+"\nWhich provider?")
	}
	for _, p := range list.GetProviders() {
		if p.GetName() == name || catalogue.Named(name).Is(p.GetName()) {
			return p, nil
		}
	}
	_, err = skep.SetKey(ctx, &apipb.SetKeyRequest{Provider: name}) // It says what is wrong with the name.
	return nil, err
}

func setKey(ctx context.Context, skep *api.Service, p *apipb.ProviderStatus) (*apipb.ProviderStatus, error) {
	read := func() ([]byte, error) { return io.ReadAll(io.LimitReader(settings.Text(os.Stdin), 2*api.MaxKeySize)) }
	stdin := int(os.Stdin.Fd())
	if state, err := term.GetState(stdin); err == nil {
		fmt.Fprintf(os.Stderr, "The key of %s (it won't show): ", printable(p.GetTitle()))
		defer fmt.Fprintln(os.Stderr)
		defer term.Restore(stdin, state) //nolint:errcheck // It brings the echo back after Ctrl-C, if there is still a terminal.
		read = func() ([]byte, error) { return term.ReadPassword(stdin) }
	}
	var key []byte
	done := make(chan error, 1)
	go func() {
		var err error
		key, err = read()
		done <- err
	}()
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case err := <-done:
		if err != nil {
			return nil, pb.Setupf("Can't read the key: %v.", err)
		}
	}
	resp, err := skep.SetKey(ctx, &apipb.SetKeyRequest{Provider: p.GetName(), Key: string(key)})
	return resp.GetProvider(), err
}

func signIn(ctx context.Context, skep *api.Service, p *apipb.ProviderStatus) (*apipb.ProviderStatus, error) {
	started, err := skep.SignIn(ctx, &apipb.SignInRequest{Provider: p.GetName()})
	if err != nil {
		return nil, err
	}
	fmt.Fprintf(os.Stderr, "Open this page to sign in to %s. To give a key instead, use `skep auth set %s`.", printable(p.GetTitle()), p.GetName())
	resp, err := awaitBrowser(started.GetUrl(), func(code string) (*apipb.AwaitSignInResponse, error) {
		return skep.AwaitSignIn(ctx, &apipb.AwaitSignInRequest{Id: started.GetId(), Code: code})
	})
	return resp.GetProvider(), err
}

// awaitBrowser opens a sign-in's page, and waits for its end. It also hands await whatever the user pastes.
func awaitBrowser[Resp any](page string, await func(code string) (Resp, error)) (Resp, error) {
	fmt.Fprintf(os.Stderr, "\n\n  %s\n\nIf the browser is on another machine, it ends on a page that can't load. Paste that page's address here.\n", printable(page))
	openBrowser(page)
	go func() {
		for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
			if code := strings.TrimSpace(lines.Text()); code != "" {
				// The call below reports how the sign-in ends. This one, only a paste that was no use.
				if _, err := await(code); pb.AsError(err).GetKind() == pb.ErrorKind_ERROR_KIND_SETUP {
					_ = report(err)
				}
			}
		}
	}()
	return await("")
}

// openBrowser does nothing where there is no desktop. The user has the address either way.
func openBrowser(address string) {
	switch {
	case runtime.GOOS == "darwin":
		_ = exec.Command("open", address).Start()
	case cmp.Or(os.Getenv("DISPLAY"), os.Getenv("WAYLAND_DISPLAY")) != "":
		_ = exec.Command("xdg-open", address).Start()
	}
}

func logoutCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "logout PROVIDER", Short: "Remove a provider's stored key or sign-in", Args: cobra.ExactArgs(1)}
	asJSON := jsonFlag(cmd)
	cmd.RunE = withHost(func(ctx context.Context, skep *api.Service, args []string) error {
		resp, err := skep.SignOut(ctx, &apipb.SignOutRequest{Provider: args[0]})
		switch {
		case err != nil:
			return err
		case *asJSON:
			return printJSON(resp.GetProvider())
		}
		text := "Skep stores no key for " + resp.GetProvider().GetTitle() + " now."
		if source := resp.GetProvider().GetKeySource(); source != "" {
			text += " It still takes one from " + source + "."
		}
		fmt.Println(printable(text))
		return nil
	})
	return cmd
}
