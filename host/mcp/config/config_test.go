package config

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skep-agent/skep/host/hosttest"
)

func sourceWith(t *testing.T, text string) Source {
	source := Shared(t.TempDir())
	hosttest.Write(t, source.Path(), text)
	return source
}

// summary has each server's name, and its entry or its mistake.
func summary(servers []Server) string {
	var lines []string
	for _, s := range servers {
		text := string(hosttest.Must(json.Marshal(s.Entry)))
		if s.Err != nil {
			text = s.Err.Error()
		}
		lines = append(lines, s.Name+" "+text)
	}
	return strings.Join(lines, "\n")
}

func TestFilesAreReadAsPeopleAndOtherAgentsWriteThem(t *testing.T) {
	for text, want := range map[string]string{
		"\ufeff// mine\r\n{\"mcpServers\": {\"a\": {\"command\": \"x\", \"args\": [1, true,],},},}":           `a {"command":"x","args":["1","true"]}`,
		`{"servers": {"a": {"type": "stdio", "command": "x"}}, "inputs": []}`:                                 `a {"command":"x"}`,
		`{"mcpServers": {"a": {"type": "streamable-http", "serverUrl": "https://a.test/"}}}`:                  `a {"type":"http","url":"https://a.test/"}`,
		`{"mcpServers": {"a": {"command": "x", "enabled": false, "autoApprove": []}}}`:                        `a {"command":"x","disabled":true}`,
		"{\"mcpServers\": {\"b\": {\"command\": \"x\"},\n\"a\": {\"args\": \"x\"}}}":                          "line 2: \"args\" must be a list in [ ], but is a JSON string.\nb {",
		`{"mcpServers": {"a": {"command": "x", "url": "https://a.test/"}}}`:                                   `it needs either a "command" or a "url"`,
		`{"mcpServers": {"a": {"url": "a.test/mcp"}}}`:                                                        `must start with https://`,
		`{"mcpServers": {"a": {"command": "x", "includeTools": [], "excludeTools": ["b"]}}}`:                  `"enabledTools":[],"disabledTools":["b"]}`,
		`{"mcpServers": {"a": {"url": "https://a.test/", "auth": {"CLIENT_ID": "i", "CLIENT_SECRET": "s"}}}}`: `"oauth":{"clientId":"i","clientSecret":"s"}`,
		`{"mcpServers": {"a": {"url": "https://a.test/", "auth": "oauth"}}}`:                                  `a {"url":"https://a.test/"}`,
		`{"mcpServers": {"a": null}}`: `it needs either`,
		`{"a": {"command": "x"}}`:     `"a" is not "mcpServers"`,
		`{"mcpServers": []}`:          `must be an object`,
		`{"mcpServers": {`:            `line 2`,
	} {
		servers, err := sourceWith(t, text).Read()
		got := summary(servers)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s gave %s, want %s", text, got, want)
		}
	}
}

func TestAChangeKeepsTheRestOfTheFile(t *testing.T) {
	const text = "{\r\n  // mine\r\n  \"servers\": {\r\n    \"a\": {\"command\": \"x\", \"unknown\": 1}\r\n  }\r\n}\r\n"
	source := sourceWith(t, text)
	if err := source.Add("b", Entry{URL: "https://b.test/?a=1&b=2"}, false); err != nil {
		t.Fatal(err)
	}
	servers := hosttest.Must(source.Read())
	if len(servers) != 2 || servers[1].URL != "https://b.test/?a=1&b=2" || source.Add("b", Entry{Command: "y"}, false) == nil {
		t.Fatal("got", summary(servers))
	}
	if err := servers[1].Remove(); err != nil || hosttest.Must(source.Text()) != text {
		t.Errorf("got %q, %v", hosttest.Must(source.Text()), err)
	}
	if source.Replace("what it never had", "{}") == nil || hosttest.Must(source.Text()) != text {
		t.Error("it replaced a text that had changed")
	}
}

func TestAProjectsFileCannotBeALinkOut(t *testing.T) {
	outside, source := sourceWith(t, `{"mcpServers": {"a": {"command": "x"}}}`), Shared(t.TempDir())
	if err := os.Symlink(outside.Path(), source.Path()); err != nil {
		t.Fatal(err)
	}
	if servers, err := source.Read(); err == nil || source.Add("b", Entry{Command: "y"}, false) == nil {
		t.Error("got", summary(servers))
	}
}

func TestVariablesAreFilledInOnce(t *testing.T) {
	lookup := func(name string) (string, bool) { return "${OTHER}", name == "SET" }
	entry := Entry{Command: "~/x", Args: []Value{"${SET}", "${env:SET}", "${workspaceFolder}/a", "$SET"}}
	if got := hosttest.Must(entry.Expand("/p", "/h", lookup)).Target(); got != "/h/x ${OTHER} ${OTHER} /p/a $SET" {
		t.Error("got", got)
	}
	unset := func(string) (string, bool) { return "", false }
	if got := hosttest.Must(Entry{Command: "${A:-usual}"}.Expand("", "", unset)).Command; got != "usual" {
		t.Error("got", got)
	}
	if _, err := (Entry{Command: "${A}"}).Expand("", "", unset); err == nil {
		t.Error("an unset variable passed")
	}
}

func TestOtherAgentsServersAreOffered(t *testing.T) {
	home, project := t.TempDir(), t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", "")
	hosttest.Write(t, filepath.Join(home, ".claude.json"), `{"mcpServers": {"a": {"command": "x"}}, "projects": {
		"`+project+`": {"mcpServers": {"b": {"command": "y"}}}, "/other": {"mcpServers": {"c": {"command": "z"}}}}}`)
	hosttest.Write(t, filepath.Join(home, ".codex/config.toml"), "[mcp_servers.d]\nurl = 'https://d.test/'\nbearer_token_env_var = 'KEY'\ntool_timeout_sec = 90\n")
	hosttest.Write(t, filepath.Join(project, ".vscode/mcp.json"), "{")
	offers, problems := Offers(home, project)
	var servers []Server
	for _, offer := range offers {
		servers = append(servers, offer.Server)
	}
	const want = `b {"command":"y"}` + "\n" + `a {"command":"x"}` + "\n" + `d {"url":"https://d.test/","headers":{"Authorization":"Bearer ${KEY}"},"timeoutSeconds":90}`
	if got := summary(servers); got != want || len(problems) != 1 {
		t.Errorf("got %s, and %v", got, problems)
	}
}
