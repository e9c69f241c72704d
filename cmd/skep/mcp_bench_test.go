package main

import (
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/skep-agent/skep/host/hosttest"
	"github.com/skep-agent/skep/sdk/scripted"
)

// BenchmarkStartWithServers times `skep run` up to its first request, in turn with no MCP server and with 20 that have 500 tools.
func BenchmarkStartWithServers(b *testing.B) {
	bin, model := hosttest.Install(b), new(scripted.Server)
	server := httptest.NewServer(model)
	defer server.Close()
	homes, project := []string{b.TempDir(), b.TempDir()}, b.TempDir()
	skep := func(home string, args ...string) {
		cmd := exec.Command(bin+"/skep", args...)
		cmd.Dir, cmd.Env = project, []string{"HOME=" + home, "SKEP_HOME=" + home + "/skep", "PATH=" + os.Getenv("PATH")}
		if out, err := cmd.CombinedOutput(); err != nil {
			b.Fatalf("%v: %s", err, out)
		}
	}
	start := func(home string) float64 {
		model.Script(scripted.Reply{Text: "hi"})
		began := time.Now()
		skep(home, "run", "hi")
		exchanges := model.Exchanges()
		return exchanges[len(exchanges)-1].Arrived.Sub(began).Seconds() * 1000
	}
	servers := map[string]any{}
	for i := range 20 {
		servers[fmt.Sprint("server-", i)] = map[string]any{"command": bin + "/skep-scripted-mcp", "args": []string{"-tools", "16"}}
	}
	hosttest.Write(b, homes[1]+"/skep/mcp.json", string(hosttest.Must(json.Marshal(map[string]any{"mcpServers": servers}))))
	for _, home := range homes {
		hosttest.Write(b, home+"/skep/models.json", fmt.Sprintf(`{"providers": {"local": {"api": "openai-completions", "baseUrl": "%s/v1", "models": [{"id": "m"}]}}}`, server.URL))
		skep(home, "mcp", "list")
		start(home)
	}

	var none, many, ratios []float64
	for b.Loop() {
		none, many = append(none, start(homes[0])), append(many, start(homes[1]))
		ratios = append(ratios, many[len(many)-1]/none[len(none)-1])
	}
	for unit, values := range map[string][]float64{"ms/none": none, "ms/500-tools": many, "ratio": ratios} {
		b.ReportMetric(slices.Sorted(slices.Values(values))[len(values)/2], unit)
	}
}
