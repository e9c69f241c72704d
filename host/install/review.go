package install

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skep-agent/skep/host/machine"
	"github.com/skep-agent/skep/host/settings"
	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/pb"
)

// A Review is a plugin that waits for the user's word. Its files are already
// out of their source's reach, so what is installed is what was shown.
type Review struct {
	ID string
	*Entry
	// Old is the plugin that it would replace, and Approved what that may do.
	Old      *Entry
	Approved []Ask
	// Taken are the names that it would take, to which the user has yet to agree.
	Taken []Take
	// Dropped is the guarding that the old one did and this doesn't, and Unguarded the names in its hooks that match no tool.
	Dropped   []Ask
	Unguarded []string
	// Settled says that it is an update which wants no more, and guards no less.
	Settled bool

	work, files string
}

// Review fetches a plugin, and builds it if need be. Updating, if set, names the plugin that it must be.
func (l *Library) Review(ctx context.Context, source Source, updating string) (_ *Review, err error) {
	r := &Review{ID: rand.Text()}
	if r.work, err = os.MkdirTemp(l.Scratch, "review"); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = os.RemoveAll(r.work)
			if _, told := errors.AsType[*pb.Error](err); !told && ctx.Err() == nil {
				err = pb.BadRequestf("Can't install from %s: %v.", source, err)
			}
		}
	}()
	if r.files, err = l.fetch(ctx, &source, r.work); err != nil {
		return nil, err
	}
	if r.Entry, err = l.examine(r.files, source); err != nil {
		return nil, err
	}
	if updating != "" && r.Name != updating {
		return nil, fmt.Errorf("the plugin there is called %s, not %s", r.Name, updating)
	}
	if r.Hash, err = seal(r.files, r.Manifest); err != nil {
		return nil, err
	}
	if err := l.suits(r.Manifest); err != nil {
		return nil, err
	}
	if err := l.compare(r); err != nil {
		return nil, err
	}
	// Any plugin can give itself another's name, so one from elsewhere inherits no approval unless the user names it.
	if r.Old != nil && (updating == "" && r.Old.Source.Place != source.Place || source.Dev && !r.Old.Source.Dev) {
		r.Settled = false
	}
	l.reviews.Store(r.ID, r)
	return r, nil
}

const maxManifest = 1 << 20

// readManifest returns a folder's manifest as plain JSON, however an editor saved it.
func readManifest(dir string) ([]byte, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	switch info, err := root.Stat(sdk.ManifestFile); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, errors.New("there is no " + sdk.ManifestFile + " at its top")
	case err != nil:
		return nil, err
	case info.Size() > maxManifest:
		return nil, errors.New("its " + sdk.ManifestFile + " is over 1 MB")
	}
	text := json.RawMessage("{}")
	if _, err := settings.Read(filepath.Join(dir, sdk.ManifestFile), &text); err != nil {
		// The folder may be Skep's own copy, whose path means nothing to the user.
		return nil, errors.New(strings.TrimSuffix(strings.ReplaceAll(pb.AsError(err).GetMessage(), dir+"/", "its "), "."))
	}
	return text, nil
}

// examine returns the plugin in a folder as it would be recorded, but for its hash.
func (l *Library) examine(dir string, source Source) (_ *Entry, err error) {
	r := record{Source: source}
	if r.Manifest, err = readManifest(dir); err != nil {
		return nil, err
	}
	m, err := sdk.ParseManifest(r.Manifest)
	if err != nil {
		return nil, fmt.Errorf("in its %s, %w", sdk.ManifestFile, err)
	}
	if r.Read, err = l.realPaths(m.Permissions.Read, false); err != nil {
		return nil, err
	}
	if r.Write, err = l.realPaths(m.Permissions.Write, true); err != nil {
		return nil, err
	}
	e := &Entry{record: r}
	e.Name = m.Name
	e.Manifest, err = r.parse()
	return e, err
}

// seal makes sure that a copy can be run, and returns its hash.
func seal(dir string, m *sdk.Manifest) (string, error) {
	if err := checkLinks(dir); err != nil {
		return "", err
	}
	command := filepath.Join(dir, m.Command[0])
	if info, err := os.Stat(command); err != nil || !info.Mode().IsRegular() {
		return "", fmt.Errorf("its manifest runs %q, and there is no such file. Build it first", m.Command[0])
	}
	if err := os.Chmod(command, 0o755); err != nil { // Many zip files keep no modes.
		return "", err
	}
	return hashOf(dir)
}

// suits checks a manifest against this machine's programs and keys.
func (l *Library) suits(m *sdk.Manifest) error {
	for _, program := range m.Permissions.Programs {
		if _, err := machine.Program(program, ""); err != nil {
			return err
		}
	}
	return l.keyless(m.Permissions.Env)
}

// keyless fails if one of the variables holds a provider's key.
func (l *Library) keyless(variables []string) error {
	if len(variables) == 0 {
		return nil
	}
	keys, err := l.Keys()
	if i := slices.IndexFunc(variables, func(name string) bool { return slices.Contains(keys, name) }); i >= 0 {
		return fmt.Errorf("it asks for $%s, which holds a provider's key, and no plugin gets one", variables[i])
	}
	return err
}

// compare sets the review against the plugins that are there now.
func (l *Library) compare(r *Review) error {
	bundled, err := l.Bundled()
	if err != nil {
		return err
	}
	installed, err := l.Entries("")
	if err != nil {
		return err
	}
	if reserved(r.Name, bundled) {
		return fmt.Errorf("the name %s is kept for Skep", r.Name)
	}
	if r.Takes, err = takesOf(r.Manifest, bundled, installed); err != nil {
		return err
	}
	r.Taken, r.Unguarded = r.Takes, unknownTools(r.Manifest, bundled, installed)
	i := slices.IndexFunc(installed, func(e *Entry) bool { return strings.EqualFold(e.Name, r.Name) })
	if i < 0 {
		return nil
	}
	if r.Old = installed[i]; r.Old.Name != r.Name {
		return fmt.Errorf("its name, %s, is too like that of the %s plugin", r.Name, r.Old.Name)
	}
	if r.Old.Manifest != nil {
		at := l.Place("")
		r.Approved = Asks(r.Old.Manifest, at)
		r.Taken = slices.DeleteFunc(slices.Clone(r.Takes), func(t Take) bool { return slices.Contains(r.Old.Takes, t) })
		asks := Asks(r.Manifest, at)
		r.Dropped = slices.DeleteFunc(slices.Clone(r.Approved), func(a Ask) bool { return !a.guards() || !a.Beyond(asks) })
		r.Settled = len(r.Taken)+len(r.Dropped) == 0 && !slices.ContainsFunc(asks, func(a Ask) bool { return a.Beyond(r.Approved) })
	}
	return nil
}

// Discard ends a review with nothing installed.
func (l *Library) Discard(id string) {
	if r, ok := l.reviews.LoadAndDelete(id); ok {
		_ = os.RemoveAll(r.(*Review).work)
	}
}

// Approve installs what was reviewed. A new plugin is turned on in the project, or with none in all.
// Replace says that the user agreed to the names that it takes.
func (l *Library) Approve(ctx context.Context, id, project string, replace bool) (*Review, error) {
	stored, ok := l.reviews.Load(id)
	if !ok {
		return nil, pb.BadRequestf("That review is over.").WithFix("Start the install again.")
	}
	r := stored.(*Review)
	if len(r.Taken) > 0 && !replace {
		return nil, pb.BadRequestf("Nothing was installed. %s", r.Taken[0]).WithFix("That needs your word too: --replace gives it.")
	}
	defer l.Discard(id)
	for _, path := range r.Write {
		if _, err := os.Lstat(path); err != nil {
			if err := os.MkdirAll(path, 0o700); err != nil {
				return nil, pb.Setupf("Can't make the folder that %s writes to: %v.", r.Name, err)
			}
		}
	}
	if err := l.keep(r.files, r.Name, r.Hash); err != nil {
		return nil, err
	}
	verb := "installed"
	if r.Old != nil {
		verb = "updated"
	}
	if err := l.put(ctx, r.Entry, r.Old, verb); err != nil {
		return nil, err
	}
	l.prune(r.Name, r.Hash)
	if r.Old == nil || project != "" {
		return r, l.Store.SwitchPlugin(ctx, r.Name, project, true)
	}
	return r, nil
}

// put records a build in place of old, which is nil for a first install, and audits that.
func (l *Library) put(ctx context.Context, e, old *Entry, verb string) (err error) {
	if e.Body, err = json.Marshal(e.record); err != nil {
		return err
	}
	words := []string{fmt.Sprintf("%s %s from %s, sha256 %s.", verb, e.Name, e.Source, e.Hash)}
	for _, ask := range Asks(e.Manifest, l.Place("")) {
		words = append(words, ask.Text)
	}
	for _, take := range e.Takes {
		words = append(words, take.String())
	}
	done, err := l.Store.PutPlugin(ctx, e.Plugin, cmp.Or(old, new(Entry)).Hash, strings.Join(words, " "))
	if err == nil && !done {
		return pb.BadRequestf("The %s plugin was installed or removed meanwhile.", e.Name).WithFix("Look at it again.")
	}
	return err
}
