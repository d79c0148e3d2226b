package local

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/weirflow/weir/cmd/weir/internal/project"
	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/sandbox"
	"github.com/weirflow/weir/runtime/workspace"
)

// modules resolves a flow's `module:` to a .wasm file or a source folder,
// relative to the flow file. A bare name also finds NAME.wasm, so that one flow
// file serves both here and on a server.
func (f *File) modules(ctx context.Context, runtime *workspace.Runtime) engine.ModuleResolver {
	return func(ref string) (*sandbox.Module, error) {
		wasm, err := ReadModule(ctx, f.modulePath(ref), runtime.Settings.SandboxLimits.ModuleBytes)
		if err != nil {
			return nil, err
		}
		return runtime.Sandbox.Load(ctx, wasm)
	}
}

func (f *File) modulePath(ref string) string {
	if filepath.IsAbs(ref) {
		return ref
	}
	return filepath.Join(filepath.Dir(f.Path), ref)
}

// ReadModule reads a .wasm file, or builds a source folder.
func ReadModule(ctx context.Context, path string, limit int64) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		if path, err = project.Build(ctx, path); err != nil {
			return nil, err
		}
	}
	for _, candidate := range []string{path, path + ".wasm"} {
		if wasm, err := readFile(candidate, limit, "a module"); !errors.Is(err, fs.ErrNotExist) {
			return wasm, err
		}
	}
	return nil, fmt.Errorf("there is no .wasm file or source folder at %s", path)
}
