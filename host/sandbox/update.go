package sandbox

import (
	"reflect"
	"slices"

	"github.com/skep-agent/skep/host/policy"
)

// sameAtLaunch reports whether two sets of permissions differ only in their guards and their network.
func sameAtLaunch(a, b policy.Permissions) bool { return reflect.DeepEqual(fixedPart(a), fixedPart(b)) }

func fixedPart(p policy.Permissions) policy.Permissions {
	p.Hosts, p.Ports = false, nil
	p.Files = slices.DeleteFunc(slices.Clone(p.Files), isGuard)
	for i := range p.Files {
		p.Files[i].By = ""
	}
	return p
}
