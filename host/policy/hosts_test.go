package policy_test

import (
	"testing"

	"github.com/skep-agent/skep/host/policy"
)

func TestAHostHasOneSpelling(t *testing.T) {
	for typed, want := range map[string]string{
		"Example.COM.": "example.com", "https://example.com/a?b": "example.com", "example.com:0443": "example.com:443",
		"127.0.0.1:5432": "localhost:5432", "[::1]:80": "localhost:80", "[::ffff:10.0.0.1]:22": "10.0.0.1:22",
		"*.example.com": "*.example.com", "@NPM": "@npm",
		"localhost": "", "5432": "", "*": "", "*.com": "", "a b": "", "example.com:99999": "", "@cobol": "", "": "",
	} {
		if got, err := policy.NetTarget(typed); got != want || (err == nil) != (want != "") {
			t.Errorf("%q: got %q (%v), want %q", typed, got, err, want)
		}
	}
}

func TestAGrantCoversWhatItNamesAndNoMore(t *testing.T) {
	for _, c := range []struct {
		target, address string
		want            bool
	}{
		{"example.com", "example.com:443", true},
		{"example.com", "example.com:22", false},
		{"example.com", "a.example.com:443", false},
		{"example.com:22", "example.com:443", false},
		{"*.example.com", "a.b.example.com:80", true},
		{"*.example.com", "notexample.com:80", false},
		{"*.example.com", "example.com:80", false},
		{"localhost:1", "localhost:11", false},
		{"@go", policy.PackageHosts("@go")[1] + ":443", true},
		{"@npm", policy.PackageHosts("@go")[1] + ":443", false},
	} {
		if policy.Covers(c.target, c.address) != c.want || !policy.Covers(policy.Narrowest(c.address), c.address) {
			t.Errorf("%+v", c)
		}
	}
}
