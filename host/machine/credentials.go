package machine

import (
	"path/filepath"
	"regexp"
	"slices"
)

// credentials are where an install may keep a secret: settings, and variables that it exports.
var credentials = []string{
	"etc/npmrc", "lib/node_modules/npm/npmrc", ".npmrc", "pip.conf", "pipx_metadata.json",
	".condarc", "condarc", "condarc.d", ".mambarc", "conda-meta/state", "etc/conda/activate.d/env_vars.sh", "pkgs/urls", "pkgs/urls.txt",
	"bin/postactivate", "vars", "conf/settings.xml", "credentials", "credentials.toml",
}

// harmless tells, for some of those, whether the text has no secret. A tool may fail on a file that it can't read.
var harmless = map[string]func(text string) bool{
	"npmrc":        npmrc.harmless,
	"pip.conf":     pipConf.harmless,
	".condarc":     condarc.harmless,
	"settings.xml": func(text string) bool { return !mavenSecret.MatchString(xmlComment.ReplaceAllString(text, "")) },
}

var (
	xmlComment  = regexp.MustCompile(`(?s)<!--.*?-->`)
	mavenSecret = regexp.MustCompile(`<(server|proxy|properties)\b|@`)
)

func (s *survey) hideCredentials(installs ...string) {
	for _, install := range installs {
		for _, path := range existing(install, credentials...) {
			s.hide(path)
		}
	}
}

func (s *survey) hideSystemCredentials() {
	for _, prefix := range existing("/", systemPrefixes...) {
		s.hideCredentials(prefix)
		for _, path := range existing(prefix, "var", "etc/*") {
			if !matches(filepath.Base(path), publicEtc) {
				s.hide(path)
			}
		}
	}
}

// hide covers the file under its real name, which every other leads to.
func (s *survey) hide(path string) {
	target, ok := s.admit(path)
	if !ok || !s.visible(target) || slices.Contains(s.Credentials, target) {
		return
	}
	if check := harmless[filepath.Base(path)]; check != nil {
		if text, ok := s.read(target); ok && check(text) {
			return
		}
	}
	s.Credentials = append(s.Credentials, target)
}
