version: "2"

linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, gocritic, modernize, nilerr, nolintlint, revive, rowserrcheck, unconvert, unparam, usetesting]
  settings:
    errcheck:
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    usetesting:
      os-mkdir-temp: false # t.TempDir can be too long for a socket's address.
    nolintlint:
      require-explanation: true
      require-specific: true
    # The layering in docs/architecture.md. The longest matching prefix decides.
    depguard:
      rules:
        sdk:
          list-mode: lax
          files: ["**/sdk/**"]
          allow: [github.com/skep-agent/skep/sdk]
          deny: &module [{pkg: github.com/skep-agent/skep, desc: "see the layering in docs/architecture.md"}]
        plugins:
          list-mode: lax
          files: ["**/plugins/**", "!$test"]
          allow: [github.com/skep-agent/skep/sdk, github.com/skep-agent/skep/plugins/internal, github.com/skep-agent/skep/plugins/workspace/worktree]
          deny: *module
        vocabulary-only:
          list-mode: lax
          files: ["**/store/**", "**/host/agent/**", "**/host/memory/**", "!$test"]
          allow: [github.com/skep-agent/skep/sdk/pb]
          deny: *module
        policy:
          list-mode: lax
          files: ["**/host/policy/**", "**/host/hook/**", "!$test"]
          allow: [github.com/skep-agent/skep/sdk]
          deny: *module
        confinement:
          list-mode: lax
          files: ["**/host/sandbox/**", "**/host/gateway/**", "!$test"]
          allow: [github.com/skep-agent/skep/sdk, github.com/skep-agent/skep/host/policy, github.com/skep-agent/skep/host/sandbox/boot]
          deny: *module
        terminal:
          list-mode: lax
          files: ["**/host/terminal/**", "!$test"]
          allow: [github.com/skep-agent/skep/sdk]
          deny: *module
        supervisor:
          list-mode: lax
          files: ["**/host/plugin/**", "!$test"]
          allow:
            - github.com/skep-agent/skep/sdk
            - github.com/skep-agent/skep/host/policy
            - github.com/skep-agent/skep/host/sandbox
            - github.com/skep-agent/skep/host/gateway
          deny: *module
        session:
          list-mode: lax
          files: ["**/host/session/**", "!$test"]
          allow:
            - github.com/skep-agent/skep/sdk
            - github.com/skep-agent/skep/host/agent
            - github.com/skep-agent/skep/host/hook
            - github.com/skep-agent/skep/host/memory
            - github.com/skep-agent/skep/store
          deny: *module
        host:
          list-mode: lax
          files: ["**/host/**"]
          deny: [{pkg: github.com/skep-agent/skep/plugins, desc: "the host knows plugins by their manifests alone"}]
        logging:
          list-mode: lax
          deny: [{pkg: log, desc: "use hclog"}]
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/skep-agent/skep]
