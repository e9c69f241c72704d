package equip

import (
	"strings"
	"testing"
)

func TestURLsAreFoundInProse(t *testing.T) {
	for typed, want := range map[string]string{
		"Read https://a.test/x?y=1, then http://b.test.":          "https://a.test/x?y=1 http://b.test",
		"(see https://a.test/Bee_(insect)).\r\n<https://b.test/>": "https://a.test/Bee_(insect) https://b.test/",
		"[https://a.test](https://a.test) **https://b.test**":     "https://a.test https://b.test",
		"url='https://a.test/?to=https://b.test'":                 "https://a.test/?to=https://b.test",
		"a.test httpx://a.test ftp://a.test https://":             "",
	} {
		if got := strings.Join(urlsIn(typed), " "); got != want {
			t.Errorf("%q: got %q", typed, got)
		}
	}
}
