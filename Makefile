export MCPBENCH_TOOLS ?= $(CURDIR)/.tools

LINT_VERSION := v2.15.0
NODE_VERSION := 26.10.0
ACTIONLINT_VERSION := 1.7.12
GORELEASER_VERSION := 2.11.2
PYTHON_MCP_VERSION := 1.28.1

LINT := $(MCPBENCH_TOOLS)/golangci-lint-$(LINT_VERSION)/golangci-lint
NODE := $(MCPBENCH_TOOLS)/node/bin/node
ACTIONLINT := $(MCPBENCH_TOOLS)/actionlint/bin/actionlint
GORELEASER := $(MCPBENCH_TOOLS)/goreleaser/bin/goreleaser
PYTHON := $(MCPBENCH_TOOLS)/python/bin/python
NPM_PACKAGES := ci/node/node_modules/.package-lock.json

.PHONY: test docs fuzz lint interop bench install build cross dist chromium podman wine

# Property tests try the same cases on every run. RAPID_SEED=0 draws new ones.
export RAPID_SEED ?= 1

# The race detector needs a C compiler, which Go looks for.
test:
	go test $(if $(filter 1,$(shell go env CGO_ENABLED)),-race,$(warning no C compiler, so no race detector)) -timeout 30m ./...

# Writes docs/commands.md and docs/keys.md from the code.
docs:
	go test ./cmd/mcpbench -run TestTheReferenceIsCurrent -write-reference

# Runs each fuzz target for FUZZTIME. A find lands in testdata/fuzz, where it is a test.
FUZZTIME ?= 30s
fuzz:
	@git grep -o '^func Fuzz[A-Za-z]*' -- '*_test.go' | grep '$(RUN)' | while IFS=': ' read -r file _ name; do \
		echo "$$name"; go test "./$$(dirname $$file)" -run '^$$' -fuzz "^$$name$$" -fuzztime $(FUZZTIME) || exit; done

lint: $(LINT)
	go vet -tags interop ./...
	$(LINT) run

# RUN=pattern chooses among the interop tests or the benchmarks.
interop: build $(NPM_PACKAGES) $(PYTHON) $(ACTIONLINT) chromium podman wine
	go test -tags interop -count=1 -timeout 30m -run '$(RUN)' ./ci/interop

bench: build $(NPM_PACKAGES) chromium
	go run ./ci/bench -run '$(RUN)'

install:
	CGO_ENABLED=0 go install ./cmd/mcpbench

build:
	CGO_ENABLED=0 go build -o bin/ ./cmd/mcpbench

# The systems on which the tests do not run must at least compile.
cross:
	CGO_ENABLED=0 GOOS=darwin GOARCH=arm64 go build -trimpath -o /dev/null ./cmd/mcpbench
	CGO_ENABLED=0 GOOS=windows GOARCH=amd64 go build -trimpath -o /dev/null ./cmd/mcpbench

# Release archives and npm packages, in dist/. Nothing is published.
dist: $(GORELEASER) $(NODE)
	$(GORELEASER) release --snapshot --clean
	PATH="$(dir $(NODE)):$$PATH" node ci/npm/pack.mjs

# Installs Debian's packages $(2), unless the commands $(1) are there.
debian = @for name in $(1); do command -v $$name > /dev/null || missing=1; done; [ -z "$$missing" ] || { \
	sudo=; [ "$$(id -u)" = 0 ] || sudo=sudo; \
	$$sudo apt-get update -qq && $$sudo apt-get install -qq --yes --no-install-recommends $(2); }

chromium:
	$(call debian,chromium,chromium)

podman:
	$(call debian,podman runc,podman runc)

wine:
	$(call debian,/usr/lib/wine/wine64 x86_64-w64-mingw32-gcc,wine64 gcc-mingw-w64-x86-64-win32)

$(ACTIONLINT):
	micromamba create --quiet --yes --prefix $(MCPBENCH_TOOLS)/actionlint --channel conda-forge actionlint=$(ACTIONLINT_VERSION)

$(GORELEASER):
	micromamba create --quiet --yes --prefix $(MCPBENCH_TOOLS)/goreleaser --channel conda-forge goreleaser=$(GORELEASER_VERSION)

$(LINT):
	GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)

$(NODE):
	micromamba create --quiet --yes --prefix $(MCPBENCH_TOOLS)/node --channel conda-forge nodejs=$(NODE_VERSION)

# Python, with the official MCP SDK.
$(PYTHON):
	micromamba create --quiet --yes --prefix $(MCPBENCH_TOOLS)/python --channel conda-forge python=3.13 mcp=$(PYTHON_MCP_VERSION)

# No install script runs but the two that are needed: OpenCode's would start that host.
$(NPM_PACKAGES): ci/node/package-lock.json | $(NODE)
	cd ci/node && export PATH="$(dir $(NODE)):$$PATH" && npm ci --ignore-scripts --no-audit --no-fund && \
		npm rebuild @anthropic-ai/claude-code @modelcontextprotocol/inspector
