package equip

import (
	"context"
	"slices"
	"strings"

	"github.com/skep-agent/skep/sdk/pb"
)

// maxTurn is the longest text of a turn, in bytes.
const maxTurn = 256 << 10

func (c caller) takeTurn(ctx context.Context, turn *pb.Turn) (string, error) {
	switch {
	case !c.mayTakeTurns:
		return "", pb.BadRequestf("Only a slash command, or a hook on the end of a run that is done, can ask for a turn.")
	case strings.TrimSpace(turn.GetText()) == "" || len(turn.GetText()) > maxTurn:
		return "", pb.BadRequestf("A turn needs a text, of at most %d KiB.", maxTurn>>10)
	}
	if ref := turn.GetModel(); ref != "" && ref != c.model.ref {
		if enabled, err := c.models(ctx); err != nil {
			return "", err
		} else if !slices.Contains(enabled, ref) {
			return "", pb.BadRequestf("A turn can't have %.100q, which is not an enabled model.", ref)
		}
	}
	turn.Plugin, turn.Speaker = c.plugin, pb.Prefix(turn.GetSpeaker(), maxStatus)
	return c.run.Turn(ctx, turn)
}

// models returns those that a turn can have.
func (b *toolbox) models(ctx context.Context) ([]string, error) {
	if b.model.problem != nil {
		return nil, b.model.problem
	}
	list, _, err := b.Models(ctx, b.model.session.GetProject())
	if err != nil {
		return nil, err
	}
	featured, rest := []string{b.model.ref}, []string(nil)
	for _, m := range list.Ready(ctx) {
		switch {
		case m.Ref() == b.model.ref, !list.Enabled.Has(m), m.Problem() != nil:
		case m.Featured():
			featured = append(featured, m.Ref())
		default:
			rest = append(rest, m.Ref())
		}
	}
	return append(featured, rest...), nil
}
