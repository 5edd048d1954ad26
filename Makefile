# Users need only Go and make.

GO ?= go
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
BUILD = CGO_ENABLED=0 $(GO) build -trimpath -ldflags '-s -w -X ghostfire/internal/cli.version=$(VERSION)'

# The linter is pinned here, and kept out of go.mod.
LINT_VERSION = v2.15.0
LINT = .tools/$(LINT_VERSION)/golangci-lint

# Those with code that only js/wasm builds. The linter, which has vet's checks too, can leave out transport's tests.
BROWSER_PACKAGES = ./internal/web/wasm ./render/term

PLATFORMS = linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64

.PHONY: module build run test test-all race lint smoke sweep chaos bench fuzz golden docs picture dist clean

# The browser's client, which a build embeds if it is there. Its packer runs on this machine, whatever the target.
PAGE = internal/web/page
module:
	GOOS= GOARCH= $(GO) run ./internal/web/pack $(PAGE)

build: module
	$(BUILD) -o ghostfire .

run: build
	./ghostfire

# The quick tests. A slow test skips itself under -short.
test:
	$(GO) test -short ./...

test-all:
	$(GO) test ./...
	@command -v chromium >/dev/null || echo 'SKIPPED: the browser tests, as there is no chromium on the PATH'

race:
	$(GO) test -race -timeout 30m ./...

lint: $(LINT)
	$(GO) vet ./...
	$(LINT) run
	GOOS=js GOARCH=wasm $(GO) vet $(BROWSER_PACKAGES)
	GOOS=js GOARCH=wasm $(LINT) run --tests=false $(BROWSER_PACKAGES) ./transport

$(LINT):
	GOBIN=$(CURDIR)/$(dir $(LINT)) $(GO) install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)

smoke: build
	./ghostfire smoke
	./ghostfire smoke --link 4g

SEEDS ?= 2
sweep: build
	for scenario in swarm campaign; do \
	  ./ghostfire sim --scenario $$scenario --seeds $(SEEDS) \
	    --sync naive,classic,buffered,mobile,predictive --link lan,4g,bad,awful || exit; \
	done

CHAOS_SEEDS ?= 200
chaos: build
	./ghostfire sim --chaos --seeds $(CHAOS_SEEDS)

# One package at a time, so that benchmarks do not disturb each other.
bench:
	$(GO) test -p 1 -run '^$$' -bench . -benchmem -timeout 30m ./...

FUZZTIME ?= 1m
fuzz:
	for package in $$($(GO) list ./...); do \
	  for target in $$($(GO) test -list '^Fuzz' $$package | grep '^Fuzz'); do \
	    $(GO) test -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) $$package || exit; \
	  done; \
	done

picture: build
	$(GO) run ./internal/e2e/picture ./ghostfire docs/screenshot.png

# Rewrites the saved figures of sim, after a change that is meant to move them.
golden:
	$(GO) test ./internal/e2e/golden ./internal/replay -update

# The docs show output that tests compare with the code's.
docs:
	$(GO) test ./internal/game ./internal/e2e/manual -run 'ProtocolPage|Docs' -update

dist: module
	rm -rf dist
	for platform in $(PLATFORMS); do \
	  os=$${platform%/*}; arch=$${platform#*/}; name=ghostfire-$(VERSION)-$$os-$$arch; \
	  mkdir -p dist/$$name && cp -R README.md CHANGELOG.md docs dist/$$name && \
	  GOOS=$$os GOARCH=$$arch $(BUILD) -o dist/$$name/ . && \
	  tar -C dist -czf dist/$$name.tar.gz $$name && rm -r dist/$$name || exit; \
	done
	cd dist && $$(command -v sha256sum || echo shasum -a 256) *.tar.gz > SHA256SUMS

clean:
	rm -rf ghostfire dist .tools $(PAGE)/ghostfire.wasm.gz $(PAGE)/wasm_exec.js
