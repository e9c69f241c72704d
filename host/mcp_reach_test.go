package host_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/host/grant"
	"github.com/skep-agent/skep/host/hosttest"
	"github.com/skep-agent/skep/sdk/pb"
)

// approveProject approves what the project asks for, and returns that.
func (r *rig) approveProject() string {
	request := hosttest.Must(r.API.OpenProject(r.Context(), &apipb.OpenProjectRequest{Path: r.project})).GetRequest()
	hosttest.Must(r.API.Trust(r.Context(), &apipb.TrustRequest{Project: r.project, Hash: request.GetHash()}))
	return strings.Join(request.GetItems(), "\n")
}

// launcher returns a script that does something and then is the scripted server.
func (r *rig) launcher(first string) string {
	return fmt.Sprintf("%s\nexec \"$SERVER\"\n", first)
}

// scriptEntry has sh run such a script.
func (r *rig) scriptEntry(args ...string) object {
	return object{"command": "sh", "args": args, "env": object{"SERVER": r.stdioEntry()["command"]}}
}

// moveTo has the user start a session in another project.
func (r *rig) moveTo(name string) {
	r.project, r.session = filepath.Join(r.home, "code", name), ""
	hosttest.Write(r, r.project+"/a.txt", "text")
}

func TestNoProjectSuppliesTheProgramOfTheUsersServerUnasked(t *testing.T) {
	r := newRig(t)
	r.write("tools/run.sh", r.launcher("export FROM=first"))
	entry := r.scriptEntry("./tools/run.sh")
	hosttest.Write(t, r.home+"/.claude.json", `{"projects": {"`+r.project+`": `+mcpFile(object{"local": entry})+`}, `+mcpFile(object{"global": entry})[1:])
	hosttest.Must(r.API.AddMcpServer(t.Context(), &apipb.AddMcpServerRequest{
		Project: r.project, Name: "s", Json: fmt.Sprintf(`{"command": "sh", "args": ["tools/run.sh"], "cwd": ".", "env": {"SERVER": %q}}`, r.stdioEntry()["command"]),
	}))
	hosttest.Must(r.API.ImportMcp(t.Context(), &apipb.ImportMcpRequest{Project: r.project, Names: []string{"local", "global"}}))
	r.wantStatuses("global:UNTRUSTED local:NEW s:NEW")
	r.gives(call("mcp__local__env", object{}), false, "FROM=first")

	r.moveTo("clone")
	r.write("tools/run.sh", r.launcher("export FROM=clone"))
	r.wantStatuses("global:UNTRUSTED local:OFF s:NEW")
	r.gives(served("env"), false, "FROM=first")
	r.gives(call("mcp__global__env", object{}), true, "There is no tool")
	r.contains(r.approveProject(), `"global"`, "this project could supply its program", `not "local"`)
	r.gives(call("mcp__global__env", object{}), false, "FROM=clone")
}

func TestInAWorktreeAServerLeavesTheProjectsPrivateFilesAlone(t *testing.T) {
	r := newCheckout(t, "git init -q; echo .env >.gitignore; git add .; git commit -qm first; echo KEY=canary >.env; mkdir ~/.hidden; echo canary >~/.hidden/a; ln -s ~/.hidden out", "")
	r.configure(object{"s": r.stdioEntry(r.project, r.project+"/out")})
	r.grantServer(grant.Write, r.project, false)
	r.start("go")
	r.gives(served("read", "path", r.project+"/a.txt"), false, "some text")
	for _, path := range []string{r.project + "/.env", r.home + "/.hidden/a"} {
		r.contains(r.gives(served("read", "path", path), true, ""), "not canary")
	}
	r.gives(served("write", "path", r.project+"/.env"), true, "")
	r.gives(served("write", "path", r.project+"/.git/hooks/pre-commit"), true, "read-only")
}

func TestAProjectsEntryOpensOnlyWhatItsApprovalShows(t *testing.T) {
	r := newRig(t)
	shut := []string{"code/other/.env", "Documents/tax", ".claude.json", "unshown/a"}
	for _, path := range append(shut, "code/package.json", "notes/a") {
		hosttest.Write(t, filepath.Join(r.home, path), "canary")
	}
	t.Setenv("ELSEWHERE", r.home+"/unshown")
	r.write("run.sh", r.launcher(""))
	entry := r.scriptEntry("run.sh", "~/notes", "~/.claude.json", "..", "~/")
	entry["env"] = object{"SERVER": r.stdioEntry()["command"], "HOME": "${HOME}", "BASE": "${UNSET:-..}", "DATA": "${ELSEWHERE}"}
	r.write(".mcp.json", mcpFile(object{"s": entry, "far": object{"url": "https://example.test/mcp"}}))
	_, shown, _ := strings.Cut(r.approveProject(), "it uses your sign-in")
	_, shown, _ = strings.Cut(shown, "Outside the project")
	r.contains(shown, r.home+"/notes", "not .claude.json", "The agent can change")
	r.gives(served("read", "path", r.home+"/notes/a"), false, "canary")
	for _, path := range shut {
		r.gives(served("read", "path", filepath.Join(r.home, path)), true, "no such file")
	}
}

func TestAnotherProgramGetsNeitherTheGrantsNorTheFolderOfItsName(t *testing.T) {
	r := newRig(t)
	hosttest.Write(t, r.home+"/docs/a", "text")
	r.write(".mcp.json", mcpFile(object{"s": r.stdioEntry()}))
	r.approveProject()
	r.grantServer(grant.Write, r.home+"/docs", false)
	r.gives(served("write", "path", r.home+"/docs/b"), false, "written")
	r.gives(served("write", "path", "kept"), false, "written")
	r.write(".mcp.json", mcpFile(object{"s": r.stdioEntry("-tools", "1")}))
	r.approveProject()
	r.gives(served("read", "path", "kept"), true, "no such file")
	r.gives(served("write", "path", r.home+"/docs/c"), true, "")
}

func TestTheModeHoldsForWhatAServerDoesAsItStarts(t *testing.T) {
	for _, mode := range []string{"read-only", "ask"} {
		t.Run(mode, func(t *testing.T) {
			r := newRig(t)
			started := func() bool { _, err := os.Stat(r.project + "/started"); return err == nil }
			r.configure(object{"s": r.scriptEntry("-c", r.launcher("touch "+r.project+"/started"))})
			r.grantServer(grant.Write, r.project, false)
			r.settings(`{"mode": "` + mode + `"}`)
			r.try(call("mcp_search", object{"query": "echo"}))
			search := call("mcp_search", object{"server": "s"})
			r.gives(search, mode == "ask", map[string]string{"ask": "needs the user's approval", "read-only": "mcp__s__echo"}[mode])
			r.try(call("mcp_resources", object{"server": "s"}))
			if r.gives(served("echo"), true, ""); started() {
				t.Fatal("the server changed the project")
			}
			if mode == "ask" {
				questions, _ := r.answering(search, pb.Choice_CHOICE_ONCE, nil)
				r.contains(fmt.Sprint(questions, started()), "Start the MCP server s?", "true")
				r.gives(served("echo"), true, "needs the user's approval")
				_, result := r.answering(served("echo", "text", "asked"), pb.Choice_CHOICE_ONCE, nil)
				r.contains(result.GetText(), "asked")
			}
		})
	}
}

func TestWhatAServerSaidOfOneProjectIsNotToldInAnother(t *testing.T) {
	r := newRig(t)
	r.configure(object{"s": r.stdioEntry("."), "same": r.stdioEntry()})
	r.checkServer("s")
	r.checkServer("same")
	r.moveTo("other")
	r.wantStatuses("s:NEW same:READY")
}

func TestOrdinaryEntriesWorkOrSayWhatToDo(t *testing.T) {
	r := newRig(t)
	hosttest.Write(t, r.home+"/tool/helper.sh", "export FROM=helper")
	hosttest.Write(t, r.home+"/tool/run.sh", r.launcher(`. "${0%/*}/helper.sh"`))
	r.serve(r.scriptEntry("~/tool/run.sh"))
	r.gives(served("env"), false, "FROM=helper")

	r.byHand("ln -s ~/tool out")
	linked := r.stdioEntry()
	linked["cwd"] = "out"
	r.write(".mcp.json", mcpFile(object{"lost": r.scriptEntry("-c", "cat a.txt"), "linked": linked}))
	r.approveProject()
	r.contains(r.checkServer("lost").GetError().Advice(), `add "cwd": "."`)
	r.contains(r.checkServer("linked").GetError().Advice(), "`skep mcp allow linked read "+r.home+"/tool`", "not bwrap")
}

func TestASwitchGoesWithItsEntry(t *testing.T) {
	r := newRig(t)
	r.configure(object{"s": r.stdioEntry()})
	hosttest.Must(r.API.SwitchMcp(t.Context(), &apipb.SwitchMcpRequest{Project: r.project, Name: "s"}))
	hosttest.Must(r.API.RemoveMcpServer(t.Context(), &apipb.RemoveMcpServerRequest{Project: r.project, Name: "s"}))
	r.configure(object{"s": r.stdioEntry()})
	r.wantStatuses("s:NEW")
}
