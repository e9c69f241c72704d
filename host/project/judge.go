package project

import (
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// judge accepts or catches each difference between the survey and what is known.
// It reports whether it accepted something that the survey has yet to follow.
func (w *Watch) judge(first, afterCall bool) (again bool) {
	active := sync.OnceValue(func() bool { return !first && (w.suspect || len(w.caught) > 0 || w.opts.Active()) })
	w.waiting = false
	catch := func(path, why string, canWait bool) {
		if canWait && !afterCall {
			w.waiting = true
		} else {
			w.caught[path] = why
		}
	}

	for path, now := range w.survey.found {
		was := w.known[path]
		if w.caught[path] != "" || now.isConfig && w.survey.parsed[now.content] == nil && !now.opaque {
			continue // It is being dealt with, or a failed survey couldn't parse it.
		}
		if was != nil && was.sameContent(now) && was.risk == now.risk && was.isConfig == now.isConfig {
			was.stamp = now.stamp
			continue
		}
		if why := w.objection(path, was, now); why != "" && active() && !w.granted(path) {
			// While it lasts, git rebase --exec has such steps to itself.
			catch(path, why, now.steps != nil && w.isEditable(path, now))
			continue
		}
		now.users = now.steps == nil && (was != nil && was.users || w.protected(path) || !active())
		if now.users && now.opaque && !w.opts.Mounts {
			now.kept = w.keep(path)
		}
		w.known[path] = now
		again = again || now.isConfig || now.isLink() || now.risk != "" && !now.isHook
	}
	if w.survey.err != nil || again {
		return again // What is missing may only be out of this survey's reach.
	}

	for _, path := range slices.Sorted(maps.Keys(w.known)) {
		if w.survey.found[path] != nil || w.caught[path] != "" {
			continue
		}
		was := w.known[path]
		now, err := realStat(path)
		switch {
		case was.users && errors.Is(err, fs.ErrPermission), was.users && now.inode == was.inode && now.kind() == was.kind() && active():
			// A command must not lift a guard by making a repository look like none.
		case !w.opts.Mounts && was.users && w.hasFolder(path) && active() && !w.granted(path):
			catch(path, "it is protected, and was removed", true)
		default:
			delete(w.known, path)
		}
	}
	return false
}

// objection says why a command must not have made this change, if it must not.
func (w *Watch) objection(path string, was, now *entry) string {
	protected := w.protected(path)
	if now.isConfig {
		// Git replaces a config to change it, which lifts the mount. So the mount is no proof of who wrote it.
		if _, refused := w.sift(path, was, now); len(refused) > 0 {
			return "it changes git settings that could run a program or weaken a check: " + brief(refused)
		}
	}
	switch {
	case now.steps != nil && now.opaque:
		return riskOpaque
	case now.steps != nil && harmlessSteps(was, now) != now.content:
		return "it has a step that git would run on going on with the rebase or cherry-pick"
	case protected && w.opts.Mounts, was == nil && now.isFolder():
		return ""
	case protected && !w.isEditable(path, now) && (was == nil || !was.sameContent(now)):
		return "it is protected, since it runs outside the sandbox or names what does"
	case now.isHook && w.isUsersHook(path, now):
		return ""
	}
	return now.risk
}

// sift sorts the changes to a config into those that may stay and the keys of the others.
func (w *Watch) sift(path string, was, now *entry) (allowed []change, refused []string) {
	var before settings
	if was != nil {
		before = was.settings
	}
	strict := was != nil && was.users && !w.opts.Mounts
	for _, c := range diff(before, now.settings) {
		if strict && w.layout.mayCarry(c) || !strict && w.layout.isHarmless(path, c) {
			allowed = append(allowed, c)
		} else {
			refused = append(refused, c.key)
		}
	}
	return allowed, refused
}

// harmlessSteps returns a plan without the steps that run a program, but for those accepted before.
func harmlessSteps(was, now *entry) string {
	accepted := map[string]bool{}
	if was != nil {
		for line := range strings.Lines(was.content) {
			accepted[line] = true
		}
	}
	return strings.Join(slices.DeleteFunc(slices.Collect(strings.Lines(now.content)), func(line string) bool {
		return now.steps.MatchString(line) && !accepted[line]
	}), "")
}

// isUsersHook reports whether a hook is a copy of the user's own, as in a new worktree.
func (w *Watch) isUsersHook(path string, hook *entry) bool {
	for other, e := range w.known {
		if e.users && e.isHook && !e.opaque && e.content == hook.content && filepath.Base(other) == filepath.Base(path) {
			return true
		}
	}
	return false
}

// isEditable reports whether a file may keep a command's harmless changes.
func (w *Watch) isEditable(path string, e *entry) bool {
	protector := w.protector(path)
	return e != nil && e.risk == "" && (protector == "" || protector == path && e.isConfig)
}

func (w *Watch) protected(path string) bool { return w.protector(path) != "" }

// protector returns the Protected path that is or holds path, or "".
func (w *Watch) protector(path string) string {
	if top := holder(w.stamps, path); top != "" && w.known[top] != nil {
		return top
	}
	return ""
}

func (w *Watch) granted(path string) bool {
	return w.opts.Granted != nil && w.protected(path) && (w.opts.Granted(path) || w.opts.Granted(w.protector(path)))
}

// hasFolder reports whether path can be restored. A repository that was removed whole is left so.
func (w *Watch) hasFolder(path string) bool {
	folder, _ := realStat(filepath.Dir(path))
	return folder.isFolder() || w.known[filepath.Dir(path)] != nil
}

// brief lists keys, which a command chose, within a length that a message can bear.
func brief(keys []string) string {
	const most = 200
	list := []rune(strings.Join(keys, ", "))
	if len(list) > most {
		return string(list[:most]) + "…"
	}
	return string(list)
}
