package models

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/skep-agent/skep/sdk/pb"
)

// Credentials are what a model's requests carry. Only the gateway gets them.
type Credentials struct {
	// Key is empty for a server that needs none.
	Key    string
	Header http.Header
}

// Problem returns why the model can't be used now, without running anything.
func (m *Model) Problem() *pb.Error {
	problem := m.problem
	for _, value := range append(slices.Sorted(maps.Values(m.headers)), m.key) {
		if problem == nil && !strings.HasPrefix(value, "!") {
			_, problem = m.expand(value)
		}
	}
	return problem
}

// Credentials reads the model's key and headers from wherever models.json says.
func (m *Model) Credentials(ctx context.Context) (Credentials, error) {
	c := Credentials{Header: http.Header{}}
	if problem := m.Problem(); problem != nil {
		return c, problem
	}
	for name, value := range m.headers {
		resolved, err := m.resolve(ctx, value)
		if err != nil {
			return c, err
		}
		if !httpguts.ValidHeaderFieldName(name) {
			return c, pb.Setupf("The provider %s has a header named %q.", m.GetProvider(), name).WithFix("Mend it in %s.", m.path)
		}
		c.Header.Set(name, resolved)
	}
	var err error
	c.Key, err = m.resolve(ctx, m.key)
	return c, err
}

// KeySource says where the key comes from, without giving it away. It is empty if there is none.
func (m *Model) KeySource() string {
	switch {
	case m.key == "":
		return ""
	case strings.HasPrefix(m.key, "!"):
		return `the command in "apiKey" in ` + m.path
	case variable.FindString(m.key) == m.key:
		return m.key
	default:
		return `"apiKey" in ` + m.path
	}
}

func (m *Model) resolve(ctx context.Context, value string) (string, error) {
	var problem *pb.Error
	if command, ok := strings.CutPrefix(value, "!"); ok {
		value, problem = m.run(ctx, command)
	} else {
		value, problem = m.expand(value)
	}
	if value = strings.TrimSpace(value); problem == nil && !httpguts.ValidHeaderFieldValue(value) {
		problem = pb.Errorf(pb.ErrorKind_ERROR_KIND_AUTH, "A key or header of %s has a line break or a control character in it.", m.GetProvider()).
			WithFix("Check what %s points to.", m.path)
	}
	if problem != nil {
		return "", problem
	}
	return value, nil
}

// variable matches $NAME, ${NAME}, and the escapes $$ and $!.
var variable = regexp.MustCompile(`\$([$!]|[A-Za-z_]\w*|\{[A-Za-z_]\w*\})`)

func (m *Model) expand(value string) (expanded string, problem *pb.Error) {
	return variable.ReplaceAllStringFunc(value, func(match string) string {
		name := strings.Trim(match[1:], "{}")
		if name == "$" || name == "!" {
			return name
		}
		if os.Getenv(name) == "" {
			problem = pb.Errorf(pb.ErrorKind_ERROR_KIND_AUTH, "The provider %s needs $%s, which is not set.", m.GetProvider(), name).
				WithFix("Export it before you start Skep, or change %s.", m.path)
		}
		return os.Getenv(name)
	}), problem
}

// run runs the user's own command, outside any project, such as a password manager's.
func (m *Model) run(ctx context.Context, command string) (string, *pb.Error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", command)
	cmd.Dir, cmd.WaitDelay = filepath.Dir(m.path), time.Second
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		err = fmt.Errorf("%w: %.300s", err, bytes.TrimSpace(exit.Stderr))
	}
	if err != nil {
		return "", pb.Errorf(pb.ErrorKind_ERROR_KIND_AUTH, "The command that gives the key of %s failed: %v.", m.GetProvider(), err).
			WithFix("It is in %s. Run it yourself to see why.", m.path)
	}
	return string(out), nil
}
