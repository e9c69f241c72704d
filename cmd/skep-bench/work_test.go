//go:build linux

package main

import (
	"strings"
	"testing"

	"github.com/skep-agent/skep/sdk/scripted"
)

func TestARunThatSkipsWorkIsRefused(t *testing.T) {
	w := work{steps: 2, deltas: 3}
	first, second := w.text()+string(fileText(0)), w.text()+string(fileText(1))
	for name, c := range map[string]struct {
		requests       []string
		output, reason string
	}{
		"all done":         {[]string{prompt, first, first + second}, answer, ""},
		"a step short":     {[]string{prompt, first}, answer, "2 requests"},
		"a failed tool":    {[]string{prompt, first, first + "No such file."}, answer, "note 001"},
		"a clipped result": {[]string{prompt, first[:1000], first + second}, answer, "Line 31"},
		"history dropped":  {[]string{prompt, first, second}, answer, "note 000"},
		"deltas dropped":   {[]string{prompt, string(fileText(0)), first + second}, answer, "word word"},
		"no answer":        {[]string{prompt, first, first + second}, "", "the answer"},
	} {
		var exchanges []scripted.Exchange
		for _, body := range c.requests {
			exchanges = append(exchanges, scripted.Exchange{Body: []byte(body)})
		}
		err := w.check(exchanges, []byte(c.output))
		if (err == nil) != (c.reason == "") || err != nil && !strings.Contains(err.Error(), c.reason) {
			t.Errorf("%s: got %v, want a reason with %q", name, err, c.reason)
		}
	}
}
