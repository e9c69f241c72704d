package api

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"connectrpc.com/connect"

	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/host/grant"
	"github.com/skep-agent/skep/sdk/pb"
)

// Allow grants a permission.
func (s *Service) Allow(ctx context.Context, req *apipb.AllowRequest) (*apipb.AllowResponse, error) {
	root, err := s.Equipment.Root(req.GetProject())
	if err != nil {
		return nil, err
	}
	g := &pb.Grant{By: grantor(ctx, "skep allow")}
	if req.GetSession() != "" {
		session, err := s.Store.Session(ctx, req.GetSession())
		if err != nil {
			return nil, err
		}
		root, g.Session, g.By = session.Folder(), session.GetId(), g.GetBy()+", for one session"
	}
	at := s.Equipment.Place(root)
	if g.Permission, err = at.Normalize(req.GetPermission()); err != nil {
		return nil, err
	}
	resp := &apipb.AllowResponse{Permission: g.GetPermission(), Meaning: at.Meaning(g.GetPermission())}
	if resp.Unconfirmed = at.Caution(g.GetPermission()) != "" && !req.GetConfirmed(); resp.GetUnconfirmed() {
		return resp, nil
	}
	return resp, s.Equipment.Grant(ctx, root, g)
}

// grantor says how the user gave a grant: in the app, or else with the command.
func grantor(ctx context.Context, command string) string {
	if _, fromPage := connect.CallInfoForHandlerContext(ctx); fromPage {
		return "you, in the app"
	}
	return command
}

// spellings returns what a typed permission may be stored as. A path may have gone since it was granted, or become a link.
func spellings(at grant.Place, typed *pb.Permission) []*pb.Permission {
	normal, _ := at.Normalize(typed)
	return []*pb.Permission{typed, {Kind: typed.GetKind(), Target: at.Absolute(typed.GetTarget())}, normal}
}

// Revoke takes a permission back.
func (s *Service) Revoke(ctx context.Context, req *apipb.RevokeRequest) (*apipb.RevokeResponse, error) {
	root, err := s.Equipment.Root(req.GetProject())
	if err != nil {
		return nil, err
	}
	typed := req.GetPermission()
	for _, p := range spellings(s.Equipment.Place(root), typed) {
		if had, err := s.Store.Revoke(ctx, root, p); had || err != nil {
			return &apipb.RevokeResponse{}, err
		}
	}
	return nil, pb.BadRequestf("There is no grant of %s in %s.", grant.Words(typed), root).
		WithFix("`skep permissions` lists the grants, and `skep trust --revoke` takes back those that the project asked for.")
}

// Trust approves a project's request, or takes the approval back.
func (s *Service) Trust(ctx context.Context, req *apipb.TrustRequest) (*apipb.TrustResponse, error) {
	root, err := s.Equipment.Root(req.GetProject())
	if err != nil {
		return nil, err
	}
	if req.GetHash() == "" {
		return &apipb.TrustResponse{}, errors.Join(s.Store.TrustPlugins(ctx, root, nil), s.Store.Trust(ctx, root, "", "taken back"))
	}
	_, request, err := s.Equipment.Terms(ctx, root)
	if err != nil {
		return nil, err
	}
	if request.Hash != req.GetHash() {
		return nil, pb.BadRequestf("The project's request has changed since you saw it.").WithFix("Look at it again.")
	}
	if err := s.Store.Trust(ctx, root, request.Hash, strings.Join(request.Items, " ")); err != nil {
		return nil, err
	}
	return &apipb.TrustResponse{}, s.Store.TrustPlugins(ctx, root, request.Plugins)
}

// ListAudit returns the latest of the audit trail.
func (s *Service) ListAudit(ctx context.Context, req *apipb.ListAuditRequest) (*apipb.ListAuditResponse, error) {
	entries, err := s.Store.AuditTrail(ctx, req.GetProject(), cmp.Or(req.GetLimit(), 100))
	return &apipb.ListAuditResponse{Entries: entries}, err
}

// Answer settles an open question.
func (s *Service) Answer(_ context.Context, req *apipb.AnswerRequest) (*apipb.AnswerResponse, error) {
	return &apipb.AnswerResponse{}, s.Sessions.Answer(req.GetSession(), req.GetQuestion(), req.GetChoice(), req.GetValues())
}
