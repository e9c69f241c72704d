package project_test

import (
	"context"
	"errors"
	"testing"

	"github.com/skep-agent/skep/host/policy"
)

func TestWhichFilesArePrivate(t *testing.T) {
	const ignoring = "repo .; echo '.env*' > .gitignore; "
	for _, c := range []struct{ name, script, root, private string }{
		{name: "ignored, at any depth", script: ignoring + "mkdir -p a/b; touch .env .envrc a/b/.env.local a/env", private: ".env .envrc a/b/.env.local"},
		{name: "not ignored", script: "repo .; touch .env"},
		{name: "tracked", script: ignoring + "touch .env.test; git add -f .env.test"},
		{name: "ignored globally", script: "repo .; mkdir -p ~/.config/git; echo .env > ~/.config/git/ignore; touch .env", private: ".env"},
		{name: "a nested repository's rules", script: "repo .; repo x; echo .env > x/.gitignore; touch .env x/.env", private: "x/.env"},
		{name: "no repository", script: "touch .env .env.example .env.sample .env.template", private: ".env"},
		{name: "the rest of a monorepo", script: ignoring + "mkdir app api; touch api/.env", root: "/app", private: "api/.env"},
		{name: "links", script: ignoring + "touch keys ../far; ln -s keys .env; ln -s ../far .env.far; ln -s .git/config .env.git", private: "keys"},
		{name: "dependencies and a virtualenv", script: ignoring + "mkdir -p node_modules/a .env; touch node_modules/a/.env"},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := newRig(t, c.script)
			r.root += c.root
			r.wantPaths("Private", r.open().facts().Private, c.private)
		})
	}
}

func TestAFileBecomesPrivateWhenItIsMadeOrIgnored(t *testing.T) {
	r := newRig(t, "repo .; printf '.env\n.env.c\n' > .gitignore; touch .env.a .env.b .env.c; git add -f .env.c").open()
	for _, step := range [][2]string{
		{"mkdir -p a/b; touch a/b/.env", "a/b/.env"},
		{"mv a z", "z/b/.env"},
		{"rm -r z; echo .env.a >> .gitignore", ".env.a"},
		{"echo .env.b >> .git/info/exclude", ".env.a .env.b"},
		{"git rm -q --cached .env.c", ".env.a .env.b .env.c"},
	} {
		r.sh(step[0])
		r.wantPaths(step[0], r.facts().Private, step[1])
	}
}

func TestAPrivateFileStaysSo(t *testing.T) {
	r := newRig(t, "repo .; echo '.env*' > .gitignore; touch .env keys; ln -s keys .env.link").open()
	for _, script := range []string{"rm .gitignore .env.link", "git add -f .env", "rm -rf .git; repo ."} {
		r.call(script)
		r.wantPaths(script, r.facts().Private, ".env keys")
	}
	r.watch.Close()
	r.wantPaths("in the next host", r.open().facts().Private, ".env keys")
}

func TestFilesArePrivateWhenGitCannotBeAsked(t *testing.T) {
	r := newRig(t, "repo .; touch .env .env.example")
	r.options.Confined = func(context.Context, policy.Project, string, string, ...string) (string, int, error) {
		return "", 0, errors.New("no sandbox")
	}
	r.wantPaths("Private", r.open().facts().Private, ".env")
}
