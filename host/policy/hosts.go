package policy

import (
	"fmt"
	"maps"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// LoopbackPort returns the port of a target of the form localhost:PORT.
func LoopbackPort(target string) (int, bool) {
	text, ok := strings.CutPrefix(target, "localhost:")
	port, err := strconv.Atoi(text)
	return port, ok && err == nil
}

var hostName = regexp.MustCompile(`^(\*\.[a-z0-9_-]+\.)?[a-z0-9_-]+(\.[a-z0-9_-]+)*$`)

// NetTarget returns the one spelling of a host that a user or a program has named. It may be a URL.
func NetTarget(text string) (string, error) {
	text = strings.ToLower(text)
	if strings.HasPrefix(text, "@") {
		if packageHosts[text] == nil {
			return "", fmt.Errorf("%s is not one of %s", text, strings.Join(slices.Sorted(maps.Keys(packageHosts)), ", "))
		}
		return text, nil
	}
	if address, err := url.Parse(text); err == nil && address.Host != "" {
		text = address.Host
	}
	host, port := split(text)
	if number, err := strconv.ParseUint(port, 10, 16); port != "" && (err != nil || number == 0) {
		return "", fmt.Errorf("%q is not a port", port)
	}
	host = strings.TrimSuffix(host, ".")
	ip, err := netip.ParseAddr(host)
	switch {
	case host == "localhost" || host == "127.0.0.1" || host == "::1":
		if host = "localhost"; port == "" {
			return "", fmt.Errorf("%s needs a port, as in localhost:5432", text)
		}
	case err == nil:
		host = ip.Unmap().String()
	case strings.Trim(host, "0123456789") == "" && host != "":
		return "", fmt.Errorf("a port of this machine is written localhost:%s", host)
	case !hostName.MatchString(host):
		return "", fmt.Errorf("%q is not a host, such as example.com, *.example.com or localhost:5432", text)
	}
	if port == "" {
		return host, nil
	}
	return net.JoinHostPort(host, strings.TrimLeft(port, "0")), nil
}

func split(target string) (host, port string) {
	if host, port, err := net.SplitHostPort(target); err == nil {
		return host, port
	}
	return strings.Trim(target, "[]"), ""
}

func isWebPort(port string) bool { return port == "80" || port == "443" }

// Covers reports whether a granted target opens address, which is HOST:PORT
// as [NetTarget] spells it. A target with no port opens 80 and 443.
func Covers(target, address string) bool {
	if hosts := packageHosts[target]; hosts != nil {
		return slices.ContainsFunc(hosts, func(host string) bool { return Covers(host, address) })
	}
	wantHost, wantPort := split(target)
	host, port := split(address)
	if domain, wild := strings.CutPrefix(wantHost, "*"); wild && strings.HasSuffix(host, domain) {
		host = wantHost
	}
	return host == wantHost && (port == wantPort || wantPort == "" && isWebPort(port))
}

// Narrowest returns the target to ask for so as to open address. A package host
// brings its fellows, since an install needs them all.
func Narrowest(address string) string {
	for name := range packageHosts {
		if Covers(name, address) {
			return name
		}
	}
	if host, port := split(address); host != "localhost" && isWebPort(port) {
		return host
	}
	return address
}

// PackageHosts returns the hosts of a target such as @npm, and nil for any other.
func PackageHosts(target string) []string { return packageHosts[target] }

var packageHosts = map[string][]string{
	"@go":     {"proxy.golang.org", "sum.golang.org"},
	"@npm":    {"registry.npmjs.org", "registry.yarnpkg.com", "repo.yarnpkg.com"},
	"@python": {"pypi.org", "files.pythonhosted.org"},
	"@rust":   {"crates.io", "index.crates.io", "static.crates.io"},
	"@java":   {"repo.maven.apache.org", "repo1.maven.org", "plugins.gradle.org", "plugins-artifacts.gradle.org"},
	"@ruby":   {"rubygems.org", "index.rubygems.org"},
}
