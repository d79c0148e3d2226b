# `make`, `make run` and `make test` need only Go and make.

BIN ?= bin
LISTEN ?= 127.0.0.1:8080
DATA ?= weir-data/server
GOLANGCI_LINT ?= golangci-lint
# CLANG and its wasm linker (lld) are needed only for the C guests of `make bench`.
CLANG ?= clang

export CGO_ENABLED = 0

.PHONY: build run test race integration corpus lint vet cross guests docs fresh bench clean always

build: $(BIN)/weir

run: $(BIN)/weir $(BIN)/upper.wasm
	@exec $(BIN)/weir serve --listen '$(LISTEN)' --data '$(DATA)' --demo $(BIN)/upper.wasm

# Go's result cache cannot see the guests and the binary that tests build.
test:
	go test -count=1 ./...

# The end-to-end tests drive a separate binary, which the detector does not see.
race:
	CGO_ENABLED=1 go test -race -short $$(go list ./... | grep -v /tests/)

# Needs vsftpd.
integration:
	go test -tags integration -count=1 ./tests/integration

corpus:
	go test -tags corpus -count=1 -v ./tests/corpus

lint:
	$(GOLANGCI_LINT) run

vet:
	go vet -tags integration,corpus ./...
	GOOS=wasip1 GOARCH=wasm go vet ./hostabi/... ./guests/...

cross:
	GOOS=linux GOARCH=arm go build -o /dev/null ./cmd/weir
	GOOS=darwin GOARCH=arm64 go build -o /dev/null ./cmd/weir
	GOOS=windows GOARCH=amd64 go build -o /dev/null ./cmd/weir

# The compiled built-in components are the one binary file in git.
guests:
	go generate ./runtime/builtin

docs: $(BIN)/weir
	$(BIN)/weir components --markdown > $(BIN)/components.md
	mv $(BIN)/components.md docs/components.md

fresh: guests
	@git diff --exit-code --stat -- runtime/builtin || { echo 'The compiled guests were stale; commit the rebuilt file.'; exit 1; }

# For example: make bench BENTO=~/bin/bento BENCH='-only ingest -runs 3'
bench:
	go run ./tests/bench $(BENCH)

clean:
	rm -f $(BIN)/weir $(BIN)/*.wasm

# Go knows best whether its outputs are up to date.
$(BIN)/weir: always
	go build -o $@ ./cmd/weir

$(BIN)/upper.wasm: always
	GOOS=wasip1 GOARCH=wasm go build -buildmode=c-shared -buildvcs=false -trimpath -o $@ ./guests/examples/upper

$(BIN)/upper-c.wasm: guests/examples/upper-c/upper.c
$(BIN)/peer-upper.wasm: tests/bench/peer/upper.c
$(BIN)/upper-c.wasm $(BIN)/peer-upper.wasm:
	@mkdir -p $(BIN)
	$(CLANG) --target=wasm32 -O2 -msimd128 -nostdlib -Wl,--no-entry -o $@ $<
