package memory

import (
	"errors"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/skep-agent/skep/sdk/pb"
)

// Task returns what a strategy needs to propose a compaction. No call may be open.
func (c *Context) Task(b Budget, occasion pb.Occasion, focus string) *pb.Task {
	a := c.allowance(b)
	switch occasion {
	case pb.Occasion_OCCASION_MANUAL:
		a.keep = min(a.keep, sum(c.entries)/4) // The user wants room, although there may be some.
	case pb.Occasion_OCCASION_BRANCH:
		a.summary /= 2
	}
	task := &pb.Task{
		Occasion: occasion, Focus: focus, Summary: c.cut.GetSummary(), Tail: c.nodeAt(c.tail(a.keep)),
		Tokens: uint32(c.Tokens()), Window: uint32(b.Window), SummaryTokens: uint32(a.summary),
	}
	if occasion == pb.Occasion_OCCASION_BRANCH {
		task.Tail = c.last + 1
	}
	for i, e := range slices.Concat(c.backlog, c.entries) {
		sent := &pb.Entry{Node: e.node, Message: e.whole, CanCut: e.start != 0, Said: e.said}
		if i >= len(c.backlog) {
			sent.Tokens = uint32(c.gauge.tokens(e.tokens))
		}
		if e.result != nil && (i < len(c.backlog) || e.message != e.whole) {
			sent.Message = resultMessage(e.call, e.result, pb.Shorten(e.result.GetText(), oldResult, "\n[…]\n"), nil)
		}
		if sent.GetTokens() > 0 && e.result != nil {
			var masked entry
			masked.set(e.masked())
			sent.Maskable = uint32(c.gauge.tokens(max(0, e.tokens-masked.tokens)))
		}
		task.Entries = append(task.Entries, sent)
	}
	return task
}

// oldResult keeps a task small, however much output has been masked.
const oldResult = 1000

// ErrNoGain is the error of a valid proposal that isn't worth taking.
var ErrNoGain = errors.New("it would make the context no smaller")

// Accept checks a proposal, and returns the compaction that carries it out. The context may have
// grown, or been cut by the host, since the task: a summary then joins what is there.
func (c *Context) Accept(b Budget, task *pb.Task, proposal *pb.Proposal) (*pb.Compaction, error) {
	if err := task.Check(proposal); err != nil {
		return nil, err
	}
	if task.GetSummary() != c.cut.GetSummary() {
		return nil, ErrNoGain // A later summary has overtaken it.
	}
	compaction := new(pb.Compaction)
	index := c.index(proposal.GetCut())
	for _, node := range slices.Compact(slices.Sorted(slices.Values(proposal.GetMask()))) {
		if e := c.find(node); e != nil && node >= proposal.GetCut() {
			compaction.Masked = append(compaction.Masked, node)
		}
	}
	summary, covered := c.cut.GetSummary(), c.covered()
	fresh := strings.TrimSpace(proposal.GetSummary()) != ""
	if fresh {
		summary, covered = c.checkQuotes(proposal.GetSummary()), proposal.GetCut()
	} else if task.GetOccasion() == pb.Occasion_OCCASION_LAG {
		return nil, ErrNoGain // There is room, so nothing else is worth the prompt cache.
	}
	joins := fresh && len(c.backlog) > 0
	if index > 0 || joins {
		compaction.Cut = c.newCut(c.allowance(b), 1, index, summary, covered)
	}
	if c.after(compaction); compaction.GetTokensAfter() >= compaction.GetTokensBefore() && !joins {
		return nil, ErrNoGain
	}
	return compaction, nil
}

// quote matches words that a summary puts in the user's mouth.
var quote = regexp.MustCompile(`(?i)\buser(?:'s|’s)?\b[^"“\n]{0,40}["“]([^"”\n]{12,})["”]`)

const unsaid = " [Skep: the user's messages don't have these words.]"

// checkQuotes marks each quotation of the user that is in none of their messages.
func (c *Context) checkQuotes(summary string) string {
	summary = strings.ReplaceAll(strings.TrimSpace(summary), unsaid, "")
	var words strings.Builder
	for _, f := range slices.Concat(c.ledger.words, c.ledger.pins) {
		words.WriteString(plain(f.GetText()) + "\n")
	}
	// The ledger may have dropped the source of a quotation that passed before.
	for _, match := range quote.FindAllStringSubmatch(c.cut.GetSummary(), -1) {
		if !strings.Contains(c.cut.GetSummary(), match[0]+unsaid) {
			words.WriteString(plain(match[1]) + "\n")
		}
	}
	return quote.ReplaceAllStringFunc(summary, func(match string) string {
		if strings.Contains(words.String(), plain(quote.FindStringSubmatch(match)[1])) {
			return match
		}
		return match + unsaid
	})
}

func plain(text string) string {
	return strings.Trim(strings.Join(strings.Fields(strings.ToLower(text)), " "), ".,;!?…")
}

// BranchSummary returns what to carry away from this context, which is of a branch that the user is leaving.
func (c *Context) BranchSummary(b Budget, task *pb.Task, proposal *pb.Proposal) (*pb.BranchSummary, error) {
	if err := task.Check(proposal); err != nil {
		return nil, err
	}
	if strings.TrimSpace(proposal.GetSummary()) == "" {
		return nil, errors.New("it has no summary")
	}
	summary, ledger := c.checkQuotes(proposal.GetSummary()), c.ledger.within(c.allowance(b).over(2), math.MaxUint32)
	var p page
	p.WriteString(branchOpening)
	p.section(summaryHeading, fenced(summary))
	p.deeds(ledger, math.MaxUint32)
	// What the user asked for there is no request here.
	ledger.Facts = slices.DeleteFunc(ledger.GetFacts(), func(f *pb.Fact) bool { return f.GetKind() == said || f.GetKind() == pinned })
	return &pb.BranchSummary{From: c.last, Summary: summary, Ledger: ledger, Text: p.String()}, nil
}
