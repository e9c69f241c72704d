// Command starter is a compaction strategy for Skep. To use it, run `skep settings set compaction.strategy starter`.
package main

import (
	"context"

	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/pb"
)

func main() { sdk.Serve(plugin()) }

func plugin() sdk.Plugin { return sdk.Plugin{Strategy: propose} }

// propose puts a stub in place of each old result but errors. A proposal can also
// cut, with a summary. To ask a model for one, add "model": true to the permissions.
func propose(_ context.Context, task *pb.Task, _ sdk.Ask) (*pb.Proposal, error) {
	proposal := new(pb.Proposal)
	for _, entry := range task.Old() {
		if entry.GetMaskable() > 0 && !entry.GetMessage().Result().GetIsError() {
			proposal.Mask = append(proposal.Mask, entry.GetNode())
		}
	}
	return proposal, nil
}
