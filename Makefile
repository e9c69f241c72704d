# make run        build Skep and open it
# make test       every linter and test
# make build      bin/skep, bin/skep-desktop and the plugins
# make dev        the window, reloading as the source changes
# make generate   the code that comes from the .proto files
# make bench      Skep beside Pi, on the same scripted work
# make bench-window  launch, opening, typing and memory in the real window
# make test-live  one real exchange with a real model

ifeq ($(OS),Windows_NT)
$(error Skep has no sandbox for Windows. Build and run it in WSL 2)
endif

.DEFAULT_GOAL := build
.DELETE_ON_ERROR:
.PHONY: run build cli plugins desktop frontend dev generate test lint lint-python check-generated test-go test-ui test-tools \
	bench bench-window test-live test-projects test-mcp pictures clean needs-sandbox needs-window needs-python needs-tests

GOLANGCI_LINT := .tools/golangci-lint-2.15.0/golangci-lint
WAILS := .tools/wails-2.17.1/wails
PYTHON_TOOLS := .tools/python/bin
BUF := frontend/node_modules/.bin/buf
NPM := npm --prefix frontend
MODULES := frontend/node_modules/.package-lock.json
BUILD := go build -trimpath -ldflags='-s -w'
STATIC := CGO_ENABLED=0 $(BUILD)
WINDOW_TAGS := desktop,production,webkit2_41
PLUGINS := $(patsubst plugins/%/manifest.json,%,$(wildcard plugins/*/manifest.json))
PLUGIN_MAINS := ./cmd/skep-plugins ./cmd/skep-anthropic ./cmd/skep-google ./cmd/skep-responses ./cmd/skep-mcp ./cmd/skep-web

ifeq ($(DISPLAY)$(WAYLAND_DISPLAY),)
run: cli plugins
	bin/skep serve
else
run: build
	bin/skep
endif

build: cli plugins desktop

cli: frontend
	$(STATIC) -o bin/ ./cmd/skep

# A plugin's folder links to the file that its manifest names, so those with one file share its pages.
plugins: needs-sandbox
	$(STATIC) -o bin/ ./cmd/skep-init $(PLUGIN_MAINS)
	@for name in $(PLUGINS); do \
		mkdir -p bin/plugins/$$name && cp plugins/$$name/manifest.json bin/plugins/$$name/ && \
		ln -f bin/$$(sed -n 's/.*"command": \["\([^"]*\)".*/\1/p' plugins/$$name/manifest.json) bin/plugins/$$name/ || exit; \
	done

desktop: needs-window frontend
	$(BUILD) -tags $(WINDOW_TAGS) -o bin/ ./cmd/skep-desktop

frontend: frontend/dist/index.html

frontend/dist/index.html: $(MODULES) $(shell find frontend/src frontend/public) $(wildcard frontend/*.html frontend/*.ts)
	$(NPM) run build

$(MODULES): frontend/package-lock.json
	$(NPM) ci --ignore-scripts --no-audit --no-fund

dev: needs-window plugins frontend $(WAILS)
	cd cmd/skep-desktop && $(CURDIR)/$(WAILS) dev -m -nosyncgomod

generate: $(MODULES)
	$(BUF) generate --config .config/buf.yaml --template .config/buf.gen.yaml $(BUF_FLAGS)

test: needs-tests lint test-go test-ui

lint: check-generated lint-python $(GOLANGCI_LINT) needs-window
	go mod tidy -diff
	$(BUF) lint --config .config/buf.yaml
	$(GOLANGCI_LINT) run --build-tags webkit2_41,live,projects,mcp,bench
	GOOS=darwin go vet ./cmd/skep ./cmd/skep-init $(PLUGIN_MAINS)
	$(NPM) run lint
	$(NPM) run typecheck

lint-python: needs-python $(PYTHON_TOOLS)/ruff
	$(PYTHON_TOOLS)/ruff check --config .config/ruff.toml
	$(PYTHON_TOOLS)/ruff format --check --config .config/ruff.toml sdk/examples/python
	protoc --pyi_out=.tools/python sdk/pb/*.proto
	$(PYTHON_TOOLS)/mypy --config-file .config/mypy.ini

check-generated:
	@rm -rf .tools/generated
	@$(MAKE) --no-print-directory generate BUF_FLAGS='--output .tools/generated'
	@cd .tools/generated && for file in $$(find . -type f); do \
		cmp -s $$file $(CURDIR)/$$file || { echo "$$file is out of date: run make generate."; exit 1; }; \
	done

# The tests run what is in bin/, which Go's test cache knows nothing of.
test-go: needs-tests needs-window cli plugins test-tools
	go test -race -count=1 -timeout 40m -tags webkit2_41 ./...

test-ui: needs-tests build test-tools
	$(NPM) test
	$(NPM) run e2e

pictures: needs-tests build test-tools
	$(NPM) run e2e -- pictures.spec
	for name in window permissions; do convert frontend/screenshots/readme-$$name.png -strip docs/images/$$name.png; done

test-tools:
	$(STATIC) -o bin/ ./cmd/skep-scripted ./cmd/skep-scripted-mcp

# For example: make bench BENCH_FLAGS='-agents skep -rows start,shell -rounds 15'
bench: cli plugins
	@.config/install-packages fd-find:fdfind
	$(STATIC) -o bin/ ./cmd/skep-bench
	bin/skep-bench $(BENCH_FLAGS)

# For example: make bench-window BENCH_FLAGS='-g launch' ROUNDS=41
bench-window: needs-tests build test-tools
	$(BUILD) -tags $(WINDOW_TAGS) -o bin/ ./cmd/skep-bare
	$(NPM) run e2e -- --config bench $(BENCH_FLAGS)

# SKEP_LIVE_URL, SKEP_LIVE_MODEL and SKEP_LIVE_KEY name a server to use in place of llama-server.
test-live: cli plugins
	@.config/install-packages curl:curl
	go test -v -count=1 -timeout 30m -tags live $(if $(SKEP_LIVE_URL),-run TestModel) ./cmd/skep/live ./cmd/skep/livepi

TEST_TOOLS := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/skep-dev/projects

# It needs rustup too. PROJECTS_FLAGS='-run XXX -bench .' times warm builds instead.
test-projects: cli plugins
	@.config/install-packages curl:curl build-essential:gcc postgresql:pg_ctlcluster python3-pip:pip3
	npm install --prefix $(TEST_TOOLS) --ignore-scripts --no-audit --no-fund pnpm10@npm:pnpm@10.34.11 pnpm12@npm:pnpm@12.31.0 vite@8.3.4
	python3 -m pip install -q --upgrade --target $(TEST_TOOLS)/uv uv==0.14.0
	cd $(TEST_TOOLS) && GOMODCACHE=$(TEST_TOOLS)/go GOFLAGS=-modcacherw go mod download github.com/lib/pq@v1.10.9
	SKEP_TEST_TOOLS=$(TEST_TOOLS) go test -count=1 -timeout 30m -tags projects ./cmd/skep/projects $(PROJECTS_FLAGS)

MCP_TOOLS := $(dir $(TEST_TOOLS))mcp

# The conformance suite needs Node 22, on PATH or else through micromamba.
test-mcp: cli plugins
	@.config/install-packages python3-pip:pip3
	npm install --prefix $(MCP_TOOLS)/suite --ignore-scripts --no-audit --no-fund @modelcontextprotocol/conformance@0.1.16
	npm install --prefix $(MCP_TOOLS)/servers --ignore-scripts --no-audit --no-fund \
		@modelcontextprotocol/server-everything@2026.8.31 @modelcontextprotocol/server-filesystem@2026.8.31
	python3 -m pip install -q --upgrade --target $(MCP_TOOLS)/uv uv==0.14.0
	SKEP_TEST_TOOLS=$(MCP_TOOLS) go test -count=1 -timeout 30m -tags mcp ./cmd/skep/projects $(MCP_FLAGS)

clean:
	rm -rf bin .tools frontend/node_modules frontend/dist/*

needs-sandbox:
	@.config/install-packages bubblewrap:bwrap ripgrep:rg git:git

needs-window: needs-sandbox
	@.config/install-packages build-essential:gcc pkg-config:pkg-config libgtk-3-dev:gtk+-3.0.pc libwebkit2gtk-4.1-dev:webkit2gtk-4.1.pc

needs-python:
	@.config/install-packages python3-venv:ensurepip.py python3-grpcio:grpc.py python3-protobuf:google.protobuf.py \
		protobuf-compiler:protoc libprotobuf-dev:protobuf.pc

needs-tests: needs-window needs-python
	@.config/install-packages curl:curl python3:python3 bsdutils:script procps:pgrep dbus-daemon:dbus-daemon dbus-bin:dbus-monitor x11-utils:xprop \
		gnome-keyring:gnome-keyring-daemon chromium:chromium xvfb:Xvfb xdotool:xdotool xclip:xclip imagemagick:import

$(GOLANGCI_LINT):
	GOBIN=$(CURDIR)/$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(@D:.tools/golangci-lint-%=%)

$(PYTHON_TOOLS)/ruff: .config/python-tools.txt | needs-python
	/usr/bin/python3 -m venv --clear .tools/python
	$(PYTHON_TOOLS)/pip install -q -r $<

$(WAILS):
	GOBIN=$(CURDIR)/$(@D) go install github.com/wailsapp/wails/v2/cmd/wails@v$(@D:.tools/wails-%=%)
