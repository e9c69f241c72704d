package machine

import (
	"maps"
	"slices"
	"strings"
)

// inherited are the only variables that commands get from the user. Those that name a
// settings file are left out, since its copy is in the usual place.
var inherited = strings.Fields(`
	PATH USER LOGNAME LANG LANGUAGE LC_* TZ XDG_CACHE_HOME XDG_DATA_HOME DO_NOT_TRACK
	CC CXX AR CFLAGS CXXFLAGS CPPFLAGS LDFLAGS CPATH LIBRARY_PATH PKG_CONFIG_PATH CMAKE_PREFIX_PATH CMAKE_GENERATOR MAKEFLAGS
	SDKROOT DEVELOPER_DIR MACOSX_DEPLOYMENT_TARGET HOMEBREW_PREFIX HOMEBREW_CELLAR

	NVM_DIR FNM_DIR VOLTA_HOME PNPM_HOME BUN_INSTALL NODE_ENV NODE_OPTIONS NODE_PATH PLAYWRIGHT_BROWSERS_PATH YARN_CACHE_FOLDER
	COREPACK_HOME COREPACK_ENABLE_* COREPACK_NPM_REGISTRY COREPACK_INTEGRITY_KEYS
	NPM_CONFIG_REGISTRY NPM_CONFIG_CACHE NPM_CONFIG_PREFIX npm_config_registry npm_config_cache npm_config_prefix

	PYENV_ROOT PYENV_VERSION VIRTUAL_ENV CONDA_PREFIX CONDA_DEFAULT_ENV CONDA_EXE MAMBA_ROOT_PREFIX PIPX_HOME
	PYTHONPATH PYTHONUSERBASE PYTHONUNBUFFERED PYTHONDONTWRITEBYTECODE PYTHONUTF8 PYTHONIOENCODING
	PIP_CACHE_DIR PIP_INDEX_URL PIP_EXTRA_INDEX_URL PIP_DEFAULT_TIMEOUT PIP_DISABLE_PIP_VERSION_CHECK PIP_REQUIRE_VIRTUALENV
	UV_CACHE_DIR UV_PYTHON UV_PYTHON_INSTALL_DIR UV_PYTHON_PREFERENCE UV_PYTHON_DOWNLOADS UV_PROJECT_ENVIRONMENT UV_EXCLUDE_NEWER
	UV_INDEX UV_DEFAULT_INDEX UV_INDEX_URL UV_EXTRA_INDEX_URL UV_INDEX_STRATEGY UV_NATIVE_TLS UV_SYSTEM_CERTS UV_COMPILE_BYTECODE

	CARGO_HOME CARGO_TARGET_DIR CARGO_INCREMENTAL CARGO_BUILD_JOBS CARGO_BUILD_TARGET CARGO_PROFILE_* CARGO_REGISTRIES_*_INDEX
	RUSTUP_HOME RUSTUP_TOOLCHAIN RUSTUP_AUTO_INSTALL RUSTFLAGS RUSTDOCFLAGS RUST_BACKTRACE

	JAVA_HOME MAVEN_HOME GRADLE_USER_HOME SDKMAN_DIR RBENV_ROOT RBENV_VERSION
	ASDF_DIR ASDF_DATA_DIR ASDF_*_VERSION MISE_DATA_DIR MISE_*_VERSION
` + goVariables)

// goVariables are also the keys of Go's settings file.
const goVariables = `
	GOROOT GOPATH GOBIN GOCACHE GOMODCACHE GOFLAGS GOTOOLCHAIN GOEXPERIMENT GOOS GOARCH GOAMD64 GOARM GOARM64 GO111MODULE
	GOPROXY GONOPROXY GOPRIVATE GOSUMDB GONOSUMDB GOINSECURE GOVCS CGO_ENABLED CGO_*FLAGS`

// certificates are the variables that name the authorities to trust.
var certificates = strings.Fields(`
	SSL_CERT_FILE SSL_CERT_DIR NIX_SSL_CERT_FILE CURL_CA_BUNDLE REQUESTS_CA_BUNDLE PIP_CERT NODE_EXTRA_CA_CERTS
	NPM_CONFIG_CAFILE CARGO_HTTP_CAINFO GIT_SSL_CAINFO DENO_CERT AWS_CA_BUNDLE`)

func inherit(environ []string) map[string]string {
	// uv can't link from its cache, which is another mount, and would warn at each install.
	env := map[string]string{"UV_LINK_MODE": "copy"}
	for _, variable := range environ {
		if name, value, _ := strings.Cut(variable, "="); matches(name, inherited) {
			env[name] = redact(value)
		}
	}
	return env
}

// findCertificates passes on each variable whose file can be read and holds no key.
func (s *survey) findCertificates() {
	for _, name := range certificates {
		path := s.locate("$" + name)
		if path == "" {
			continue
		}
		if s.visible(path) || below(path, []string{s.project}) || s.onlyCertificates(path) && s.show(path) {
			s.env[name] = path
		}
	}
}

func (s *survey) onlyCertificates(path string) bool {
	files := existing(path, "*")
	if len(files) == 0 {
		files = []string{path}
	}
	return !slices.ContainsFunc(files, func(file string) bool {
		text, _ := s.read(file)
		return !strings.Contains(text, "CERTIFICATE-----") || strings.Contains(text, "PRIVATE KEY")
	})
}

func (s *survey) environment() []string {
	var env []string
	for _, name := range sortedKeys(s.env) {
		env = append(env, name+"="+s.env[name])
	}
	return env
}

// sortedKeys keeps a survey the same each time, as a change would restart the sandbox.
func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
