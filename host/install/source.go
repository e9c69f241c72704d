package install

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

// A Source is where a plugin comes from.
type Source struct {
	// Place is the absolute path of a folder or an archive, or the URL of an archive or a git repository.
	Place string
	// SHA256 is an archive's checksum, which a URL needs.
	SHA256 string
	// Ref is a repository's branch, tag or commit.
	Ref string
	// Dev follows a folder as it changes.
	Dev bool
}

func (s Source) String() string {
	place := s.Place
	if address, err := url.Parse(place); err == nil && address.User != nil {
		address.User = nil
		place = address.String()
	}
	return strings.TrimSuffix(place+"#"+s.Ref, "#")
}

var (
	remote      = regexp.MustCompile(`^([a-z+]+://|[\w.-]+@[\w.-]+:)`)
	archiveName = regexp.MustCompile(`(?i)\.(zip|tgz|tar\.gz)$`)
	checksum    = regexp.MustCompile(`^[0-9a-f]{64}$`)
)

// IsRemote reports whether a place is a URL, and not a path.
func IsRemote(place string) bool { return remote.MatchString(place) }

// fetch puts the source's files below work, and returns their folder. It gives the source its one spelling.
func (l *Library) fetch(ctx context.Context, s *Source, work string) (files string, err error) {
	files, s.SHA256 = filepath.Join(work, "files"), strings.TrimPrefix(strings.ToLower(strings.TrimSpace(s.SHA256)), "sha256:")
	if s.SHA256 != "" && !checksum.MatchString(s.SHA256) {
		return "", errors.New("a checksum is a SHA-256, of 64 hex digits")
	}
	if !IsRemote(s.Place) {
		return fetchLocal(s, files)
	}
	address, err := url.Parse(strings.TrimPrefix(s.Place, "git+"))
	switch {
	case err != nil || address.Scheme != "https" && address.Scheme != "http" && address.Scheme != "file":
		return "", errors.New("a sandbox has none of your ssh keys. Use its https address, or clone it yourself and install the folder")
	case s.Dev:
		return "", errors.New("only a folder can be followed")
	case s.SHA256 == "" && archiveName.MatchString(address.Path):
		return "", errors.New("a download needs the SHA-256 that its author gives, as with --sha256")
	case s.SHA256 == "":
		if address.Fragment != "" && s.Ref == "" {
			s.Ref = address.Fragment
		}
		address.Fragment = ""
		s.Place = address.String()
		return files, l.clone(ctx, address, s.Ref, work, files)
	}
	archive, err := download(ctx, address, work)
	if err != nil {
		return "", err
	}
	defer archive.Close()
	return openArchive(archive, s, files)
}

func fetchLocal(s *Source, files string) (string, error) {
	place, err := filepath.EvalSymlinks(s.Place)
	if errors.Is(err, fs.ErrNotExist) {
		return "", errors.New("there is no such file or folder")
	} else if err != nil {
		return "", err
	}
	s.Place = place
	switch info, err := os.Stat(place); {
	case err != nil:
		return "", err
	case s.Ref != "":
		return "", errors.New("only a git URL has a ref. One on this machine starts with file://")
	case info.IsDir() && s.SHA256 != "":
		return "", errors.New("only an archive has a checksum")
	case info.IsDir():
		if _, err := readManifest(place); err != nil { // It may be the wrong folder, and a large one.
			return "", err
		}
		return files, copyFolder(place, files)
	case s.Dev:
		return "", errors.New("only a folder can be followed")
	case !info.Mode().IsRegular():
		return "", errors.New("it is not a folder, a tar.gz or a zip")
	}
	file, err := os.Open(place)
	if err != nil {
		return "", err
	}
	defer file.Close()
	archive, err := save(file, filepath.Dir(files))
	if err != nil {
		return "", err
	}
	defer archive.Close()
	return openArchive(archive, s, files)
}

// save copies an archive to where it can't change between its check and its use.
func save(r io.Reader, work string) (*os.File, error) {
	archive, err := os.CreateTemp(work, "archive")
	if err != nil {
		return nil, err
	}
	if _, err := io.Copy(archive, (&budget{maxBytes / 2, maxBytes / 2}).limit(r)); err != nil {
		return nil, errors.Join(err, archive.Close())
	}
	return archive, nil
}

func openArchive(archive *os.File, s *Source, files string) (string, error) {
	if s.SHA256 != "" {
		sum := sha256.New()
		if _, err := io.Copy(sum, io.NewSectionReader(archive, 0, maxBytes)); err != nil {
			return "", err
		}
		if got := fmt.Sprintf("%x", sum.Sum(nil)); got != s.SHA256 {
			return "", fmt.Errorf("its SHA-256 is %s, and not the one given. It may have been changed", got)
		}
	}
	if err := unpack(archive, files); err != nil {
		return "", err
	}
	return top(files), nil
}

// patience is how long a download, a clone or a build may take.
const patience = 15 * time.Minute

func download(ctx context.Context, address *url.URL, work string) (*os.File, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Accept-Encoding", "identity") // Some servers call a tar.gz an encoded tar, and its checksum is of the whole.
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the server answered %s", resp.Status)
	}
	return save(resp.Body, work)
}
