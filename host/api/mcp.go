package api

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/host/grant"
	"github.com/skep-agent/skep/host/mcp"
	"github.com/skep-agent/skep/sdk/pb"
)

func (s *Service) mcpConfig(ctx context.Context, project string) (*mcp.Config, error) {
	root, err := s.Equipment.Root(project)
	if err != nil {
		return nil, err
	}
	return s.Equipment.MCP.Open(ctx, root)
}

// mcpProject returns the project whose files and switches hold in a folder.
func (s *Service) mcpProject(ctx context.Context, folder string) (string, error) {
	root, err := s.Equipment.Root(folder)
	if err != nil {
		return "", err
	}
	return s.Equipment.ProjectOf(ctx, root)
}

// A serverRequest is about one MCP server.
type serverRequest interface {
	GetProject() string
	GetName() string
}

func (s *Service) mcpServer(ctx context.Context, req serverRequest) (*mcp.Server, error) {
	c, err := s.mcpConfig(ctx, req.GetProject())
	if err != nil {
		return nil, err
	}
	return c.Find(req.GetName())
}

// GetMcp returns what holds in a project.
func (s *Service) GetMcp(ctx context.Context, req *apipb.GetMcpRequest) (*apipb.GetMcpResponse, error) {
	c, err := s.mcpConfig(ctx, req.GetProject())
	if err != nil {
		return nil, err
	}
	resp := &apipb.GetMcpResponse{Enabled: c.Enabled}
	for _, file := range c.Files {
		resp.Files = append(resp.Files, &apipb.McpFile{Source: sourceOf(file.Source), Path: file.Path(), Error: pb.AsError(file.Err)})
	}
	for _, server := range c.Servers {
		resp.Servers = append(resp.Servers, describeServer(server))
	}
	return resp, nil
}

func describeServer(s *mcp.Server) *apipb.McpServer {
	record := s.Record()
	_, invalid := s.Filled()
	d := &apipb.McpServer{
		Name: s.Name, Source: sourceOf(s.Source), Transport: s.Transport(), Target: s.Target(), Enabled: s.Enabled,
		Error: cmp.Or(pb.AsError(invalid), record.GetFailure()), Resources: record.GetListing().GetResources(), SignedIn: s.SignedIn(),
		Env: slices.Sorted(maps.Keys(s.Env)), Headers: slices.Sorted(maps.Keys(s.Headers)),
		Denials: slices.DeleteFunc(record.GetDenials(), func(d *pb.Denial) bool { return s.Has(d.GetPermission()) }),
	}
	d.Grants, _ = s.Grants() // What can't be read isn't granted.
	for _, tool := range record.GetListing().GetTools() {
		d.Tools = append(d.Tools, &apipb.McpServerTool{Name: s.NameOf(tool.GetName()), OwnName: tool.GetName(), Description: tool.GetDescription()})
	}
	for _, prompt := range record.GetListing().GetPrompts() {
		d.Prompts = append(d.Prompts, &apipb.McpServerPrompt{Command: "/" + s.NameOf(prompt.GetName()), Description: prompt.GetDescription(), Hint: mcp.Hint(prompt)})
	}
	switch starting, running := s.State(); {
	case s.Overridden:
		d.Status = apipb.McpStatus_MCP_STATUS_OVERRIDDEN
	case s.Off && s.Err == nil:
		d.Status = apipb.McpStatus_MCP_STATUS_OFF
	case s.Untrusted && s.Err == nil:
		d.Status = apipb.McpStatus_MCP_STATUS_UNTRUSTED
	case invalid != nil:
		d.Status = apipb.McpStatus_MCP_STATUS_INVALID
	case starting:
		d.Status = apipb.McpStatus_MCP_STATUS_STARTING
	case d.GetError() != nil && len(d.GetDenials()) > 0:
		d.Status = apipb.McpStatus_MCP_STATUS_NEEDS_GRANT
	case d.GetError().GetKind() == pb.ErrorKind_ERROR_KIND_AUTH:
		d.Status = apipb.McpStatus_MCP_STATUS_NEEDS_SIGN_IN
	case d.GetError() != nil:
		d.Status = apipb.McpStatus_MCP_STATUS_FAILED
	case running:
		d.Status = apipb.McpStatus_MCP_STATUS_RUNNING
	case record.GetListing() != nil:
		d.Status = apipb.McpStatus_MCP_STATUS_READY
	default:
		d.Status = apipb.McpStatus_MCP_STATUS_NEW
	}
	return d
}

// CheckMcpServer starts a server and waits for its list.
func (s *Service) CheckMcpServer(ctx context.Context, req *apipb.CheckMcpServerRequest) (*apipb.CheckMcpServerResponse, error) {
	server, err := s.mcpServer(ctx, req)
	if err != nil {
		return nil, err
	}
	if req.GetRestart() {
		server.Stop()
	}
	return &apipb.CheckMcpServerResponse{Server: checkServer(ctx, server)}, ctx.Err()
}

func checkServer(ctx context.Context, server *mcp.Server) *apipb.McpServer {
	failure := pb.AsError(server.Check(ctx))
	d := describeServer(server)
	d.Error = cmp.Or(d.GetError(), failure)
	return d
}

// SwitchMcp switches one server, or all of MCP, in a project.
func (s *Service) SwitchMcp(ctx context.Context, req *apipb.SwitchMcpRequest) (*apipb.SwitchMcpResponse, error) {
	c, err := s.mcpConfig(ctx, req.GetProject())
	if err == nil && req.GetName() != "" {
		_, err = c.Find(req.GetName())
	}
	if err != nil {
		return nil, err
	}
	if err := s.Store.SwitchServer(ctx, c.Project, req.GetName(), req.GetEnabled()); err != nil {
		return nil, err
	}
	for _, server := range c.Servers {
		if !req.GetEnabled() && (req.GetName() == "" || req.GetName() == server.Name) {
			server.Stop()
		}
	}
	return &apipb.SwitchMcpResponse{}, nil
}

// GrantMcp grants one server a permission, or takes that back.
func (s *Service) GrantMcp(ctx context.Context, req *apipb.GrantMcpRequest) (*apipb.GrantMcpResponse, error) {
	server, err := s.mcpServer(ctx, req)
	if err != nil {
		return nil, err
	}
	root, err := s.Equipment.Root(req.GetProject())
	if err != nil {
		return nil, err
	}
	at := s.Equipment.Place(root)
	if req.GetRevoke() {
		for _, p := range spellings(at, req.GetPermission()) {
			if had, err := server.Revoke(ctx, p); had || err != nil {
				return &apipb.GrantMcpResponse{}, err
			}
		}
		return nil, pb.BadRequestf("The MCP server %s has no grant of %s.", server.Name, grant.Words(req.GetPermission())).WithFix("`skep permissions` lists what it has.")
	}
	g := &pb.Grant{By: grantor(ctx, "skep mcp allow")}
	if g.Permission, err = at.Normalize(req.GetPermission()); err != nil {
		return nil, err
	}
	resp := &apipb.GrantMcpResponse{Meaning: server.Meaning(g.GetPermission())}
	if resp.Unconfirmed = at.Caution(g.GetPermission()) != "" && !req.GetConfirmed(); resp.GetUnconfirmed() {
		return resp, nil
	}
	return resp, server.Grant(ctx, g)
}

// SignInMcp starts a sign-in.
func (s *Service) SignInMcp(ctx context.Context, req *apipb.SignInMcpRequest) (*apipb.SignInMcpResponse, error) {
	server, err := s.mcpServer(ctx, req)
	if err != nil {
		return nil, err
	}
	started, err := server.SignIn(ctx)
	if err != nil {
		return nil, err
	}
	return &apipb.SignInMcpResponse{Id: started.ID, Url: started.URL}, nil
}

// AwaitMcpSignIn waits for a sign-in, and then checks the server.
func (s *Service) AwaitMcpSignIn(ctx context.Context, req *apipb.AwaitMcpSignInRequest) (*apipb.AwaitMcpSignInResponse, error) {
	server, err := s.mcpServer(ctx, req)
	if err != nil {
		return nil, err
	}
	started, err := s.Equipment.SignIns.Find(req.GetId())
	if err == nil && req.GetCode() != "" {
		err = started.Paste(req.GetCode())
	}
	if err == nil {
		err = started.Wait(ctx)
	}
	if err != nil {
		return nil, err
	}
	server.TakeUpSignIn(ctx)
	return &apipb.AwaitMcpSignInResponse{Server: checkServer(ctx, server)}, nil
}

// SignOutMcp removes a server's token.
func (s *Service) SignOutMcp(ctx context.Context, req *apipb.SignOutMcpRequest) (*apipb.SignOutMcpResponse, error) {
	server, err := s.mcpServer(ctx, req)
	if err != nil {
		return nil, err
	}
	return &apipb.SignOutMcpResponse{}, server.SignOut(ctx)
}
