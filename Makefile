# `build`, `demo` and `test` need only Go and Python. Other targets fetch their pinned tools into .cache/.

.DEFAULT_GOAL := help
.DELETE_ON_ERROR:

VERSION ?= $(shell git describe --tags --match 'v*' --dirty 2>/dev/null || echo 0.1.0-$$(git describe --always --dirty 2>/dev/null || echo dev))
PREFIX ?= $(HOME)/.local
PYTHON ?= python3
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
TESTFLAGS ?=
PYTHONS ?= 3.10 3.11 3.12 3.13 3.14 3.15

# Every target compiles with the same settings, so that they share one build cache.
export GOFLAGS := -trimpath -buildvcs=false
export CGO_ENABLED := $(if $(findstring -race,$(TESTFLAGS)),1,0)

LDFLAGS = -s -w -X github.com/assay/assay/services/internal/version.release=$(VERSION)
BIN := .cache/bin
VENV := .cache/venv
WITH_TOOLS := PATH="$(CURDIR)/$(BIN):$(CURDIR)/$(VENV)/bin:$(CURDIR)/tools/node_modules/.bin:$$PATH"
PLUGINS := $(addprefix $(BIN)/protoc-gen-,go go-grpc grpc-gateway openapiv2)
GENERATORS := $(BIN)/buf $(PLUGINS) $(VENV)/installed tools/node_modules/.package-lock.json third_party/copied

.PHONY: help build demo test test-python test-pythons test-long lint lint-go lint-proto lint-python lint-web format generate check-generated \
	check-breaking api-baseline bench screenshots install dist clean

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-16s %s\n", $$1, $$2 }' Makefile

build: ## Build bin/assay
	go build -ldflags '$(LDFLAGS)' -o bin/assay$(shell go env GOEXE) ./services/cmd/assay

demo: build ## See Assay at work, with no key and no network
	bin/assay demo

test: ## Run the tests; TESTFLAGS=-race adds the race detector
	go test -timeout 20m $(TESTFLAGS) ./...

test-python: $(VENV)/installed ## Run the unit tests of the code that runs in cells
	$(VENV)/bin/pytest -q sandbox-image/tests

test-pythons: build ## Run the cells' tests and the demo on each of PYTHONS, a venv and a uv environment; needs micromamba
	tools/test-pythons.sh $(PYTHONS)

test-long: ## Run the full-size, soak and chaos tests too; TESTFLAGS='-run NAME' picks some
	go test -tags long -p 1 -timeout 3h $(TESTFLAGS) ./...

lint: lint-go lint-proto lint-python lint-web ## Run every linter

lint-go: $(BIN)/golangci-lint
	$(BIN)/golangci-lint run

lint-proto: $(BIN)/buf third_party/copied
	$(BIN)/buf lint
	$(BIN)/buf format --diff --exit-code proto

lint-python: $(VENV)/installed
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy
	for example in examples/*/; do $(VENV)/bin/mypy "$$example" || exit; done

lint-web:
	npm --prefix tools/studio ci --ignore-scripts --no-audit --no-fund
	npm --prefix tools/studio run lint

format: $(BIN)/golangci-lint $(BIN)/buf $(VENV)/installed third_party/copied ## Format Go, Python and the protos
	$(BIN)/golangci-lint fmt
	$(BIN)/buf format --write proto
	$(VENV)/bin/ruff format

generate: $(GENERATORS) ## Write gen/ from the protos; needs Node.js
	$(WITH_TOOLS) tools/generate.sh .

check-generated: $(GENERATORS) ## Fail if gen/ is out of date
	rm -rf .cache/fresh && mkdir .cache/fresh && cp -R gen sandbox-image .cache/fresh/
	$(WITH_TOOLS) tools/generate.sh .cache/fresh
	for tree in gen sandbox-image; do diff -rq $$tree .cache/fresh/$$tree || { echo 'out of date: run `make generate`'; exit 1; }; done

check-breaking: $(BIN)/buf third_party/copied ## Fail if the protos break the saved API
	$(BIN)/buf breaking proto --against proto/baseline.binpb.gz

api-baseline: $(BIN)/buf third_party/copied ## Save the protos as the API that later changes must not break
	$(BIN)/buf build proto --exclude-source-info -o proto/baseline.binpb.gz

bench: build ## Measure Assay beside what it replaces; see docs/benchmarks.md
	go run ./services/cmd/bench $(BENCHFLAGS)

screenshots: ## Write docs/screenshots/; needs Chromium
	go test -count=1 -run '^TestScreenshots$$' ./services/gateway/studio -screenshots '$(CURDIR)/docs/screenshots'

install: build ## Install the binary in PREFIX/bin (~/.local/bin)
	install -d '$(DESTDIR)$(PREFIX)/bin'
	install bin/assay '$(DESTDIR)$(PREFIX)/bin/assay'

dist: ## Write an archive for each of PLATFORMS, and their checksums, to dist/
	LDFLAGS='$(LDFLAGS)' PYTHON='$(PYTHON)' tools/dist.sh '$(VERSION)' $(PLATFORMS)

clean: ## Remove what the other targets built
	rm -rf bin dist .cache third_party tools/node_modules tools/studio/node_modules

$(BIN)/%: tools/go.mod
	GOWORK=off go -C tools build -ldflags '-s -w' -o ../$@ $$(awk '$$1 ~ /\/$*$$/ && NF == 1 { print $$1 }' tools/go.mod)
	touch $@

$(VENV)/installed: tools/requirements.txt
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check -r $<
	touch $@

tools/node_modules/.package-lock.json: tools/package-lock.json
	npm --prefix tools ci --no-audit --no-fund

# The protos that ours import come from Go modules, so buf needs no registry.
module_dir = $$(GOWORK=off go -C tools mod download -json $(1) | sed -n 's/.*"Dir": "\(.*\)",/\1/p')
third_party/copied:
	rm -rf third_party && mkdir -p third_party/googleapis/google/api third_party/protovalidate/buf/validate
	cp "$(call module_dir,github.com/grpc-ecosystem/grpc-gateway@v1.16.0)"/third_party/googleapis/google/api/*.proto third_party/googleapis/google/api/
	cp "$(call module_dir,github.com/bufbuild/protovalidate@v1.2.2)"/proto/protovalidate/buf/validate/validate.proto third_party/protovalidate/buf/validate/
	touch $@
