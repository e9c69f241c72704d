package models_test

import (
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/skep-agent/skep/host/hosttest"
	"github.com/skep-agent/skep/host/models"
	"github.com/skep-agent/skep/sdk/pb"
)

func load(t *testing.T, content, ref string) (*models.Model, models.Credentials, error) {
	path := filepath.Join(t.TempDir(), "models.json")
	hosttest.Write(t, path, content)
	list, err := models.Load(path, []string{"openai-completions"}, nil)
	if err != nil {
		return nil, models.Credentials{}, err
	}
	m, err := list.Find(ref)
	if err != nil {
		return nil, models.Credentials{}, err
	}
	credentials, err := m.Credentials(t.Context())
	return m, credentials, err
}

const clean = `{"providers": {
  "z": {
    "api": "openai-completions",
    "baseUrl": "http://127.0.0.1:1/v1",
    "apiKey": "KEY",
    "models": [{"id": "org/m", "contextWindow": 64000}]
  },
  "a": {"api": "openai-completions", "baseUrl": "http://127.0.0.1:2", "models": [{"id": "n"}]}
}}`

func with(old, changed string) string { return strings.Replace(clean, old, changed, 1) }

func TestTheFileReadsTheSameHoweverAnEditorSavesIt(t *testing.T) {
	for name, content := range map[string]string{
		"clean":        clean,
		"BOM and CRLF": "\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16":       hosttest.Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)),
		"comments":     "/* mine */" + with("64000}", "64000,},") + " // the end",
		"Pi's keys":    with(`"id"`, `"reasoning": true, "cost": {"input": 0.5}, "input": ["text"], "id"`),
	} {
		for _, ref := range []string{"", "z/org/m", "org/m"} {
			m, c, err := load(t, content, ref)
			if err != nil || m.Ref() != "z/org/m" || m.GetContextWindow() != 64000 || c.Key != "KEY" {
				t.Errorf("%s, %q: got %v, %v, %v", name, ref, m, c, err)
			}
		}
	}
}

func TestAKeyComesFromTextAVariableOrACommand(t *testing.T) {
	t.Setenv("A_KEY", " secret\n")
	for value, want := range map[string]string{"$A_KEY": "secret", "${A_KEY}": "secret", "a$$b$": "a$b$", "$!a": "!a", "!echo run": "run"} {
		if _, c, err := load(t, with("KEY", value), ""); c.Key != want {
			t.Errorf("%s: got %q (%v), want %q", value, c.Key, err, want)
		}
	}
}

func TestAMistakeIsNamedWithItsLineAndAFix(t *testing.T) {
	for want, content := range map[string]string{
		"line 6, column 5": with(`"KEY",`, `"KEY"`),
		`line 6: "contextWindow" must be a whole number`: with("64000", `"64k"`),
		`line 6: "models" must be a list`:                with(`[{"id": "org/m", "contextWindow": 64000}]`, "{}"),
		`line 6: a model of "z" has no "id"`:             with(`"id"`, `"name"`),
		`line 2: the provider "z" has no "models"`:       with(`"models"`, `"model"`),
		`line 4: z/org/m needs a "baseUrl"`:              with("http://", ""),
		`has a user name`:                                with("http://", "http://me:pw@"),
		`line 3: no plugin speaks`:                       with("openai-completions", "openai"),
		`there is no "providers"`:                        with("providers", "provider"),
		`used twice`:                                     with(`"a"`, `"z"`),
		"needs $UNSET_KEY":                               with("KEY", "$UNSET_KEY"),
		"exit status 3":                                  with("KEY", "!exit 3"),
		"exit status 4: locked":                          with("KEY", "!echo locked >&2; exit 4"),
		"line 5, column 15: this is not a JSON value":    with(`"KEY"`, "sk-secret"),
		`each of "models" must be an object`:             with(`[{"id": "org/m", "contextWindow": 64000}]`, `["m"]`),
		"line break":                                     with("KEY", `a\nb`),
		"No model is set up":                             " \n",
	} {
		_, _, err := load(t, content, "z/org/m")
		if failure := pb.AsError(err); !strings.Contains(failure.GetMessage(), want) || failure.GetFix() == "" {
			t.Errorf("got %q with the fix %q, want %q", failure.GetMessage(), failure.GetFix(), want)
		}
	}
}

func TestTheExampleLoads(t *testing.T) {
	if _, _, err := load(t, models.Example, ""); err != nil {
		t.Error(err)
	}
}
