package grant

import (
	"os"

	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/pb"
)

// Declared returns a manifest's hosts, variables and paths, as grants to its plugin alone.
func Declared(asked sdk.Permissions) (grants []*pb.Grant) {
	add := func(kind pb.PermissionKind, targets []string) {
		for _, target := range targets {
			if kind == Read || kind == Write {
				home, _ := os.UserHomeDir()
				target = Place{Home: home}.Absolute(target)
			}
			grants = append(grants, &pb.Grant{Permission: &pb.Permission{Kind: kind, Target: target}, By: "its manifest"})
		}
	}
	add(Net, asked.Hosts)
	add(Env, asked.Env)
	if len(asked.Read)+len(asked.Write) > 0 && !asked.Commands {
		add(Env, []string{"HOME"}) // It can't find its paths without.
	}
	add(Read, asked.Read)
	add(Write, asked.Write)
	return grants
}
