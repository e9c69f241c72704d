package config

import (
	"slices"
	"strings"
	"testing"

	"github.com/skep-agent/skep/host/hosttest"
)

func TestASecretIsKnownByTheWordsOfItsName(t *testing.T) {
	for want, names := range map[bool]string{
		true:  "TOKEN GITHUB_PAT PGPASSWORD apiKey X-Api-Key Authorization --api-key AWS_SECRET_ACCESS_KEY DB_PASS SLACK_WEBHOOK_URL Cookie",
		false: "GIT_AUTHOR_NAME AUTHOR AWS_REGION REPO JIRA_URL AUTH_URL TOKEN_FILE KEYBOARD MAX_TOKENS PATH --no-auth",
	} {
		for name := range strings.FieldsSeq(names) {
			if secretName(name) != want {
				t.Errorf("%s gave %v", name, !want)
			}
		}
	}
}

func TestAnEntryIsShownWithoutItsSecrets(t *testing.T) {
	for text, want := range map[string]string{
		`{"url": "https://me:canary@a.test/mcp?team=blue&api_key=canary"}`:               "https://me:***@a.test/mcp?team=blue&api_key=***",
		`{"url": "https://a.test/", "headers": {"Authorization": "Bearer canary"}}`:      `"Authorization=Bearer ***"`,
		`{"command": "x", "args": ["--api-key", "canary", "--token=canary", "rest"]}`:    "x --api-key *** --token=*** rest",
		`{"command": "x", "args": ["-e", "KEY=canary", "Authorization: Bearer canary"]}`: `x -e KEY=*** "Authorization: Bearer ***"`,
		`{"command": "x", "env": {"DB": "postgres://me:canary@db/a", "KEY": "canary"}}`:  "DB=postgres://me:***@db/a KEY=***",
		`{"command": "x", "env": {"A_KEY": "${A}", "B_KEY": "~/b", "KEY": "canary"}}`:    "A_KEY=${A} B_KEY=~/b KEY=***",
		`{"command": "sh", "args": ["--key", "canary", "-c", "KEY=1; run this"]}`:        `-c "KEY=1; run this"`,
	} {
		entry := hosttest.Must(ParseEntry("s", []byte(text)))
		if got := entry.Meaning(); !strings.Contains(got, want) || strings.Contains(got+entry.Target(), "canary") {
			t.Errorf("%s gave %s, want %s", text, got, want)
		}
		if !slices.ContainsFunc(entry.Secrets(), func(secret string) bool { return strings.HasSuffix(secret, "=canary") }) {
			t.Errorf("%s has the secrets %q", text, entry.Secrets())
		}
	}
}
