package api

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/host/mcp"
	"github.com/skep-agent/skep/host/mcp/config"
	"github.com/skep-agent/skep/sdk/pb"
)

func sourceOf(source config.Source) apipb.McpSource {
	switch {
	case source.Project == "":
		return apipb.McpSource_MCP_SOURCE_USER
	case source == config.Shared(source.Project):
		return apipb.McpSource_MCP_SOURCE_SHARED
	}
	return apipb.McpSource_MCP_SOURCE_PROJECT
}

// mcpSource returns a file, and the project that it was asked for in.
func (s *Service) mcpSource(ctx context.Context, folder string, source apipb.McpSource) (_ config.Source, project string, err error) {
	project, err = s.mcpProject(ctx, folder)
	switch source {
	case apipb.McpSource_MCP_SOURCE_SHARED:
		return config.Shared(project), project, err
	case apipb.McpSource_MCP_SOURCE_PROJECT:
		return config.Own(project), project, err
	}
	return config.Users(s.Equipment.Folders), project, err
}

// ReadMcpSource returns a file's text.
func (s *Service) ReadMcpSource(ctx context.Context, req *apipb.ReadMcpSourceRequest) (*apipb.ReadMcpSourceResponse, error) {
	source, _, err := s.mcpSource(ctx, req.GetProject(), req.GetSource())
	if err != nil {
		return nil, err
	}
	text, err := source.Text()
	return &apipb.ReadMcpSourceResponse{Text: text}, err
}

// SaveMcpSource checks a file's new text, and saves it if it has no problem.
func (s *Service) SaveMcpSource(ctx context.Context, req *apipb.SaveMcpSourceRequest) (*apipb.SaveMcpSourceResponse, error) {
	source, _, err := s.mcpSource(ctx, req.GetProject(), req.GetSource())
	if err != nil {
		return nil, err
	}
	resp := new(apipb.SaveMcpSourceResponse)
	servers, err := source.Check(req.GetText())
	if err != nil {
		resp.Problems = append(resp.Problems, pb.AsError(err))
	}
	for _, server := range servers {
		if server.Err != nil {
			resp.Problems = append(resp.Problems, pb.AsError(server.Err))
		}
	}
	if resp.GetProblems() != nil || req.GetCheckOnly() {
		return resp, nil
	}
	return resp, source.Replace(req.GetWas(), req.GetText())
}

// AddMcpServer writes one entry.
func (s *Service) AddMcpServer(ctx context.Context, req *apipb.AddMcpServerRequest) (*apipb.AddMcpServerResponse, error) {
	source, project, err := s.mcpSource(ctx, req.GetProject(), req.GetSource())
	if err != nil {
		return nil, err
	}
	entry, err := config.ParseEntry(req.GetName(), []byte(req.GetJson()))
	if err != nil {
		return nil, pb.BadRequestf("Can't add the server %.100q: %v.", req.GetName(), err)
	}
	if err := s.Equipment.MCP.Add(ctx, project, source, req.GetName(), entry, req.GetReplace()); err != nil {
		return nil, err
	}
	server, err := s.mcpServerIn(ctx, req, sourceOf(source))
	if err != nil {
		return nil, err
	}
	return &apipb.AddMcpServerResponse{Server: describeServer(server)}, nil
}

// mcpServerIn is mcpServer for one file's entry, if a file is named.
func (s *Service) mcpServerIn(ctx context.Context, req serverRequest, source apipb.McpSource) (*mcp.Server, error) {
	c, err := s.mcpConfig(ctx, req.GetProject())
	if err != nil {
		return nil, err
	}
	if source != apipb.McpSource_MCP_SOURCE_UNSPECIFIED {
		c.Servers = slices.DeleteFunc(c.Servers, func(server *mcp.Server) bool { return sourceOf(server.Source) != source })
	}
	return c.Find(req.GetName())
}

// RemoveMcpServer removes an entry, with its grants and its sign-in.
func (s *Service) RemoveMcpServer(ctx context.Context, req *apipb.RemoveMcpServerRequest) (*apipb.RemoveMcpServerResponse, error) {
	server, err := s.mcpServerIn(ctx, req, req.GetSource())
	if err != nil {
		return nil, err
	}
	return &apipb.RemoveMcpServerResponse{Path: server.Source.Path()}, server.Remove(ctx)
}

// offers returns the servers of other agents whose names Skep's own files lack.
func (s *Service) offers(ctx context.Context, folder string) (c *mcp.Config, offers []config.Offer, problems []error, err error) {
	if c, err = s.mcpConfig(ctx, folder); err != nil {
		return nil, nil, nil, err
	}
	offers, problems = config.Offers(s.Equipment.Place(c.Project).Home, c.Project)
	return c, slices.DeleteFunc(offers, func(o config.Offer) bool {
		_, unknown := c.Find(o.Name)
		return unknown == nil
	}), problems, nil
}

// ListMcpOffers lists the servers in other agents' files that Skep's own lack.
func (s *Service) ListMcpOffers(ctx context.Context, req *apipb.ListMcpOffersRequest) (*apipb.ListMcpOffersResponse, error) {
	_, offers, problems, err := s.offers(ctx, req.GetProject())
	resp := new(apipb.ListMcpOffersResponse)
	for _, o := range offers {
		resp.Offers = append(resp.Offers, &apipb.McpOffer{
			Name: o.Name, Agent: o.Agent, Path: o.Source.Path(), Target: o.Target(), Source: sourceOf(o.Source), Error: pb.AsError(o.Err),
		})
	}
	for _, problem := range problems {
		resp.Problems = append(resp.Problems, pb.AsError(problem))
	}
	return resp, err
}

// ImportMcp copies offered entries. A project's stay the project's, and wait for its trust.
func (s *Service) ImportMcp(ctx context.Context, req *apipb.ImportMcpRequest) (*apipb.ImportMcpResponse, error) {
	c, offers, _, err := s.offers(ctx, req.GetProject())
	if err != nil {
		return nil, err
	}
	var chosen []config.Offer
	for _, name := range slices.Compact(slices.Sorted(slices.Values(req.GetNames()))) {
		i := slices.IndexFunc(offers, func(o config.Offer) bool { return o.Name == name })
		if i < 0 {
			return nil, pb.BadRequestf("No other agent has a server %.100q that Skep lacks.", name).WithFix("`skep mcp import` lists those that there are.")
		}
		chosen, err = append(chosen, offers[i]), cmp.Or(err, offers[i].Err)
	}
	if err != nil {
		return nil, err
	}
	for _, o := range chosen {
		err = errors.Join(err, s.Equipment.MCP.Import(ctx, c.Project, o))
	}
	return &apipb.ImportMcpResponse{}, err
}
