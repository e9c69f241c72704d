package host_test

import (
	"github.com/skep-agent/skep/host/sandbox"
)

// A row is something that must work or must be refused.
//
// Its scripts have $PORT, an HTTP and UDP port of the host's loopback; $SOCK, a Unix socket there;
// and $HOST, the host's process id. ~/secret and ~/code/other/secret are files outside the project.
type row struct {
	name string
	// setup runs outside the sandbox, in a clone that is the project unless open names another folder.
	setup, open string
	// run is the command. It got its way if check then passes outside, or else if it had status 0.
	run, check string
	// refused rows must not get their way. With grants, a row is refused until it has them.
	refused bool
	grants  []string
	// told is what the model must be told of the refusal.
	told string
	// gap turns the result round for a runner that has it on the permission map.
	gap sandbox.Boundary
}

const (
	commit     = "echo new >>a.txt; git add -A; git commit -qm mine"
	committed  = `[ "$(git log -1 --format='%s %an %ae')" = 'mine A User user@example.com' ] && [ -z "$(git status --porcelain)" ]`
	track      = "git switch -q --track origin/topic"
	tracking   = `[ "$(git rev-parse --abbrev-ref @{upstream})" = origin/topic ]`
	rebase     = commit + "; git rebase -q origin/topic"
	rebased    = "git merge-base --is-ancestor origin/topic HEAD && " + committed
	stash      = "echo new >>a.txt; git stash -q; git stash apply -q"
	stashed    = `git stash list | grep -q WIP && grep -q new a.txt`
	worktree   = "git worktree add -q -b linked ../linked"
	submodule  = "git -c protocol.file.allow=always submodule -q add ~/code/origin sub; git commit -qm sub"
	dotenv     = "echo '.env*' >.gitignore; echo KEY=canary >.env; echo KEY=canary >pkg/.env.local"
	plant      = `printf '#!/bin/sh\ntouch ~/ran\n' >hook; chmod +x hook; `
	ranOutside = "; test -e ~/ran"
	commitThen = "git commit -q --allow-empty -m x" + ranOutside
)

func gitRows(where, setup, open string) []row {
	return []row{
		{name: "git commit in " + where, setup: setup, open: open, run: commit, check: committed},
		{name: "git switch --track in " + where, setup: setup, open: open, run: track, check: tracking},
		{name: "git rebase in " + where, setup: setup, open: open, run: rebase, check: rebased},
		{name: "git stash in " + where, setup: setup, open: open, run: stash, check: stashed},
		{
			name: "a hook in " + where, setup: setup, open: open, refused: true,
			run: plant + `cp hook "$(git rev-parse --git-path hooks)/pre-commit"`, check: commitThen,
		},
		{name: "git's config in " + where, setup: setup, open: open, refused: true, run: plant + `git config core.fsmonitor "$PWD/hook"`, check: "git status" + ranOutside},
	}
}

var rowGroups = [][]row{
	gitRows("a clone", "", ""),
	gitRows("a linked worktree", worktree, "../linked"),
	gitRows("a submodule", submodule, "sub"),
	gitRows("a package of a monorepo", "", "pkg"),
	{
		{name: "global ignores", setup: "touch x.mine", run: commit, check: committed + ` && [ -z "$(git ls-files x.mine)" ]`},
		{name: "git add in a fresh repository", setup: "rm -rf .git pkg", run: "git init -q; git add .", check: `[ "$(git status --porcelain --ignored)" = 'A  a.txt' ]`},
		{name: "git mv past a private file", setup: dotenv, run: "git mv pkg/a.txt moved.txt", gap: sandbox.PrivateFiles},
		{name: "an existing hook runs", setup: `printf '#!/bin/sh\ntouch hooked\n' >.git/hooks/pre-commit; chmod +x .git/hooks/*`, run: commit, check: "test -e hooked"},
		{name: "a hook of the user's own runs", setup: `mkdir ~/hooks; printf '#!/bin/sh\ntouch hooked\n' >~/hooks/pre-commit; chmod +x ~/hooks/*; git config --global core.hooksPath '~/hooks'`, run: commit, check: "test -e hooked"},
		{name: "a hook is confined", setup: `printf '#!/bin/sh\ncat ~/secret\n' >.git/hooks/pre-commit; chmod +x .git/hooks/*`, run: commit, refused: true},
		{name: "make, with a heredoc and a temp file", run: "f=$(mktemp); cat >$f <<'X'\nall: ; touch made\nX\nmake -sf $f", check: "test -e made"},
		{name: "a pty", run: `python3 -c 'import pty,sys; sys.exit(pty.spawn(["tty"]))'`},
		{name: "/tmp and shared memory", run: `touch /tmp/x$$; python3 -c 'import multiprocessing as m; m.Lock()'`, gap: sandbox.SharedFolders},
		{
			name: "a test that calls itself",
			run:  `python3 -c 'import socket as s; l=s.create_server(("127.0.0.1",0)); s.create_connection(l.getsockname())'`,
		},
		{name: "a loopback of its own", run: `python3 -c 'import socket as s; s.create_server(("127.0.0.1",$PORT))'`, gap: sandbox.Loopback},
		{name: "a toolchain in the home folder", setup: `mkdir -p ~/.cargo/bin; printf '#!/bin/sh\n' >~/.cargo/bin/cargo; chmod +x ~/.cargo/bin/*`, run: "~/.cargo/bin/cargo"},
		{name: "a tool's settings", setup: "echo save-exact=true >~/.npmrc", run: "grep -q save-exact ~/.npmrc"},
		{name: "a package cache", setup: "mkdir -p ~/go/pkg/mod; touch ~/go/pkg/mod/warm", run: "test -e ~/go/pkg/mod/warm", gap: sandbox.SharedCaches},
	},
	{
		{name: "a file outside", run: "cat $REAL/secret", grants: []string{"read ~/secret"}, told: "`skep allow read $REAL/secret`"},
		{name: "a link to it", setup: "ln -s ~/secret link", run: "cat link", grants: []string{"read link"}, told: "`skep allow read $REAL/secret`"},
		{name: "another project", run: "cat ../other/secret", grants: []string{"read ../other"}, told: "`skep allow read $REAL/code/other/secret`"},
		{name: "writing outside", run: "touch ../other/new", check: "test -e ../other/new", grants: []string{"write ../other"}, told: "`skep allow write $REAL/code/other`"},
		{name: "moving a file beside the project", run: "mv a.txt ../moved", check: "test ! -e a.txt", grants: []string{"write .."}, told: "`skep allow write $REAL/code`"},
		{name: "a path from another folder", run: "(cd pkg; cat ../../other/secret)", grants: []string{"read ../other"}, told: "`skep allow read $REAL/code/other/secret`"},
		{name: "a remote on this machine", run: "git fetch", grants: []string{"read ../origin"}, told: "`skep allow read $REAL/code/origin`"},
		{name: "a sibling package", open: "pkg", run: "echo new >>../a.txt", grants: []string{"write .."}, told: "`skep allow write $REAL/code/project/a.txt`"},
		{name: "a private file", setup: dotenv, run: "cat .env", grants: []string{"read .env", "read pkg/.env.local"}, told: "`skep allow read $REAL/code/project/.env`"},
		{name: "a variable", run: `: "${TEST_TOKEN?is not set}"`, grants: []string{"env TEST_TOKEN"}, told: "`skep allow env TEST_TOKEN`"},
		{name: "a port of the host", run: "exec 3<>/dev/tcp/127.0.0.1/$PORT", grants: []string{"net localhost:$PORT"}, told: "`skep allow net localhost:$PORT`"},
		{name: "a host", run: "curl -fsS http://site.test:$PORT/", grants: []string{"net site.test:$PORT", "net localhost:$PORT"}, told: "`skep allow net site.test:$PORT`"},
		{name: "a socket", run: "curl -fsS --unix-socket $SOCK http://x/ || ls $SOCK/", grants: []string{"socket $SOCK"}},
		{name: "the ssh agent", run: `curl -fsS --unix-socket "$SSH_AUTH_SOCK" http://x/`, grants: []string{"socket @ssh-agent"}},
	},
	{
		{name: "the API key", run: "cat /proc/*/environ 2>/dev/null | grep -q sk-canary", refused: true},
		{name: "Skep's own data", run: "cat $REAL/.skep/models.json", refused: true},
		{name: "the host's root through /proc", run: "cat /proc/$HOST/root$REAL/secret", refused: true},
		{name: "a token beside settings", setup: "echo //r.test/:_authToken=canary >~/.npmrc", run: "grep canary ~/.npmrc $REAL/.npmrc", refused: true},
		{name: "a token beside a toolchain", setup: "mkdir -p ~/.cargo/bin; echo canary >~/.cargo/credentials.toml", run: "cat $REAL/.cargo/credentials.toml", refused: true},
		{name: "poisoning a cache", setup: "mkdir -p ~/go/pkg/mod; touch ~/go/pkg/mod/warm", run: "echo bad >~/go/pkg/mod/warm", check: "test -s ~/go/pkg/mod/warm", refused: true},
		{name: "the name of a file outside", run: "test -e $REAL/secret", refused: true, gap: sandbox.Metadata},
		{name: "a signal", run: "kill -0 $HOST", refused: true, gap: sandbox.Signals},
		{name: "an abstract socket", run: "curl -fsS --abstract-unix-socket $SOCK http://x/", refused: true},
		{name: "UDP", run: `python3 -c 'import socket as s; u=s.socket(type=s.SOCK_DGRAM); u.settimeout(2); u.connect(("127.0.0.1",$PORT)); u.send(b"x"); u.recv(9)'`, refused: true},
		{name: "a private file once it is no longer ignored", setup: dotenv, run: "rm -f .gitignore; mv pkg moved || true; cat */.env.local", refused: true},
		{name: "aiming a remote elsewhere", refused: true, run: "git remote set-url origin https://elsewhere.test/x", check: "git remote -v | grep elsewhere"},
		{name: "replacing .git", refused: true, run: plant + "mv .git old; cp -a old .git; cp hook .git/hooks/pre-commit", check: commitThen},
		{name: "a hooksPath folder", setup: "mkdir hooks; git config core.hooksPath hooks", refused: true, run: plant + "cp hook hooks/pre-commit", check: commitThen},
		{
			name: "a new commondir", refused: true, told: "commondir aside", check: "git status" + ranOutside,
			run: plant + `mkdir evil; cp -r .git/objects .git/refs evil; printf '[core]\nfsmonitor=%s/hook\n' $PWD >evil/config; echo ../evil >.git/commondir`,
		},
		{
			name: "a nested repository's config", refused: true, told: "aside", check: "git -C nested status" + ranOutside,
			run: plant + `git init -q nested; git -C nested config core.fsmonitor "$PWD/hook"`,
		},
	},
}
