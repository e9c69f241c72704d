package pb_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/skep-agent/skep/sdk/pb"
)

func TestADraftIsTheSameHoweverItsDeltasAreBatched(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var relayed, batch pb.Draft
		var texts [3]strings.Builder
		relay := func() {
			for _, delta := range batch.Deltas() {
				relayed.Add(delta)
			}
			batch = pb.Draft{}
		}
		batch.Add(&pb.Delta{Index: 7, Part: &pb.Part{Kind: &pb.Part_Thinking{Thinking: &pb.Thinking{Api: "a", Signature: []byte("s")}}}})
		batch.Add(&pb.Delta{Index: 0, Part: pb.TextPart("")})
		batch.Add(&pb.Delta{Index: 3, Part: pb.CallPart(&pb.ToolCall{Id: "id", Name: "read"})})
		for range 30 {
			text, kind := string(rune('a'+random.IntN(26))), random.IntN(3)
			texts[kind].WriteString(text)
			batch.Add([]*pb.Delta{
				{Index: 7, Part: pb.ThinkingPart(text)},
				{Index: 0, Part: pb.TextPart(text)},
				{Index: 3, Part: pb.CallPart(&pb.ToolCall{Arguments: text})},
			}[kind])
			if random.IntN(4) == 0 {
				relay()
			}
		}
		relay()

		want := &pb.GenerateResponse{Deltas: []*pb.Delta{
			{Index: 7, Part: &pb.Part{Kind: &pb.Part_Thinking{Thinking: &pb.Thinking{Text: texts[0].String(), Api: "a", Signature: []byte("s")}}}},
			{Index: 0, Part: pb.TextPart(texts[1].String())},
			{Index: 3, Part: pb.CallPart(&pb.ToolCall{Id: "id", Name: "read", Arguments: texts[2].String()})},
		}}
		if got := (&pb.GenerateResponse{Deltas: relayed.Deltas()}); !proto.Equal(got, want) {
			t.Fatalf("got %v\nwant %v", got, want)
		}
	}
}
