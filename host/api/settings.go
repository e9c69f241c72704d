package api

import (
	"context"
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/host/editor"
	"github.com/skep-agent/skep/host/equip"
	"github.com/skep-agent/skep/host/settings"
	"github.com/skep-agent/skep/sdk/pb"
)

// GetSettings returns what holds in a project, and which file says so.
func (s *Service) GetSettings(_ context.Context, req *apipb.GetSettingsRequest) (*apipb.GetSettingsResponse, error) {
	values, err := s.settingsIn(req.GetProject())
	if err != nil {
		return nil, err
	}
	root, err := s.rootOrAll(req.GetProject())
	if err != nil {
		return nil, err
	}
	plugins, err := s.Equipment.Plugins(root)
	if err != nil {
		return nil, err
	}
	resp := &apipb.GetSettingsResponse{Path: s.Equipment.Folders.Settings(), Settings: map[string]*apipb.Setting{}}
	for _, v := range values {
		if !v.Asked() {
			resp.Settings[v.Name()] = setting(v)
		}
	}
	held, err := s.Equipment.Folders.Load(root)
	if err != nil {
		return nil, err
	}
	resp.Plugins = map[string]*apipb.PluginSettings{}
	for _, p := range plugins {
		if p.Settings != nil {
			resp.Plugins[p.Name] = &apipb.PluginSettings{Json: asJSON(held.For(p.Name, p.Settings)), Usual: asJSON(p.Settings)}
		}
		for _, tool := range p.Tools {
			resp.Tools = append(resp.Tools, &apipb.InstalledTool{Name: tool.Name, Plugin: p.Name, Description: tool.Description})
		}
		if p.Strategy {
			resp.Strategies = append(resp.Strategies, p.Name)
		}
	}
	own := equip.OwnTool()
	resp.Tools = append(resp.Tools, &apipb.InstalledTool{Name: own.GetName(), Description: own.GetDescription()})
	return resp, nil
}

// settable are the keys that a client may write, besides a tool's and a plugin's own. None loosens the sandbox or names a program.
var settable = [][]string{{"model"}, {"limits", "steps"}, {"limits", "cost"}, {"limits", "idleSeconds"}}

// SetSetting writes one key of the user's own file.
func (s *Service) SetSetting(_ context.Context, req *apipb.SetSettingRequest) (*apipb.SetSettingResponse, error) {
	path := req.GetPath()
	isTool, isPlugins := len(path) == 2 && path[0] == "tools", len(path) > 2 && path[0] == "plugins"
	if !isTool && !isPlugins && !slices.ContainsFunc(settable, func(key []string) bool { return slices.Equal(key, path) }) {
		return nil, pb.BadRequestf("%q can't be set from here.", strings.Join(path, ".")).WithFix("Edit %s yourself.", s.Equipment.Folders.Settings())
	}
	var value any
	if err := json.Unmarshal([]byte(req.GetJson()), &value); err != nil {
		return nil, pb.BadRequestf("Nothing was changed: the value is not JSON.")
	}
	if err := s.Equipment.Folders.Set(value, path...); err != nil {
		return nil, err
	}
	resp := new(apipb.SetSettingResponse)
	values, err := s.settingsIn(req.GetProject())
	for _, v := range values {
		if slices.Equal(v.Path, path) && v.File != "" && !reflect.DeepEqual(v.Value, value) {
			resp.Instead = setting(v)
		}
	}
	return resp, err
}

func (s *Service) settingsIn(project string) (_ []settings.Value, err error) {
	if project != "" {
		if project, err = s.Equipment.Root(project); err != nil {
			return nil, err
		}
	}
	return s.Equipment.Folders.Values(project)
}

func setting(v settings.Value) *apipb.Setting {
	return &apipb.Setting{Json: asJSON(v.Value), File: v.File}
}

func asJSON(value any) string {
	text, _ := json.Marshal(value) // It was read from JSON.
	return string(text)
}

// OpenFile shows a project's file in the user's editor.
func (s *Service) OpenFile(_ context.Context, req *apipb.OpenFileRequest) (*apipb.OpenFileResponse, error) {
	root, err := s.Equipment.Root(req.GetProject())
	if err != nil {
		return nil, err
	}
	own, err := s.Equipment.Folders.Load("")
	if err != nil {
		return nil, err
	}
	_, _ = s.Equipment.Native() // The login shell may bring PATH and VISUAL.
	return &apipb.OpenFileResponse{}, editor.Open(own.Editor, root, req.GetPath(), req.GetLine())
}
