package project_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/skep-agent/skep/host/hosttest"
)

func TestLayouts(t *testing.T) {
	const plain = ".git/config .git/hooks "
	for _, c := range []struct{ name, script, root, worktree, repository, protected string }{
		{name: "no repository"},
		{name: "a clone", script: "repo .", protected: plain},
		{
			name: "a linked worktree", script: "repo ../main; git -C ../main worktree add -q ../project", repository: "../main/.git",
			protected: ".git ../main/.git/config ../main/.git/hooks ../main/.git/worktrees/project/commondir ../main/.git/worktrees/project/gitdir",
		},
		{
			name: "a submodule", script: "repo ../lib; repo .; submodule add ../lib", root: "lib", repository: ".git/modules/lib",
			protected: "lib/.git .git/modules/lib/config .git/modules/lib/hooks",
		},
		{
			name: "a package in a monorepo", script: "repo .; hook app/hooks/pre-commit; git config core.hooksPath app/hooks",
			root: "app", worktree: ".", repository: ".git", protected: plain + "app/hooks",
		},
		{
			name: "a clone with others in it", script: "repo ../lib; repo .; submodule add ../lib; repo vendor/x; git init -q --bare bare",
			protected: plain + "lib/.git .git/modules/lib/config .git/modules/lib/hooks vendor/x/.git/config vendor/x/.git/hooks bare/config bare/hooks",
		},
		{name: "a gitfile that names another's repository", script: "repo ../other; echo gitdir: ../other/.git > .git", protected: ".git"},
		{name: "a gitfile that names another's worktree", script: "repo ../a; git -C ../a worktree add -q ../b; cp ../b/.git .", protected: ".git"},
		{name: "a link to another's repository", script: "repo ../other; ln -s ../other/.git ."},
		{name: "a folder below dotfiles", script: "repo ~; mkdir ~/notes", root: "../home/notes"},
		{name: "husky", script: "repo .; hook .husky/_/pre-commit; git config core.hooksPath .husky/_", protected: plain + ".husky"},
		{name: "a global hooksPath", script: "repo .; mkdir hooks; git config --global core.hooksPath hooks", protected: plain + "hooks"},
		{name: "hooks at the top", script: "repo .; hook pre-push; touch Makefile; git config core.hooksPath .", protected: plain + "pre-push"},
		{name: "a linked hook", script: "repo .; hook bin/check.sh; ln -s ../../bin/check.sh .git/hooks/pre-commit", protected: plain + "bin/check.sh"},
		{name: "linked hooks", script: "repo .; rm -r .git/hooks; mkdir hooks; ln -s ../hooks .git/hooks", protected: ".git/config hooks"},
		{name: "hooks linked to outside", script: "repo .; mv .git/hooks ..; ln -s ../../hooks .git/hooks", protected: ".git/config"},
		{
			name: "includes", script: "repo .; git config include.path ../a; git config -f a includeIf.onbranch:x.path b; git config -f b include.path a",
			protected: plain + "a b",
		},
		{name: "the user's own config", script: "mv ~/.gitconfig gitconfig; ln -s $PWD/gitconfig ~/.gitconfig", protected: "gitconfig"},
		{name: "FIFOs", script: "repo .; rm .git/config; mkfifo .git/config .git/hooks/pre-commit; mkdir x; mkfifo x/.git", protected: ".git/hooks"},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := newRig(t, c.script)
			r.root = filepath.Join(r.root, c.root)
			facts := r.open().facts()
			r.wantPaths("Worktree", []string{facts.Worktree}, c.worktree)
			r.wantPaths("Repository", facts.Repository, c.repository)
			r.wantPaths("Protected", facts.Protected, c.protected)
		})
	}
}

func TestOpeningLeavesNothingInTheProject(t *testing.T) {
	r := newRig(t, "repo .; git config core.hooksPath missing").open()
	r.want("git status --porcelain --ignored; ls -A", ".git")
}

func TestSkepsProgramsAreProtectedAndItsFoldersLeftOut(t *testing.T) {
	r := newRig(t, "hook bin/skep; repo data/x; touch data/.env")
	r.options.Installed = []string{r.root + "/bin/skep", "/usr/bin/git"}
	r.options.Private = []string{r.root + "/data"}
	facts := r.open().facts()
	r.wantPaths("Protected and Private", append(facts.Protected, facts.Private...), "bin/skep")
}

func TestFactsAreNewOnlyWhenSomethingChanged(t *testing.T) {
	r := newRig(t, "repo .; echo .env > .gitignore; touch .env .env.example").open()
	before, confined := r.facts(), r.confined.Load()
	r.call("mkdir -p a/b; touch a/b/c; git add .; commit; git switch -qc next; rm -r a")
	if r.facts() != before || r.asked.Load() != 0 || r.confined.Load() != confined {
		t.Errorf("ordinary work gave new facts, or cost %d and %d round trips", r.asked.Load(), r.confined.Load()-confined)
	}
	for _, script := range []string{"git config user.name Grace", "cp .env new; mv new .env", "mv .git/hooks old; mkdir .git/hooks"} {
		before, changed := r.facts(), r.changed.Load()
		r.sh(script)
		hosttest.Eventually(t, "the change is announced", func() bool { return r.changed.Load() > changed })
		if r.facts() == before {
			t.Errorf("%s: the facts are the same", script)
		}
	}
}

func TestTheSandboxGetsTheUsersSettingsLessSecrets(t *testing.T) {
	r := newRig(t, "repo .")
	r.sh(`g() { git config --global "$@"; }
		g includeIf.gitdir:$PWD/.path work; git config -f ~/work user.email ada@work.example
		g includeIf.gitdir:/elsewhere/.path play; git config -f ~/play user.name Player
		g alias.last 'log -1 --format="%s #"'; g commit.gpgsign true; g core.excludesFile '~/ignore'; echo '*.swp' > ~/ignore
		mkdir -p ~/.config/git; echo '*.bin binary' > ~/.config/git/attributes
		g credential.helper SECRET; g http.extraHeader SECRET; g github.token SECRET; g url.https://SECRET@example.com.insteadOf x:
		g alias.api '!curl -H "Authorization: SECRET"'; g alias.up 'push https://a:SECRET@example.com'`)
	facts := r.open().facts()
	if config := facts.HomeFiles[".gitconfig"]; strings.Contains(config, "SECRET") {
		t.Errorf("a secret is in:\n%s", config)
	}
	r.home = r.sandboxHome(*facts)
	r.want("git config user.name; git config user.email; git config commit.gpgsign; git last", "Ada\nada@work.example\ntrue\nfirst #")
	r.want("git check-ignore a.swp; git check-attr binary a.bin", "a.swp\na.bin: binary: set")
}

func TestAChangeToTheUsersSettingsIsSeen(t *testing.T) {
	r := newRig(t, "repo .").open()
	r.sh("git config --global user.name Grace")
	if config := r.facts().HomeFiles[".gitconfig"]; !strings.Contains(config, "Grace") {
		t.Errorf("the new name is not in:\n%s", config)
	}
}
