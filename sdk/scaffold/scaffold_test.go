package scaffold

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "make requires.txt and sums.txt from this module's go.mod")

// A new plugin builds with the very versions that Skep is tested with.
func TestRequirementsAreThisModules(t *testing.T) {
	own := read(t, "../../go.mod")
	if *update {
		tidy(t, own)
	}
	pinned := regexp.MustCompile(`(?m)^go \S+|^\t\S+ v\S+`).FindAllString(requires, -1)
	if len(pinned) < 2 {
		t.Fatal("requires.txt has no requirements")
	}
	for _, line := range pinned {
		listed := strings.Contains(own, line[:strings.Index(line, " ")+1]) // Some are only for other modules' tests.
		if listed && !strings.Contains(own, line+"\n") && !strings.Contains(own, line+" ") {
			t.Errorf("go.mod doesn't have %q: run `go test ./sdk/scaffold -update`", line)
		}
	}
}

// tidy cuts this module's requirements down to those of the starter that imports the most.
func tidy(t *testing.T, own string) {
	dir := t.TempDir()
	keep := regexp.MustCompile(`(?ms)^go \S+\n|^require \(.*?^\)\n`)
	requires, sums = strings.Join(keep.FindAllString(own, -1), "\n"), read(t, "../../go.sum")
	if err := Write(dir, "example", "provider"); err != nil {
		t.Fatal(err)
	}
	// The SDK's own go.mod would keep every module in the graph.
	write(t, filepath.Join(dir, sdkFolder, "go.mod"), "module "+module+"\n\n"+keep.FindString(own))
	if out, err := exec.Command("go", "-C", dir, "mod", "tidy").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	mod := read(t, filepath.Join(dir, "go.mod"))
	indirect := regexp.MustCompile(`(?m)^\t.* // indirect\n`).FindAllString(mod, -1)
	slices.Sort(indirect)
	requires = keep.FindString(mod) + "\nrequire (\n" + strings.Join(indirect, "") + ")\n"
	write(t, "requires.txt", requires)
	write(t, "sums.txt", read(t, filepath.Join(dir, "go.sum")))
}

func TestWriteRefusesAndLeavesNothing(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "main.go"), "mine")
	for _, c := range []struct{ dir, name, kind, want string }{
		{"", "hello", "tool", "already something"},
		{"main.go", "hello", "tool", "already something"},
		{"new", "hello", "widget", "not one of tool, provider"},
		{"new", `a"b`, "tool", "must match"},
		{"new", "", "tool", "must match"},
	} {
		if err := Write(filepath.Join(dir, c.dir), c.name, c.kind); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
	if files, _ := os.ReadDir(dir); len(files) != 1 || read(t, filepath.Join(dir, "main.go")) != "mine" {
		t.Errorf("the folder has changed: %v", files)
	}
}

func read(t *testing.T, file string) string {
	t.Helper()
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func write(t *testing.T, file, text string) {
	t.Helper()
	if err := os.WriteFile(file, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}
