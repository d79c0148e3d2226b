package project

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

var (
	golang = tool{"go", "Get it from https://go.dev/dl", []string{"GOOS=wasip1", "GOARCH=wasm", "CGO_ENABLED=0"}}
	cargo  = tool{program: "cargo", advice: "Get it from https://rustup.rs, then run " + addRustTarget}
)

// buildGo leaves paths and version stamps out, so that unchanged source keeps
// its digest and is not compiled to native code again.
func buildGo(ctx context.Context, dir, output string) error {
	_, err := golang.run(ctx, dir, "build", "-buildmode=c-shared", "-buildvcs=false", "-trimpath", "-o", output, ".")
	return err
}

const (
	rustTarget    = "wasm32-unknown-unknown"
	addRustTarget = "`rustup target add " + rustTarget + "`"
)

func buildRust(ctx context.Context, dir, output string) error {
	events, err := cargo.run(ctx, dir, "build", "--quiet", "--release", "--lib", "--target", rustTarget, "--message-format=json-render-diagnostics")
	if err != nil {
		if strings.Contains(err.Error(), "target may not be installed") {
			return errors.New("the Rust toolchain lacks the target " + rustTarget + ". Run " + addRustTarget +
				", or install your package manager's rust-std for it")
		}
		return err
	}
	// Cargo's settings can put the module anywhere. It is built after all that it depends on.
	var built string
	for line := range bytes.Lines(events) {
		var event struct{ Filenames []string }
		if json.Unmarshal(line, &event) == nil {
			if at := slices.IndexFunc(event.Filenames, func(name string) bool { return filepath.Ext(name) == ".wasm" }); at >= 0 {
				built = event.Filenames[at]
			}
		}
	}
	if built == "" {
		return errors.New(`cargo made no .wasm file; Cargo.toml needs crate-type = ["cdylib"] under [lib]`)
	}
	wasm, err := os.ReadFile(built)
	if err == nil {
		_, err = Save(output, wasm)
	}
	return err
}
