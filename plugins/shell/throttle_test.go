package shell

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/skep-agent/skep/plugins/internal/tooltest"
)

func TestAFloodIsSkippedAndLaterOutputShown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var shown strings.Builder
		live := throttle{show: func(text string) { shown.WriteString(text) }}
		flood := strings.Repeat("y", maxLive+1)
		live.add(flood)
		live.add("skipped")
		time.Sleep(time.Second)
		live.add("later")
		tooltest.Equal(t, strings.TrimPrefix(shown.String(), flood), "\n[…]\nlater")
	})
}
