// Command pack compiles the standard components into standard.wasm.zst in the
// current directory. The same source gives the same file on any machine.
package main

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/weirflow/weir/runtime/builtin/internal/packed"
)

const (
	source = "github.com/weirflow/weir/guests/standard/module"
	target = "standard.wasm.zst"
)

func main() {
	log.SetFlags(0)
	if err := run(context.Background()); err != nil {
		log.Fatal("packing the standard module: ", err)
	}
}

func run(ctx context.Context) error {
	scratch, err := os.MkdirTemp(".", ".pack-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	wasm, err := compile(ctx, filepath.Join(scratch, "standard.wasm"))
	if err != nil {
		return err
	}
	if isCurrent(wasm) {
		return nil
	}
	return packed.Save(wasm, scratch, target)
}

// isCurrent spares everything that embeds the module a rebuild.
func isCurrent(wasm []byte) bool {
	existing, err := os.ReadFile(target)
	if err == nil {
		existing, err = packed.Unpack(existing)
	}
	return err == nil && bytes.Equal(existing, wasm)
}

// compile uses exactly the Go release that go.mod names, whichever is installed.
func compile(ctx context.Context, output string) ([]byte, error) {
	version, err := exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.GoVersion}}").Output()
	if err != nil {
		return nil, fmt.Errorf("reading the Go version from go.mod: %w", err)
	}
	build := exec.CommandContext(ctx, "go", "build", //nolint:gosec // the arguments are our own
		"-buildmode=c-shared", "-trimpath", "-buildvcs=false", "-ldflags=-buildid=", "-o", output, source)
	build.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm", "CGO_ENABLED=0",
		"GOTOOLCHAIN=go"+strings.TrimSpace(string(version)), "GOFLAGS=-mod=readonly", "GOWASM=", "GOEXPERIMENT=")
	build.Stderr = os.Stderr
	if err := build.Run(); err != nil {
		return nil, err
	}
	return os.ReadFile(output)
}
