package project

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// buildGo leaves paths and version stamps out, so that unchanged source keeps
// its digest and is not compiled to native code again.
func buildGo(ctx context.Context, dir, output string) error {
	golang := tool{"go", "Get it from https://go.dev/dl", []string{"GOOS=wasip1", "GOARCH=wasm", "CGO_ENABLED=0"}}
	_, err := golang.run(ctx, dir, "build", "-buildmode=c-shared", "-buildvcs=false", "-trimpath", "-o", output, ".")
	return err
}

const (
	rustTarget    = "wasm32-unknown-unknown"
	addRustTarget = "`rustup target add " + rustTarget + "`"
)

func buildRust(ctx context.Context, dir, output string) error {
	cargo := tool{program: "cargo", advice: "Get it from https://rustup.rs, then run " + addRustTarget}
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

// clangFlagsFile has a C project's own flags, one on each line. clangd reads it too.
const clangFlagsFile = "compile_flags.txt"

func buildC(ctx context.Context, dir, output string) error {
	const advice = "Install clang and lld: `apt install clang lld` on Debian or Ubuntu, `brew install llvm lld` on macOS. " +
		"CLANG names another clang than the one on the PATH"
	clang := tool{program: cmp.Or(os.Getenv("CLANG"), "clang"), advice: advice}
	ownFlags, err := os.ReadFile(filepath.Join(dir, clangFlagsFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	arguments := []string{"--target=wasm32", "-O2", "-ffreestanding", "-mbulk-memory", "-msimd128", "-I" + SDKFolder}
	for line := range strings.Lines(string(ownFlags)) {
		if flag := strings.TrimSpace(line); flag != "" {
			arguments = append(arguments, flag)
		}
	}
	for _, source := range filesAtTop(dir, "*.c") {
		if strings.HasPrefix(source, "-") || strings.HasPrefix(source, "@") {
			source = "./" + source // not a flag
		}
		arguments = append(arguments, source)
	}

	// The preprocessor's output covers headers wherever they are, and __VERSION__ the compiler.
	expanded, err := clang.run(ctx, dir, append(slices.Clone(arguments), "-E", "-dD", "-Wno-unused-command-line-argument")...)
	if err != nil {
		return err
	}
	stamp := fmt.Appendf(nil, "%q %x", arguments, sha256.Sum256(expanded))
	last, _ := os.ReadFile(output + ".stamp")
	if _, err := os.Stat(output); err == nil && bytes.Equal(last, stamp) {
		return nil
	}
	// With the stack first, overflowing it traps instead of overwriting data.
	_, err = clang.run(ctx, dir, append(arguments, "-nostdlib", "-Wl,--no-entry,--stack-first,-z,stack-size=262144", "-o", output)...)
	if err == nil {
		_, err = Save(output+".stamp", stamp)
	} else if text := err.Error(); strings.Contains(text, "unable to execute command") || strings.Contains(text, "No available targets") {
		err = fmt.Errorf("%w\nThis clang cannot make WebAssembly, or lacks its linker, wasm-ld. %s", err, advice)
	}
	return err
}
