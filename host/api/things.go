package api

import (
	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/host/mcp"
	"github.com/skep-agent/skep/host/plugin"
	"github.com/skep-agent/skep/host/policy"
)

const hostName = "host"

// The things that several holders reach. The map joins them by name.
const (
	anyHost      = "any host"
	conversation = "the conversation"
)

// The reasons for files that policy doesn't name.
const (
	whatEverything   = "all that you can"
	whatHome         = "a private home and temp, in place of"
	whatSettings     = "copies of your settings, less secrets"
	whatSharedCaches = "your package caches, with this project's changes kept apart"
	whatOwnCaches    = "this project's own caches, in place of"
)

// fileAccess says where on the map the paths belong. A reason that it doesn't know is a thing of its own.
func fileAccess(what string, access policy.Access, by string, paths ...string) *apipb.FileAccess {
	files := &apipb.FileAccess{What: what, Access: string(access), Paths: paths, By: by}
	switch what {
	case policy.WhatProject, policy.WhatProtected, policy.WhatPrivate:
		files.PartOf = "this project"
	case policy.WhatRepository, policy.WhatIgnores:
		files.PartOf = policy.WhatRepository
	case policy.WhatSystem, policy.WhatPrograms:
		files.PartOf = policy.WhatSystem
	case policy.WhatToolchains, whatSharedCaches, whatSettings:
		files.PartOf = policy.WhatToolchains
	case policy.WhatCheckpoints:
		files.PartOf = "checkpoints"
	case policy.WhatOutput:
		files.PartOf = "long output"
	case whatEverything:
		files.PartOf = "all your files"
	case policy.WhatOwn, policy.WhatPackage, policy.WhatNamed, policy.WhatGitConfig, whatHome, whatOwnCaches:
		files.Own = true
	}
	return files
}

const groupYours = "Outside the sandbox"

func groupOf(p *plugin.Plugin) string {
	switch {
	case !p.Bundled:
		return "Installed"
	case len(p.APIs) > 0:
		return "Model providers"
	case p.Name == mcp.PluginName:
		return groupServers
	case p.Strategy:
		return "Compaction"
	case len(p.Tools) == 0 && len(p.Hooks)+len(p.Slash) > 0:
		return "Hooks and commands"
	default:
		return "Tools"
	}
}
