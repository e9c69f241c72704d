package sdk_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/skep-agent/skep/sdk"
)

func TestASchemaThatCouldNeverBeCheckedIsRefused(t *testing.T) {
	var doubling strings.Builder
	for i := range 40 {
		fmt.Fprintf(&doubling, `"d%d":{"allOf":[{"$ref":"#/$defs/d%d"},{"$ref":"#/$defs/d%[2]d"}]},`, i, i+1)
	}
	for schema, want := range map[string]string{
		`{"$id":"tree","properties":{"$ref":{"type":"string"},"kids":{"items":{"$ref":"#"}}}}`: "",
		`{"$ref":"#"}`:      "loop",
		`{"\u0024REF":"#"}`: "loop",
		`{"properties":{"a":{"$ref":"#/$defs/a"}},"$defs":{"a":{"anyOf":[{"not":{"$ref":"#/$defs/a"}}]}}}`: "loop",
		`{"$defs":{` + doubling.String() + `"d40":{}}}`:                                                    "too many",
		`{"$anchor":"a","$ref":"#a"}`:                                                                      "must lead",
		`{"properties":{"a":{"$id":"a","$ref":"#"}}}`:                                                      "only a plain",
	} {
		_, err := sdk.ParseManifest([]byte(`{"name":"p","command":["p"],"tools":[{"name":"t","parameters":` + schema + `}]}`))
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s: got %v, want %q", schema, err, want)
		}
	}
}
