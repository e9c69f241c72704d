package pb

import (
	"errors"
	"fmt"
	"slices"
)

// Check returns why the host would refuse a proposal for the task, if it would.
func (t *Task) Check(proposal *Proposal) error {
	entries := map[uint32]*Entry{}
	for _, e := range t.GetEntries() {
		entries[e.GetNode()] = e
	}
	switch cut := proposal.GetCut(); {
	case Tokens(proposal.GetSummary()) > int(t.GetSummaryTokens()):
		return fmt.Errorf("its summary is about %d tokens, and may be %d", Tokens(proposal.GetSummary()), t.GetSummaryTokens())
	case cut == 0 && proposal.GetSummary() != "":
		return errors.New("it has a summary but no cut")
	case cut > t.GetTail():
		return fmt.Errorf("it cuts at node %d, within the latest messages, which stay whole", cut)
	case cut != 0 && cut != t.GetTail() && !entries[cut].GetCanCut():
		return fmt.Errorf("it cuts at node %d, which is no message, or would part a call from its result", cut)
	}
	for _, node := range proposal.GetMask() {
		if entries[node].GetMaskable() == 0 || node >= t.GetTail() {
			return fmt.Errorf("it masks node %d, which is not an old result that a stub would shorten", node)
		}
	}
	return nil
}

// Old returns the entries before the tail, which are those that a proposal may cut or mask.
func (t *Task) Old() []*Entry {
	if i := slices.IndexFunc(t.GetEntries(), func(e *Entry) bool { return e.GetNode() >= t.GetTail() }); i >= 0 {
		return t.GetEntries()[:i]
	}
	return t.GetEntries()
}
