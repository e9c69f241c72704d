package config

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
)

var secretPatterns = sync.OnceValue(func() (p struct{ hump, secret, about, named, password, parameter, telling, run *regexp.Regexp }) {
	p.hump = regexp.MustCompile(`([a-z])([A-Z])`)
	p.secret = regexp.MustCompile(`(key|token|secret|passw(or)?d|passphrase|credential)\d*_|_(keys|secrets|credentials|auth|authorization|bearer|cookie|jwt|pat|pass|pw|pwd|sig|signature|webhook)_`)
	// A name such as TOKEN_FILE or --no-auth only tells of a secret.
	p.about = regexp.MustCompile(`^_+no_|_(url|uri|endpoint|host|domain|file|path|dir|id|name|user|username|email|type|method|mode)_$`)
	// An argument may be NAME=VALUE, --name=VALUE or a header.
	p.named = regexp.MustCompile(`^([\w-]+)(=|: *)((?:\w+ )?\S+)$`)
	p.password = regexp.MustCompile(`(://[^\s:/@]*:)([^\s/?#\\]+)(@)`)
	p.parameter = regexp.MustCompile(`([?&;]([\w.-]+)=)([^\s&;#]+)`)
	p.telling = regexp.MustCompile(`^[/.~]|/\.\.|\$[{(]`)
	p.run = regexp.MustCompile(`[A-Za-z0-9]{20,}`)
	return p
})

// wordsOf returns a name in lower case, with _ on both sides of each word.
func wordsOf(name string) string {
	return "_" + strings.ToLower(strings.ReplaceAll(secretPatterns().hump.ReplaceAllString(name, "${1}_$2"), "-", "_")) + "_"
}

// secretName goes by whole words, so that AUTHOR is not taken for AUTH.
func secretName(name string) bool {
	p, words := secretPatterns(), wordsOf(name)
	return p.secret.MatchString(words) && (!p.about.MatchString(words) || strings.HasSuffix(words, "_webhook_url_"))
}

// hiding returns the entry with each secret changed: a value whose name says that it is one, or a URL's password.
func (e Entry) hiding(hide func(name, secret string) string) Entry {
	p := secretPatterns()
	value := func(name, text string) string {
		if !secretName(name) || text == "" {
			return text
		}
		if scheme, key, found := strings.Cut(text, " "); found && strings.HasSuffix(strings.ToLower(name), "authorization") {
			return scheme + " " + hide(name, key)
		}
		return hide(name, text)
	}
	e = e.each(func(text string) string {
		text = p.password.ReplaceAllStringFunc(text, func(found string) string {
			parts := p.password.FindStringSubmatch(found)
			return parts[1] + hide("password", parts[2]) + parts[3]
		})
		return p.parameter.ReplaceAllStringFunc(text, func(found string) string {
			parts := p.parameter.FindStringSubmatch(found)
			return parts[1] + value(parts[2], parts[3])
		})
	})
	for _, values := range []map[string]Value{e.Env, e.Headers} {
		for name, text := range values {
			values[name] = Value(value(name, string(text)))
		}
	}
	flag := ""
	for i, arg := range e.Args {
		word, parts := string(arg), p.named.FindStringSubmatch(string(arg))
		switch {
		case secretName(flag) && !strings.HasPrefix(word, "-") && !strings.Contains(word, " "):
			word = value(flag, word)
		case parts != nil:
			word = parts[1] + parts[2] + value(parts[1], parts[3])
		}
		if e.Args[i], flag = Value(word), ""; parts == nil && strings.HasPrefix(word, "-") {
			flag = word
		}
	}
	e.OAuth.ClientSecret = value("clientSecret", e.OAuth.ClientSecret)
	return e
}

// masked returns the entry as it may be shown. A path or a variable stays, since it says what the server gets.
func (e Entry) masked() Entry {
	return e.hiding(func(_, secret string) string {
		if secretPatterns().telling.MatchString(secret) {
			return secret
		}
		return "***"
	})
}

// Secrets lists those that are written in the entry, each as NAME=VALUE.
func (e Entry) Secrets() (secrets []string) {
	e.hiding(func(name, secret string) string {
		decoded, _ := url.PathUnescape(secret)
		name = strings.TrimLeft(name, "-")
		secrets = append(secrets, name+"="+secret, name+"="+cmp.Or(decoded, secret))
		return secret
	})
	// A password that is too short to be looked for alone is still found in its URL.
	e.each(func(text string) string {
		if at := secretPatterns().password.FindStringIndex(text); at != nil {
			secrets = append(secrets, "password="+text[at[0]+len("://"):])
		}
		return text
	})
	slices.Sort(secrets)
	return slices.Compact(secrets)
}

// SecretVariable reports whether one of the user's variables is a secret, by its name or by a long run of letters and digits in it.
func SecretVariable(name, value string) bool {
	p := secretPatterns()
	return secretName(name) || !p.about.MatchString(wordsOf(name)) && slices.ContainsFunc(p.run.FindAllString(value, -1), func(run string) bool {
		return strings.ContainsAny(run, "0123456789") && strings.Trim(run, "0123456789") != ""
	})
}
