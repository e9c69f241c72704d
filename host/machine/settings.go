package machine

import "strings"

// settingsFiles are the user's, of which commands get a copy with only the keys below.
var settingsFiles = []struct {
	path string
	kind settings
}{
	{"$GOENV", goEnv},
	{"$PNPM_CONFIG_HOME/rc", npmrc},
	{"$NPM_CONFIG_USERCONFIG", npmrc},
	{"$PNPM_CONFIG_HOME/auth.ini", npmrc},
	{"$PNPM_CONFIG_HOME/config.yaml", pnpmConfig},
	{"~/.yarnrc", yarnrc},
	{"~/.yarnrc.yml", yarnConfig},
	{"~/.pip/pip.conf", pipConf},
	{"$config/pip/pip.conf", pipConf},
	{"$PIP_CONFIG_FILE", pipConf},
	{"$UV_CONFIG_FILE", uvConfig},
	{"~/.condarc", condarc},
	{"$CARGO_HOME/config", cargoConfig},
	{"$CARGO_HOME/config.toml", cargoConfig},
	{"$MISE_CONFIG_DIR/config.toml", miseConfig},
	{"~/.tool-versions", toolVersions},
	{"~/.asdfrc", asdfrc},
}

const npmKeys = `registry @*:registry always-auth strict-ssl fund audit audit-level update-notifier loglevel progress
	save-exact save-prefix engine-strict ignore-scripts legacy-peer-deps prefer-offline package-lock min-release-age fetch-* init-*
	node-linker shamefully-hoist hoist hoist-pattern public-hoist-pattern auto-install-peers strict-peer-dependencies
	resolution-mode link-workspace-packages verify-store-integrity side-effects-cache enable-global-virtual-store
	manage-package-manager-versions minimum-release-age* trust-policy*`

var (
	goEnv = settings{
		format: lines{between: "="}, keys: goVariables + " CC CXX",
		places: map[string]string{"GOPATH": "GOPATH", "GOMODCACHE": "GOMODCACHE", "GOCACHE": "GOCACHE"},
	}
	npmrc = settings{
		format: lines{between: "="}, keys: npmKeys + " prefix cache",
		places: map[string]string{
			"prefix": "NPM_CONFIG_PREFIX", "cache": "NPM_CONFIG_CACHE", "cafile": "NPM_CONFIG_CAFILE", "store-dir": "PNPM_CONFIG_STORE_DIR",
		},
	}
	pnpmConfig = settings{format: yamlFormat, keys: npmKeys, places: map[string]string{"storeDir": "PNPM_CONFIG_STORE_DIR"}}
	yarnrc     = settings{format: lines{between: " \t"}, keys: npmKeys + " network-timeout ignore-engines"}
	yarnConfig = settings{format: yamlFormat, keys: `npmRegistryServer npmAlwaysAuth npmScopes/*/npmRegistryServer npmScopes/*/npmAlwaysAuth
		nodeLinker enableTelemetry enableGlobalCache enableScripts httpTimeout defaultSemverRangePrefix npmMinimalAgeGate unsafeHttpWhitelist`}
	pipConf = settings{
		format: lines{between: "=:", folded: true},
		keys:   `index-url extra-index-url no-index find-links trusted-host timeout retries cache-dir require-virtualenv disable-pip-version-check *-binary`,
		places: map[string]string{"cache-dir": "PIP_CACHE_DIR", "cert": "PIP_CERT"},
	}
	uvConfig = settings{
		format: tomlFormat,
		keys: `index/name index/url index/default index/explicit index/format index/authenticate index-url extra-index-url index-strategy
			pip/index-url pip/extra-index-url allow-insecure-host native-tls system-certs offline cache-dir compile-bytecode
			python-preference python-downloads exclude-newer resolution prerelease no-build`,
		places: map[string]string{"cache-dir": "UV_CACHE_DIR"},
	}
	condarc = settings{format: yamlFormat, keys: `channels default_channels channel_alias channel_priority mirrored_channels/* envs_dirs solver auto_activate* changeps1`}
	// A wrapper such as sccache is left out: its server is outside.
	cargoConfig = settings{
		format: tomlFormat, sought: true,
		keys: `alias/* build/jobs build/target build/target-dir build/rustflags build/incremental profile/*/* profile/*/*/* profile/*/*/*/*
			target/*/linker target/*/rustflags net/retry net/offline net/git-fetch-with-cli http/timeout term/color
			registry/default registries/*/index registries/*/protocol source/*/registry source/*/replace-with`,
		places: map[string]string{"build/target-dir": "CARGO_TARGET_DIR", "http/cainfo": "CARGO_HTTP_CAINFO"},
	}
	miseConfig   = settings{format: tomlFormat, keys: `tools/* tools/*/version settings/experimental settings/idiomatic_version_file* settings/legacy_version_file`}
	toolVersions = settings{format: lines{between: " \t"}, keys: "*"}
	asdfrc       = settings{format: lines{between: "="}, keys: "legacy_version_file"}
)

func (s *survey) copySettings() {
	for _, file := range settingsFiles {
		path := s.locate(file.path)
		text, ok := s.read(path)
		if !ok {
			continue
		}
		name, inHome := s.belowHome(s.inside(file.path))
		kept, _ := file.kind.filter(text, s.told)
		// The file itself is shown, if it can be, where no copy would do.
		shown := (!inHome || file.kind.sought) && file.kind.harmless(text) && s.show(path)
		if inHome && !shown && strings.TrimSpace(kept) != "" {
			s.HomeFiles[name] = kept
		}
	}
}
