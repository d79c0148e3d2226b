# `make`, `make run` and `make test` need only Go, make and Node.js.

BIN ?= bin
LISTEN ?= 127.0.0.1:8080
DATA ?= weir-data/server
GOLANGCI_LINT ?= golangci-lint
# CLANG and its wasm linker (lld) are needed only for the C guests of `make bench`.
CLANG ?= clang
FUZZTIME ?= 10m

export CGO_ENABLED = 0

SCRIPT_MODULE = runtime/builtin/interpreter/script.wasm.zst
SCRIPT_PACKAGES = guests/script/node_modules/.package-lock.json
DEMO = $(addprefix $(BIN)/,demo weir upper.wasm reverse-geo.wasm)
CANVAS = server/ui/dist/app/index.html
CANVAS_PACKAGES = server/ui/node_modules/.package-lock.json
# tests/integration/install.sh puts Rust there if rustup cannot provide it.
WITH_RUST = PATH="$${XDG_CACHE_HOME:-$$HOME/.cache}/weir-ci/rust/bin:$$PATH"
SDK_PROGRAMS = cmd/weir/internal/project/templates tests/integration/sdks

.PHONY: build run reverse-geo reverse-geo-js test race fuzz toolchains integration browser corpus oracle lint vet cross guests bindings scripts canvas lint-canvas lint-scripts lint-sdks docs fresh bench bench-canvas clean always

build: $(BIN)/weir

run: $(DEMO)
	@exec $(BIN)/demo -listen '$(LISTEN)' -data '$(DATA)'

# For example: make reverse-geo GEOCODER=slow ARGS='--param timeout=1s'
reverse-geo: FLOW = flow.yaml
reverse-geo-js: FLOW = script.yaml
reverse-geo reverse-geo-js: $(BIN)/weir
	@go run ./examples/reverse-geo/geocoder -mode $(or $(GEOCODER),up) $(BIN)/weir run examples/reverse-geo/$(FLOW) --until-idle $(ARGS)

# Go's result cache cannot see the guests and the binary that tests build.
test: scripts canvas
	go test -count=1 -vet=off ./...

# For time, this covers only the packages that share data between goroutines.
# The tag spares building zstd in C.
race: scripts
	CGO_ENABLED=1 go test -race -vet=off -tags pebblegozstd ./server \
		$(addprefix ./runtime/,engine fair host host/files host/ftp host/regex host/web sandbox store workspace)

# Each target runs for FUZZTIME. An input that fails is saved under its package's testdata.
fuzz:
	for target in Rewrite:sandbox/internal/rewrite ABI:engine Flow:flow Expressions:expr; do \
		go test -run '^$$' -fuzz "^Fuzz$${target%:*}$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 5x ./runtime/$${target#*:} || exit; \
	done

# Installs vsftpd, clang, lld and Rust's target for WebAssembly, where they are missing.
toolchains:
	sh tests/integration/install.sh

integration: toolchains scripts
	$(WITH_RUST) go test -tags integration -count=1 -vet=off ./tests/integration/...

# Needs Chromium on the PATH, or in CHROMIUM. For example: make browser ONLY=lineage
browser: $(DEMO)
	WEIR_BIN=$(abspath $(BIN)) npm --prefix server/ui test --silent -- $(if $(ONLY),--grep '$(ONLY)')

corpus:
	go test -tags corpus -count=1 -v ./tests/corpus

# Needs Maven and a JDK from 21. For example: make oracle ONLY=SplitText,SplitJson PRINT=1
oracle:
	go run ./tests/agreement/oracle -only '$(ONLY)' $(if $(PRINT),-print) $(if $(VERBOSE),-v)

lint-scripts: $(SCRIPT_PACKAGES)
	npm --prefix guests/script run --silent check
	guests/script/node_modules/.bin/eslint --config guests/script/eslint.config.js $(SDK_PROGRAMS)

lint-sdks: toolchains
	export $(WITH_RUST) CARGO_TARGET_DIR='$(abspath $(BIN))/cargo'; \
	for crate in guests/sdk/rust tests/integration/sdks; do \
		cargo fmt --manifest-path $$crate/Cargo.toml --check && \
		cargo clippy --manifest-path $$crate/Cargo.toml --quiet --lib --examples --target wasm32-unknown-unknown -- -D warnings || exit; \
	done
	$(CLANG) --target=wasm32 -ffreestanding -mbulk-memory -Iguests/sdk/c -std=c11 -fsyntax-only \
		-Wall -Wextra -Wpedantic -Wconversion -Wshadow -Werror $$(find $(SDK_PROGRAMS) -name '*.c')

# The canvas's client is typed from the server's own description of its API.
lint-canvas: $(BIN)/weir
	$(BIN)/weir openapi > server/ui/openapi.json
	npm --prefix server/ui run --silent client
	npm --prefix server/ui run --silent check

lint:
	$(GOLANGCI_LINT) run

# Guests are vetted as lists of files, since their tests build only for the host.
vet:
	go vet -tags integration,corpus ./...
	export GOOS=wasip1 GOARCH=wasm; \
	go list -f '{{range .GoFiles}} {{$$.Dir}}/{{.}}{{end}}' ./guests/... | sed "s|$$PWD/||g" | grep -v testguests.go | xargs -L1 go vet

# This only shows that they build, so it skips optimization and debug information.
cross:
	for target in linux/arm darwin/arm64 windows/amd64; do \
		GOOS=$${target%/*} GOARCH=$${target#*/} go build -gcflags='all=-N -l -dwarf=false' -ldflags=-w -o /dev/null ./cmd/weir || exit; \
	done

# The compiled built-in components are the one binary file in git.
guests: bindings
	go generate ./runtime/builtin

# What the Rust, C and JavaScript SDKs take from hostabi.
bindings:
	go generate ./hostabi/...

# The module that runs JavaScript comes partly from npm, so it is not in git.
scripts: $(SCRIPT_MODULE)

canvas: $(CANVAS)

docs: scripts
	go run ./cmd/weir/internal/reference/pages

fresh: guests
	@git diff --exit-code --stat -- runtime/builtin || { echo 'The compiled guests were stale; commit the rebuilt file.'; exit 1; }

# For example: make bench BENTO=~/bin/bento BENCH='-only ingest -runs 3'
bench:
	go run ./tests/bench $(BENCH)

# For example: make bench-canvas FLOW=flow.json.gz
bench-canvas: $(BIN)/weir
	FLOW='$(abspath $(FLOW))' WEIR_BIN=$(abspath $(BIN)) npm --prefix server/ui test --silent

clean:
	rm -f $(BIN)/weir $(BIN)/demo $(BIN)/*.wasm

%/node_modules/.package-lock.json: %/package-lock.json
	@command -v npm >/dev/null || { echo 'The canvas and the JavaScript interpreter need Node.js and npm. `go build ./cmd/weir` builds Weir without them.'; exit 1; }
	npm --prefix $* ci

$(CANVAS): $(CANVAS_PACKAGES) $(filter-out %/schema.ts,$(wildcard server/ui/index.html server/ui/vite.config.ts server/ui/src/*.tsx server/ui/src/*/*))
	npm --prefix server/ui run --silent build

$(SCRIPT_MODULE): $(SCRIPT_PACKAGES) guests/script/components.go guests/script/prelude.go guests/script/glue.wat \
		$(wildcard guests/script/prelude/*.ts guests/script/sdk/*.ts runtime/builtin/internal/pack*/*.go hostabi/*.go)
	go run ./runtime/builtin/internal/packscript

# Go knows best whether its outputs are up to date.
$(BIN)/weir: $(SCRIPT_MODULE) $(CANVAS) always
	go build -o $@ ./cmd/weir

$(BIN)/demo: always
	go build -o $@ ./examples/demo

$(BIN)/upper.wasm $(BIN)/reverse-geo.wasm: $(BIN)/%.wasm: always
	GOOS=wasip1 GOARCH=wasm go build -buildmode=c-shared -buildvcs=false -trimpath -o $@ ./guests/examples/$*

$(BIN)/misbehave.wasm: always
	GOOS=wasip1 GOARCH=wasm go build -buildmode=c-shared -buildvcs=false -trimpath -o $@ ./guests/testguests/misbehave

$(BIN)/upper-c.wasm: guests/examples/upper-c/upper.c
$(BIN)/peer-upper.wasm: tests/bench/peer/upper.c
$(BIN)/upper-c.wasm $(BIN)/peer-upper.wasm:
	@mkdir -p $(BIN)
	$(CLANG) --target=wasm32 -O2 -msimd128 -nostdlib -Wl,--no-entry -o $@ $<
