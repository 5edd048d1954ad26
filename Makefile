# Users need only Go and make.

GO ?= go
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)

# Every target compiles with the same settings, so the build, the tests and the linter share one build cache.
export CGO_ENABLED = 0
export GOFLAGS += -trimpath
BUILD = $(GO) build -ldflags '-s -w -X ghostfire/internal/cli.version=$(VERSION)'

# The linter is pinned here, and kept out of go.mod.
LINT_VERSION = v2.15.0
LINT = .tools/$(LINT_VERSION)/golangci-lint

# $(call packages_with,FILES,PATTERN) lists the packages in which a file of that name matches a regular expression.
packages_with = $(sort $(dir $(shell grep -rlE --include='$(1)' '$(2)' .)))

BROWSER_PACKAGES = $(call packages_with,*_js.go,^package )
GOLDEN_PACKAGES = $(call packages_with,golden_test.go,flag\.Bool."update")

# Code starts a goroutine with a go statement, a group's Go method or an AfterFunc.
STARTS_GOROUTINE = (^|[{;])[[:space:]]*go [[:alpha:]]|\.Go\(|AfterFunc\(
# Of those packages, "go list" drops the ones that build only for the browser.
RACE_PACKAGES = $(filter $(addprefix ghostfire/,$(patsubst ./%/,%,$(call packages_with,*.go,$(STARTS_GOROUTINE)))),$(shell $(GO) list ./...))

PLATFORMS = linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64

.PHONY: module build run test test-all race lint cross smoke sweep chaos bench fuzz golden docs picture dist clean

# The browser client, which a build embeds if it exists. The packer runs on this machine, whatever the target system.
PAGE = internal/web/page
module:
	GOOS= GOARCH= $(GO) run ./internal/web/pack $(PAGE)

build: module
	$(BUILD) -o ghostfire .

run: build
	./ghostfire

# The quick tests. A slow test skips itself under -short. Many tests only wait, so two packages share each core.
# `make lint` runs go vet.
test:
	$(GO) test -short -vet=off -p $$((2 * $$(getconf _NPROCESSORS_ONLN))) ./...

test-all:
	$(GO) test ./...
	@command -v chromium >/dev/null || echo 'SKIPPED: the browser tests, as there is no chromium on the PATH'

# A simulation runs on one goroutine and is very slow under the race detector, so its test files have the build tag !race.
# These packages skip their slow tests here. Those tests simulate, measure or drive the built program.
RACE_QUICK_ONLY = $(addprefix ghostfire/,internal/e2e% internal/lab internal/record internal/shooter render world/%)
race: export CGO_ENABLED = 1
race:
	$(GO) test -race -vet=off $(filter-out $(RACE_QUICK_ONLY),$(RACE_PACKAGES))
	$(GO) test -race -vet=off -short $(filter $(RACE_QUICK_ONLY),$(RACE_PACKAGES))

# The linter includes the checks of go vet.
lint: $(LINT)
	$(LINT) run
	GOOS=js GOARCH=wasm $(LINT) run --tests=false $(BROWSER_PACKAGES)

# Checks the code and tests that only other systems build.
cross:
	GOOS=darwin $(GO) vet ./...
	GOOS=windows $(GO) vet ./...

$(LINT):
	GOBIN=$(CURDIR)/$(dir $(LINT)) $(GO) install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)

# The last run fills its datagrams, and outlasts the time that a TCP connection has to be admitted.
smoke: build
	./ghostfire smoke
	./ghostfire smoke --link 4g
	./ghostfire smoke --carrier tcp --scenario swarm --entities 500 --sync classic --duration 12s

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

# Rewrites the saved outputs, after a change that is meant to alter them.
golden:
	$(GO) test $(GOLDEN_PACKAGES) -update

# Rewrites the output that the docs show, which tests compare with the program's.
docs:
	$(GO) test ./internal/shooter ./internal/e2e/manual -run 'ProtocolPage|Docs' -update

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
