package api

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/sdk/pb"
)

// OpenProject checks that a folder can be a project.
func (s *Service) OpenProject(ctx context.Context, req *apipb.OpenProjectRequest) (*apipb.OpenProjectResponse, error) {
	path, err := absolute(req.GetPath())
	if err != nil {
		return nil, err
	}
	root, err := s.Equipment.Root(path)
	if err != nil {
		return nil, err
	}
	if root, err = s.Equipment.ProjectOf(ctx, root); err != nil {
		return nil, err
	}
	terms, request, err := s.Equipment.Terms(ctx, root)
	if err != nil {
		return &apipb.OpenProjectResponse{Project: root}, err
	}
	resp := &apipb.OpenProjectResponse{Project: root, Unconfined: terms.UnconfinedShell, Mode: terms.Mode}
	if request.Items != nil {
		resp.Request = &apipb.ProjectRequest{Items: request.Items, Hash: request.Hash, Trusted: request.Trusted}
	}
	return resp, nil
}

// ListFolders lists the folders in one.
func (s *Service) ListFolders(_ context.Context, req *apipb.ListFoldersRequest) (*apipb.ListFoldersResponse, error) {
	path, err := absolute(req.GetPath())
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, pb.BadRequestf("Can't %v.", err).WithFix("Choose another folder.")
	}
	resp := &apipb.ListFoldersResponse{Path: path}
	if parent := filepath.Dir(path); parent != path {
		resp.Parent = parent
	}
	for _, entry := range entries {
		name := entry.Name()
		if entry.Type().IsRegular() || strings.HasPrefix(name, ".") || !utf8.ValidString(name) {
			continue
		}
		if info, err := os.Stat(filepath.Join(path, name)); err == nil && info.IsDir() {
			resp.Names = append(resp.Names, name)
		}
	}
	return resp, nil
}

// absolute reads a path as a shell would.
func absolute(path string) (string, error) {
	if path == "~" || strings.HasPrefix(path, "~/") {
		home, err := os.UserHomeDir()
		return filepath.Join(home, path[1:]), err
	}
	path, err := filepath.Abs(cmp.Or(path, "."))
	if err != nil {
		return "", pb.Setupf("The current folder no longer exists.").WithFix("Change to the project's folder again.")
	}
	return path, nil
}
