export MCPBENCH_TOOLS ?= $(CURDIR)/.tools

LINT_VERSION := v2.15.0
NODE_VERSION := 26.10.0

LINT := $(MCPBENCH_TOOLS)/golangci-lint-$(LINT_VERSION)/golangci-lint
NODE := $(MCPBENCH_TOOLS)/node/bin/node
NPM_PACKAGES := ci/node/node_modules/.package-lock.json

.PHONY: test lint interop bench install build

test:
	go test -race ./...

lint: $(LINT)
	go vet -tags interop ./...
	$(LINT) run

# RUN=pattern chooses among the interop tests or the benchmarks.
interop: build $(NPM_PACKAGES)
	go test -tags interop -count=1 -timeout 30m -run '$(RUN)' ./ci/interop

bench: build $(NPM_PACKAGES)
	go run ./ci/bench -run '$(RUN)'

install:
	CGO_ENABLED=0 go install ./cmd/mcpbench

build:
	CGO_ENABLED=0 go build -o bin/ ./cmd/mcpbench

$(LINT):
	GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)

$(NODE):
	micromamba create --quiet --yes --prefix $(MCPBENCH_TOOLS)/node --channel conda-forge nodejs=$(NODE_VERSION)

$(NPM_PACKAGES): ci/node/package-lock.json | $(NODE)
	cd ci/node && PATH="$(dir $(NODE)):$$PATH" npm ci --no-audit --no-fund
