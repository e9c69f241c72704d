package machine

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"
)

// forModels are the variables that hold providers' keys, or say where those belong. They stay in the host.
var forModels = strings.Fields(`*_API_KEY HF_TOKEN SCW_SECRET_KEY ANTHROPIC_BASE_URL OPENAI_BASE_URL OLLAMA_CONTEXT_LENGTH`)

// AdoptLogin gives this process the PATH, tool variables, editor and API keys of the user's login shell, if a desktop
// launcher started it without them. A shell's start-up can be slow: call it while the window opens,
// and wait for it before the first [Survey].
func AdoptLogin(ctx context.Context) error {
	if os.Getenv("TERM") != "" {
		return nil // A terminal's variables are the user's choice.
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	// It is interactive because version managers set themselves up in .bashrc or .zshrc, which may print too.
	shell, mark := cmp.Or(os.Getenv("SHELL"), "/bin/sh"), rand.Text()
	cmd := exec.CommandContext(ctx, shell, "-l", "-i", "-c", "echo "+mark+"; /usr/bin/env -0")
	cmd.Dir, cmd.WaitDelay = home, 100*time.Millisecond // An agent that it starts may keep its output open.
	out, err := cmd.Output()
	_, environ, found := strings.Cut(string(out), mark+"\n")
	if !found {
		return fmt.Errorf("can't learn PATH from %s: %w", shell, cmp.Or(err, io.ErrUnexpectedEOF))
	}
	for variable := range strings.SplitSeq(environ, "\x00") {
		name, value, _ := strings.Cut(variable, "=")
		loginVariables.Store(name, value)
		// Skep's own folders have been chosen by now, and must not move.
		if _, isPlace := places[name]; !strings.HasPrefix(name, "XDG_") && (isPlace || name == "VISUAL" || matches(name, inherited) || matches(name, forModels) || slices.Contains(certificates, name)) {
			if err := os.Setenv(name, value); err != nil {
				return err
			}
		}
	}
	return nil
}

// loginVariables has all the login shell's variables, by name.
var loginVariables sync.Map

// Variable returns one of this process's, or else of the login shell's, if [AdoptLogin] has read those.
func Variable(name string) (string, bool) {
	if value, set := os.LookupEnv(name); set {
		return value, true
	}
	value, set := loginVariables.Load(name)
	text, _ := value.(string)
	return text, set
}
