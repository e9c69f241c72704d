package config_test

import (
	"testing"

	"github.com/skep-agent/skep/host/mcp/config"
)

func TestWhichEntriesAProjectCouldSupply(t *testing.T) {
	same, names, runs := [2]bool{}, [2]bool{true, false}, [2]bool{true, true}
	for text, want := range map[string][2]bool{
		`{"command": "npx", "args": ["-y", "@a/files", "~/notes"]}`:        same,
		`{"command": "node", "args": ["./a.js"], "cwd": "~/tool"}`:         same,
		`{"command": "${TOOLS}/server"}`:                                   same,
		`{"command": "npx", "args": ["-y", "@a/files", "."]}`:              names,
		`{"command": "server", "args": ["--root=${workspaceFolder}"]}`:     names,
		`{"url": "https://example.test/?in=${workspaceFolder}"}`:           names,
		`{"command": "./server"}`:                                          runs,
		`{"command": "node", "args": ["."]}`:                               runs,
		`{"command": "node", "args": ["${PWD}/a.js"]}`:                     runs,
		`{"command": "node", "args": ["${SCRIPT:-./a.js}"]}`:               runs,
		`{"command": "uv", "args": ["run", "--directory", ".", "server"]}`: runs,
		`{"command": "python3", "args": ["-m", "server"], "cwd": "."}`:     runs,
		`{"command": "server", "env": {"PYTHONPATH": "."}}`:                runs,
	} {
		entry, err := config.ParseEntry("s", []byte(text))
		if names, runs := entry.Follows(); err != nil || [2]bool{names, runs} != want {
			t.Errorf("%s: got %v, %v, %v", text, names, runs, err)
		}
	}
}
