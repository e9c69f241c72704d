package workspace

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skep-agent/skep/sdk/pb"
)

// A gitEntry is what git's status says of one path.
type gitEntry struct {
	from string
	// The modes are git's, and blob is HEAD's.
	headMode, workMode, blob                string
	untracked, staged, unstaged, conflicted bool
	// removed says that HEAD has it, and the index doesn't.
	removed    bool
	attributes map[string]string
}

// named returns an attribute's value, unless it is turned off.
func (e *gitEntry) named(attribute string) string {
	if e.attributes[attribute] == "unset" {
		return ""
	}
	return e.attributes[attribute]
}

const (
	modeAbsent     = "000000"
	modeExecutable = "100755"
	modeLink       = "120000"
	modeRepository = "160000"
)

// compareTree returns nil if the project is in no repository.
func (r *review) compareTree(settings map[string][]byte) (*pb.Changes, error) {
	home, err := os.MkdirTemp(r.terms.GetScratch(), "home")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(home)
	err = furnish(home)
	for name, text := range settings {
		err = errors.Join(err, replaceFile(filepath.Join(home, name), text))
	}
	git := repositoryAt(r.ctx, home, ".")
	if err != nil || git.top == "" {
		return nil, err
	}
	config, err := git.run("", "config", "-z", "--list")
	if err != nil {
		return nil, err
	}
	entries, err := git.status(config)
	if err != nil {
		return nil, err
	}
	paths := slices.Sorted(maps.Keys(entries))
	listed := paths[:min(len(paths), maxListed)]
	if err := git.readAttributes(listed, entries); err != nil {
		return nil, err
	}
	endings := endingsOf(config)
	changes := &pb.Changes{More: uint32(len(paths) - len(listed))}
	for _, file := range listed {
		if f := r.againstHead(file, entries[file], endings); f != nil {
			changes.Files = append(changes.Files, f)
		}
	}
	return changes, r.ctx.Err()
}

// status runs with each filter of the config turned off, and enters no submodule, whose config may have more.
func (r *repository) status(config string) (map[string]*gitEntry, error) {
	cmd := r.command("", "-c", "core.hooksPath=/dev/null", "status", "--porcelain=v2", "-z", "--untracked-files=all", "--renames", "--ignore-submodules=dirty", "--", ".")
	count := 0
	for setting := range strings.SplitSeq(config, "\x00") {
		if key, _, _ := strings.Cut(setting, "\n"); strings.HasPrefix(key, "filter.") {
			cmd.Env = append(cmd.Env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", count, key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=", count))
			count++
		}
	}
	var complaint strings.Builder
	cmd.Env, cmd.Stderr = append(cmd.Env, fmt.Sprint("GIT_CONFIG_COUNT=", count)), &complaint
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("git status: %w: %.200q", err, complaint.String())
	}
	project, err := filepath.Abs(".")
	return parseStatus(string(out), strings.TrimPrefix(project+"/", r.top+"/")), err
}

// parseStatus reads porcelain version 2. Its paths are from the checkout's top, and start with prefix.
func parseStatus(out, prefix string) map[string]*gitEntry {
	entries := map[string]*gitEntry{}
	at := func(file string) *gitEntry {
		file = strings.TrimSuffix(strings.TrimPrefix(file, prefix), "/")
		if entries[file] == nil {
			entries[file] = &gitEntry{headMode: modeAbsent}
		}
		return entries[file]
	}
	for out != "" {
		var record string
		record, out, _ = strings.Cut(out, "\x00")
		switch kind, rest, _ := strings.Cut(record, " "); kind {
		case "?":
			e := at(rest)
			if e.untracked, e.unstaged = true, true; strings.HasSuffix(rest, "/") {
				e.workMode = modeRepository
			}
		case "1", "2": // XY sub mH mI mW hH hI [score] path
			f := strings.SplitN(rest, " ", 7+int(kind[0]-'0'))
			e := at(f[len(f)-1])
			e.staged, e.unstaged, e.headMode, e.workMode, e.blob = f[0][0] != '.', f[0][1] != '.', f[2], f[4], f[5]
			if e.removed = f[0][0] == 'D'; kind == "2" {
				e.from, out, _ = strings.Cut(out, "\x00")
				e.from = strings.TrimPrefix(e.from, prefix)
			}
		case "u": // XY sub m1 m2 m3 mW h1 h2 h3 path
			f := strings.SplitN(rest, " ", 10)
			e := at(f[9])
			e.conflicted, e.headMode, e.workMode, e.blob = true, f[3], f[5], f[7]
		}
	}
	// Where a new file has taken the old name, that one is what HEAD's has become.
	for _, e := range entries {
		if old := entries[e.from]; old != nil {
			old.headMode, old.blob, old.staged = e.headMode, e.blob, true
			e.from, e.headMode = "", modeAbsent
		}
	}
	return entries
}

func (r *repository) readAttributes(paths []string, entries map[string]*gitEntry) error {
	out, err := r.run(strings.Join(paths, "\x00"), "check-attr", "-z", "--stdin", "text", "crlf", "eol", "filter", "working-tree-encoding")
	for answer := range slices.Chunk(strings.Split(out, "\x00"), 3) {
		if e := entries[answer[0]]; e != nil && len(answer) == 3 && answer[2] != "unspecified" {
			if e.attributes == nil {
				e.attributes = map[string]string{}
			}
			e.attributes[answer[1]] = answer[2]
		}
	}
	return err
}

// againstHead returns nil for a file that neither HEAD nor the folder has, nor the index.
func (r *review) againstHead(file string, e *gitEntry, endings endings) *pb.ChangedFile {
	state := &pb.GitState{Untracked: e.untracked, Staged: e.staged, Unstaged: e.unstaged}
	if e.headMode == modeRepository || e.workMode == modeRepository {
		const why = "It is a repository of its own."
		if e.untracked {
			state.Uncommittable = why
		}
		own := &pb.FileVersion{Kind: pb.FileKind_FILE_KIND_REPOSITORY}
		return &pb.ChangedFile{Path: []byte(file), Before: own, After: own, Unshown: why, Fixed: why, Git: state}
	}
	var before version
	now := asFile(r.versionNow(file))
	if e.headMode != modeAbsent {
		state.Blob = e.blob
		before = r.withEndings(file, state, e, now, endings)
	}
	// After git rm --cached. If git doesn't ignore it and it has changed, it counts as modified.
	state.Dropped = e.removed && now.exists() && (!e.untracked || before == now)
	f := r.changed(file, before, now)
	if f.Git = state; e.from != "" {
		f.From = []byte(e.from)
	}
	switch filter := cmp.Or(e.named("filter"), e.named("working-tree-encoding")); {
	case r.isPrivate(f):
		f.Unshown, f.Fixed = "It isn't shown, since it is private.", "It can't be reverted, since it is private."
		state.Uncommittable = "It is private."
	case e.conflicted:
		f.Fixed, state.Uncommittable = "It is part of a merge that isn't finished.", "It has a conflict."
	case state.GetDropped():
		f.Unshown, state.Unstaged = "Its removal from git is staged. It stays in the folder.", false
		f.Fixed = f.GetUnshown()
	case before == now && e.from == "" && !e.staged:
		return nil
	case before == now && e.from == "":
		f.Unshown = "Only the version that is staged differs from HEAD."
		f.Fixed, state.Uncommittable = f.GetUnshown(), f.GetUnshown()
	case filter != "":
		f.Unshown = fmt.Sprintf("Git converts it with %q, which Skep doesn't run for a diff. It may be unchanged.", filter)
		f.Fixed = f.GetUnshown()
	}
	return f
}

type headKey struct {
	blob string
	crlf bool
}

var headIDs memo[headKey, objectID]

// headVersion has the working file's permissions, but for those that git records.
func (r *review) headVersion(state *pb.GitState, e *gitEntry, now version) version {
	key := headKey{state.GetBlob(), state.GetCrlf()}
	id, found := headIDs.get(key)
	if !found {
		data, err := r.head(state)
		if errors.Is(err, errLarge) {
			return version{kind: pb.FileKind_FILE_KIND_LARGE}
		} else if err != nil {
			return version{kind: pb.FileKind_FILE_KIND_UNCOPIED}
		}
		id = idOf(data)
		headIDs.set(key, id)
	}
	if e.headMode == modeLink {
		return version{kind: pb.FileKind_FILE_KIND_LINK, id: id}
	}
	v := version{pb.FileKind_FILE_KIND_FILE, 0o644, id}
	if now.kind == v.kind {
		if v.mode = now.mode; e.workMode == e.headMode {
			return v
		}
	}
	if v.mode &^= 0o111; e.headMode == modeExecutable {
		v.mode |= v.mode & 0o444 >> 2
	}
	return v
}
