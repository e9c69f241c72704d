package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/skep-agent/skep/host/agent"
	"github.com/skep-agent/skep/sdk/pb"
)

const (
	// maxFound tools are shown whole, within maxFoundBytes, and maxMentioned more by name.
	maxFound      = 5
	maxFoundBytes = 24 << 10
	maxMentioned  = 100
	// listPatience is how long a search of all servers waits for those that have never been started.
	listPatience = 5 * time.Second
)

// searchSpec names the servers that have tools which the model isn't sent.
func searchSpec(servers []*Server) *pb.ToolSpec {
	description := "Find MCP tools that are not listed here, by keywords. With a server and no query, list all of its tools."
	if servers != nil {
		description += " These servers have such tools: " + serverNames(servers, 600) + "."
	}
	return &pb.ToolSpec{Name: "mcp_search", Description: description, Parameters: `{"type":"object","properties":{"query":{"type":"string"},"server":{"type":"string"}}}`}
}

func serverNames(servers []*Server, room int) string {
	var names []string
	for i, s := range servers {
		if room -= len(s.Name) + 2; room < 0 {
			names = append(names, fmt.Sprintf("and %d more", len(servers)-i))
			break
		}
		names = append(names, s.Name)
	}
	return strings.Join(names, ", ")
}

// A match is a tool, with how well it fits a query.
type match struct {
	*pb.McpTool
	name  string
	intro string // its server's instructions
	score float64
}

func (k *Kit) search(ctx context.Context, call agent.Call) (*pb.ToolResult, error) {
	var args struct{ Query, Server string }
	_ = json.Unmarshal([]byte(call.GetArguments()), &args) // They have passed the schema.
	servers := k.servers
	if args.Server == "" {
		k.listNew(ctx)
	} else {
		s, err := k.named(args.Server)
		if err == nil && s.Record().GetListing() == nil {
			err = k.connect(ctx, s, call)
		}
		if servers = []*Server{s}; err != nil {
			return nil, err
		}
	}

	var matches []match
	var missing []*Server
	for _, s := range servers {
		listing := s.Record().GetListing()
		if listing == nil {
			missing = append(missing, s)
		}
		intro := s.instructions(listing)
		for _, tool := range listing.GetTools() {
			if name := s.NameOf(tool.GetName()); k.IsOn(name) {
				matches = append(matches, match{McpTool: tool, name: name, intro: intro})
			}
		}
	}
	text, whole := "", 0
	if strings.TrimSpace(args.Query) != "" {
		matches, whole = rank(matches, args.Query), maxFound
	}
	if text = describe(matches, whole); missing != nil {
		text += fmt.Sprintf("\nThese servers have not started, so their tools are left out: %s. Name one as the server to wait for it.", serverNames(missing, 2000))
	}
	return &pb.ToolResult{Text: text}, nil
}

// listNew starts the servers that have never been tried. One that is slow goes on starting
// after it returns, when nothing watches, so one that can write is left out.
func (k *Kit) listNew(ctx context.Context) {
	done, waiting := make(chan struct{}, len(k.servers)), 0
	for _, s := range k.servers {
		if record := s.Record(); record.GetListing() == nil && record.GetFailure() == nil && !s.writes() {
			if starting, _ := s.State(); !starting && s.all.spawn(func(ctx context.Context) {
				_, _ = s.request(ctx, caller{}, pb.MCPConnect, nil) // Its record has any failure.
				done <- struct{}{}
			}) {
				waiting++
			}
		}
	}
	ctx, cancel := context.WithTimeout(ctx, listPatience)
	defer cancel()
	for ; waiting > 0 && ctx.Err() == nil; waiting-- {
		select {
		case <-done:
		case <-ctx.Done():
		}
	}
}

// rank returns the tools that have any of the query's words, the best first. A rare word counts for more, and so does one in a name.
func rank(tools []match, query string) []match {
	query = strings.ToLower(pb.Prefix(query, 100))
	words := strings.FieldsFunc(query, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	weights := make([][]float64, len(tools))
	having := make([]float64, len(words))
	for i, tool := range tools {
		name, description := strings.ToLower(strings.TrimPrefix(tool.name, Prefix)), strings.ToLower(tool.GetDescription())
		weights[i] = make([]float64, len(words))
		for j, word := range words {
			if len(word) > 3 {
				word = strings.TrimSuffix(word, "s")
			}
			if strings.Contains(name, word) {
				weights[i][j] += 2
			}
			if strings.Contains(description, word) {
				weights[i][j]++
			}
			having[j] += min(1, weights[i][j])
		}
		if slices.Contains(strings.Fields(query), strings.ToLower(tool.name)) || strings.EqualFold(strings.TrimSpace(query), tool.GetName()) {
			tools[i].score = math.MaxInt32
		}
	}
	for i := range tools {
		for j, weight := range weights[i] {
			tools[i].score += weight * math.Log(1+float64(len(tools))/max(1, having[j]))
		}
	}
	slices.SortStableFunc(tools, func(a, b match) int { return cmp.Compare(b.score, a.score) })
	return slices.DeleteFunc(tools, func(m match) bool { return m.score == 0 })
}

// describe shows the first tools whole, and those after them in a line each.
func describe(tools []match, whole int) string {
	if len(tools) == 0 {
		return "No tool was found."
	}
	var text strings.Builder
	var intros []string
	shown := 0
	for ; shown < min(whole, len(tools)) && text.Len() < maxFoundBytes; shown++ {
		tool := tools[shown]
		fmt.Fprintf(&text, "%s\n%s\nArguments: %.*s\n\n", tool.name, tool.GetDescription(), maxFoundBytes, tool.GetParameters())
		if !slices.Contains(intros, tool.intro) {
			intros = append(intros, tool.intro)
		}
	}
	if shown > 0 {
		text.WriteString("Call one with mcp_call.\n" + strings.Join(intros, ""))
	}
	rest, room := tools[shown:], maxMentioned
	if whole > 0 {
		room = 2 * maxFound
	}
	if len(rest) > 0 {
		text.WriteString("Search for one of these by name to get its arguments:\n")
	}
	for _, tool := range rest[:min(len(rest), room)] {
		first, _, _ := strings.Cut(tool.GetDescription(), "\n")
		fmt.Fprintf(&text, "%s: %.100s\n", tool.name, first)
	}
	if len(rest) > room {
		fmt.Fprintf(&text, "And %d more.\n", len(rest)-room)
	}
	return text.String()
}
