package local

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/sandbox"
	"github.com/weirflow/weir/runtime/workspace"
)

// modules resolves a flow's `module:` to a .wasm file or a folder of Go source,
// relative to the flow file. A bare name also finds NAME.wasm, so that one flow
// file serves both here and on a server.
func (f *File) modules(ctx context.Context, runtime *workspace.Runtime) engine.ModuleResolver {
	return func(ref string) (*sandbox.Module, error) {
		path := ref
		if !filepath.IsAbs(path) {
			path = filepath.Join(filepath.Dir(f.Path), ref)
		}
		wasm, err := readModule(ctx, path, runtime.Settings.SandboxLimits.ModuleBytes)
		if err != nil {
			return nil, err
		}
		return runtime.Sandbox.Load(ctx, wasm)
	}
}

func readModule(ctx context.Context, path string, limit int64) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		scratch, err := os.MkdirTemp("", "weir-build-")
		if err != nil {
			return nil, err
		}
		defer os.RemoveAll(scratch)
		built := filepath.Join(scratch, "module.wasm")
		if err := buildGo(ctx, path, built); err != nil {
			return nil, err
		}
		path = built
	}
	for _, candidate := range []string{path, path + ".wasm"} {
		if wasm, err := readFile(candidate, limit, "a module"); !errors.Is(err, fs.ErrNotExist) {
			return wasm, err
		}
	}
	return nil, fmt.Errorf("there is no .wasm file or folder of Go source at %s", path)
}

// buildGo leaves paths and version stamps out, so that unchanged source keeps
// its digest and is not compiled to native code again.
func buildGo(ctx context.Context, folder, output string) error {
	command := exec.CommandContext(ctx, "go", "build", "-buildmode=c-shared", "-buildvcs=false", "-trimpath", "-o", output, ".")
	command.Dir = folder
	command.Env = append(command.Environ(), "GOOS=wasip1", "GOARCH=wasm", "CGO_ENABLED=0")
	messages, err := command.CombinedOutput()
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return fmt.Errorf("building the folder %s needs Go; install it, or name a .wasm file", folder)
	case err != nil:
		return fmt.Errorf("building the Go source in %s: %w\n%s", folder, err, messages)
	}
	return nil
}
