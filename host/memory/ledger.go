package memory

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/skep-agent/skep/sdk/pb"
)

const (
	read      = pb.FactKind_FACT_KIND_READ
	changed   = pb.FactKind_FACT_KIND_CHANGED
	succeeded = pb.FactKind_FACT_KIND_SUCCEEDED
	failed    = pb.FactKind_FACT_KIND_FAILED
	said      = pb.FactKind_FACT_KIND_SAID
	pinned    = pb.FactKind_FACT_KIND_PINNED
)

// A ledger is what has happened on a path. Its facts are shared with nodes, so they never change. The zero value is empty.
type ledger struct {
	deeds       map[deed]*pb.Fact
	words, pins []*pb.Fact
	leftOut     map[int32]uint32
}

// A deed is recorded once, as it last was: a command that failed and then passed has passed.
type deed struct {
	kind pb.FactKind
	text string
}

func ledgerOf(stored *pb.Ledger) ledger {
	l := ledger{leftOut: stored.GetLeftOut()}
	l.adopt(stored)
	return l
}

func (l *ledger) adopt(other *pb.Ledger) {
	for _, fact := range other.GetFacts() {
		l.add(fact)
	}
}

func (l *ledger) add(fact *pb.Fact) {
	switch kind := fact.GetKind(); kind {
	case said:
		l.words = append(l.words, fact)
	case pinned:
		l.pins = append(l.pins, fact)
	default:
		if l.deeds == nil {
			l.deeds = map[deed]*pb.Fact{}
		}
		l.deeds[deed{min(kind, succeeded), fact.GetText()}] = fact
	}
}

func (l *ledger) say(node uint32, text string) {
	l.add(&pb.Fact{Kind: said, Node: node, Text: cmp.Or(text, "[an image]"), First: len(l.words) == 0})
}

// conclude records what came of the words that the model was at work on.
func (l *ledger) conclude(outcome pb.Outcome) {
	for i := len(l.words) - 1; i >= 0 && l.words[i].GetOutcome() == pb.Outcome_OUTCOME_UNSPECIFIED; i-- {
		l.words[i] = proto.CloneOf(l.words[i])
		l.words[i].Outcome = outcome
	}
}

func (l *ledger) pin(node uint32, rule string) { l.add(&pb.Fact{Kind: pinned, Node: node, Text: rule}) }

func (l *ledger) unpin(node uint32) {
	l.pins = slices.DeleteFunc(l.pins, func(f *pb.Fact) bool { return f.GetNode() == node })
}

func (l *ledger) reword(node uint32, text string) {
	for _, facts := range [][]*pb.Fact{l.words, l.pins} {
		if i := slices.IndexFunc(facts, func(f *pb.Fact) bool { return f.GetNode() == node }); i >= 0 {
			facts[i] = withWords(facts[i], text)
		}
	}
}

const (
	// maxPaths keeps one run of a formatter from pushing all else out.
	maxPaths = 20
	// commandTokens is as much of a command as tells it from others.
	commandTokens = 60
)

// did records a call that has its result.
func (l *ledger) did(node uint32, call *pb.ToolCall, result *pb.ToolResult) {
	args := argumentsOf(call)
	switch {
	case args.Command != "" && (result.ExitCode != nil || !strings.HasPrefix(result.GetText(), "Not run")):
		fact := &pb.Fact{Kind: succeeded, Node: node, Text: pb.Shorten(oneLine(args.Command), commandTokens, " … "), ExitCode: result.ExitCode}
		if result.GetIsError() {
			fact.Kind = failed
		}
		l.add(fact)
	case call.GetName() == "read" && !result.GetIsError():
		l.add(&pb.Fact{Kind: read, Node: node, Text: oneLine(path.Clean(args.Path))})
	}
	paths := result.GetChangedPaths()
	if len(paths) > maxPaths {
		paths = append(paths[:maxPaths:maxPaths], fmt.Sprintf("(at least %d more, by #%d)", len(paths)-maxPaths, node))
	}
	for _, name := range paths {
		l.add(&pb.Fact{Kind: changed, Node: node, Text: oneLine(name)})
	}
}

// oneLine keeps a name from passing for a line of the ledger's own.
var oneLine = strings.NewReplacer("\n", `\n`, "\r", `\r`).Replace

// all returns the facts, oldest first.
func (l *ledger) all() []*pb.Fact {
	facts := slices.AppendSeq(slices.Concat(l.words, l.pins), maps.Values(l.deeds))
	slices.SortFunc(facts, func(a, b *pb.Fact) int {
		return cmp.Or(cmp.Compare(a.GetNode(), b.GetNode()), cmp.Compare(a.GetKind(), b.GetKind()), strings.Compare(a.GetText(), b.GetText()))
	})
	return facts
}

// shown reports whether a cut at kept must tell of the fact. What a command changed is in no message.
func shown(f *pb.Fact, kept uint32) bool { return f.GetNode() < kept || f.GetKind() == changed }

// within returns the ledger for a cut at kept, with what that shows held to the allowance.
func (l *ledger) within(a allowance, kept uint32) *pb.Ledger {
	facts, gone := l.all(), map[*pb.Fact]bool{}
	// drop takes out facts of these kinds, oldest first, until what is counted fits.
	drop := func(over *int, kinds ...pb.FactKind) {
		for _, f := range facts {
			if *over > 0 && shown(f, kept) && !gone[f] && !l.vital(f) && slices.Contains(kinds, f.GetKind()) {
				gone[f], *over = true, *over-cost(f)
			}
		}
	}
	// What one of the two requests doesn't need is the other's.
	spare := 2 * a.request
	for _, f := range l.words {
		if l.vital(f) {
			spare -= min(pb.Tokens(f.GetText()), a.request)
		}
	}
	deeds, words := -a.deeds, -a.words
	for i, f := range facts {
		switch {
		case !shown(f, kept), f.GetKind() == pinned:
		case f.GetKind() != said:
			deeds += cost(f)
		case l.vital(f):
			facts[i] = shortened(f, a.request+spare)
		default:
			// One long paste must not push out every short rule before it.
			facts[i] = shortened(f, a.words/2)
			words += cost(facts[i])
		}
	}
	drop(&deeds, read, succeeded)
	drop(&deeds, changed, failed)
	drop(&words, said)

	trimmed := &pb.Ledger{LeftOut: map[int32]uint32{}}
	maps.Copy(trimmed.GetLeftOut(), l.leftOut)
	for _, f := range facts {
		if gone[f] {
			trimmed.LeftOut[int32(f.GetKind())]++
		} else {
			trimmed.Facts = append(trimmed.Facts, f)
		}
	}
	return trimmed
}

// vital is true of the first request and the latest.
func (l *ledger) vital(f *pb.Fact) bool {
	return f.GetKind() == said && (f.GetFirst() || f.GetNode() == l.words[len(l.words)-1].GetNode())
}

func shortened(f *pb.Fact, tokens int) *pb.Fact {
	return withWords(f, shorten(f.GetText(), tokens, f.GetNode()))
}

func withWords(f *pb.Fact, text string) *pb.Fact {
	return &pb.Fact{Kind: f.GetKind(), Node: f.GetNode(), Outcome: f.GetOutcome(), First: f.GetFirst(), Text: text}
}

func cost(f *pb.Fact) int { return pb.Tokens(line(f)) }
