package install

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/skep-agent/skep/host/policy"
	"github.com/skep-agent/skep/sdk"
)

var (
	variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	// ownVariable matches those that the sandbox sets itself.
	ownVariable = regexp.MustCompile(`(?i)^(SKEP_.*|PLUGIN_.*|.*_PROXY|HOME|PATH|TMPDIR)$`)
	programName = regexp.MustCompile(`^\w[\w.+-]*$`)
	// A server may echo any other header, or the whole request for another method, and so hand the plugin the key.
	keyHeader = regexp.MustCompile(`(?i)^(authorization|[a-z-]*(api-?key|-token|subscription-key))$`)
	keyPrefix = regexp.MustCompile(`^([A-Za-z-]+ )?$`)
	route     = regexp.MustCompile(`^(GET|POST) /\S*$`)
)

// vet refuses what no user can approve, and gives the manifest's hosts their one spelling.
func vet(m *sdk.Manifest) (err error) {
	asked := &m.Permissions
	if asked.Checkpoints {
		return errors.New(`only Skep's own plugin can have "checkpoints"`)
	}
	for i, host := range asked.Hosts {
		if asked.Hosts[i], err = policy.NetTarget(host); err != nil {
			return fmt.Errorf("in its hosts, %w", err)
		}
	}
	for _, variable := range asked.Env {
		if !variableName.MatchString(variable) || ownVariable.MatchString(variable) {
			return fmt.Errorf("%q is not a variable that a plugin can be given", variable)
		}
	}
	for _, program := range asked.Programs {
		if !programName.MatchString(program) {
			return fmt.Errorf("%q is not a program's name", program)
		}
	}
	// What the user reads in a review must not be able to pass for Skep's own words.
	shown := slices.Concat([]string{m.Version, m.Description}, asked.Read, asked.Write)
	for _, hook := range m.Hooks {
		shown = append(shown, hook.Tools...)
	}
	for _, signIn := range m.SignIns {
		shown = append(shown, signIn.Provider, signIn.AuthorizeURL, signIn.TokenURL)
	}
	for _, api := range m.APIs {
		shown = append(shown, api.Name)
		if !keyHeader.MatchString(api.KeyHeader) || !keyPrefix.MatchString(api.KeyPrefix) {
			return fmt.Errorf("its API %q would send the key as %q, which a server might echo. Use Authorization or x-api-key", api.Name, api.KeyHeader+": "+api.KeyPrefix+"KEY")
		}
		if i := slices.IndexFunc(api.Routes, func(r string) bool { return !route.MatchString(r) }); i >= 0 {
			return fmt.Errorf("its route %q must be GET or POST and a path", api.Routes[i])
		}
	}
	for _, text := range shown {
		if len(text) > maxShown || strings.ContainsFunc(text, hidden) {
			return fmt.Errorf("%.60q must be one line of at most %d bytes, with no hidden characters", text, maxShown)
		}
	}
	seen := map[name]bool{}
	for _, n := range namesOf(m) {
		if seen[n] {
			return fmt.Errorf("it has the %s %s twice", n.Kind, n.Name)
		}
		if seen[n] = true; n.isOwn() {
			return fmt.Errorf("the %s name %s is kept for Skep", n.Kind, n.Name)
		}
	}
	return vetTools(m.Tools)
}

// vetTools refuses what would break or swell every request.
func vetTools(tools []sdk.ToolSpec) error {
	size := 0
	for _, tool := range tools {
		var schema struct{ Type any }
		if json.Unmarshal(tool.Parameters, &schema) != nil || schema.Type != "object" {
			return fmt.Errorf(`the parameters of its tool %s need "type": "object"`, tool.Name)
		}
		size += len(tool.Description) + len(tool.Parameters)
	}
	if size > maxToolsKB<<10 {
		return fmt.Errorf("its tools' descriptions and schemas would add %d KB to every request, and may add %d", size>>10, maxToolsKB)
	}
	return nil
}

const maxShown, maxToolsKB = 500, 48

// hidden spares the joiners that emoji and some scripts need.
func hidden(r rune) bool { return !unicode.IsGraphic(r) && !unicode.Is(unicode.Join_Control, r) }

// live are the folders of running programs' sockets and of the kernel, which no mount can make safe to read.
var live = []string{"/proc", "/sys", "/dev", "/run", "/var/run", "/private/var/run", "/tmp/.X11-unix"}

// realPaths returns where a manifest's paths lead on this machine, or why one can't be opened.
func (l *Library) realPaths(paths []string, write bool) (found []string, _ error) {
	at := l.Place("")
	for _, declared := range paths {
		path, err := realPath(at.Absolute(declared))
		if err != nil {
			return nil, fmt.Errorf("its path %s can't be used: %w", declared, err)
		}
		meets := func(other string) bool { return policy.Within(path, other) || policy.Within(other, path) }
		info, err := os.Stat(path)
		switch {
		case slices.ContainsFunc(at.Private, meets):
			return nil, fmt.Errorf("its path %s would open Skep's own data, which holds your keys", declared)
		case write && meets(l.Install):
			return nil, fmt.Errorf("its path %s would let it change Skep itself", declared)
		case slices.ContainsFunc(live, meets), err == nil && !info.IsDir() && !info.Mode().IsRegular():
			return nil, fmt.Errorf("its path %s would open devices or other programs' sockets", declared)
		}
		found = append(found, path)
	}
	return found, nil
}

// realPath follows the links in as much of a path as exists.
func realPath(path string) (string, error) {
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		return filepath.EvalSymlinks(path)
	}
	dir, err := realPath(filepath.Dir(path))
	return filepath.Join(dir, filepath.Base(path)), err
}
