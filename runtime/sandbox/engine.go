package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"sync"

	"github.com/tetratelabs/wazero"
)

// engine is the way wazero runs code.
type engine string

const (
	compiler    engine = "compiler"
	interpreter engine = "interpreter"
)

func chooseEngine(interpret bool) engine {
	if interpret {
		return interpreter
	}
	return platformEngine()
}

// platformEngine finds out which engine wazero picks here. It has no call for
// that, and the choice depends on the processor and on whether this process
// may map executable memory, so this looks at a function that it made.
var platformEngine = sync.OnceValue(func() engine {
	const exportsAnEmptyFunction = "\x00asm\x01\x00\x00\x00" +
		"\x01\x04\x01\x60\x00\x00" + "\x03\x02\x01\x00" + "\x07\x05\x01\x01f\x00\x00" + "\x0a\x04\x01\x02\x00\x0b"
	ctx := context.Background()
	probe := wazero.NewRuntime(ctx)
	defer func() { _ = probe.Close(ctx) }()
	module, err := probe.Instantiate(ctx, []byte(exportsAnEmptyFunction))
	if err != nil || strings.Contains(fmt.Sprintf("%T", module.ExportedFunction("f")), "interpreter") {
		return interpreter
	}
	return compiler
})

// program is a module ready to instantiate. Each has a runtime of its own,
// because a runtime keeps every function type that it has ever seen.
type program struct {
	runtime  wazero.Runtime
	native   wazero.CompilationCache
	compiled wazero.CompiledModule
}

// compile builds a rewritten module, or reads its native code if nativeDir
// has it. The memory limit is left to [memory], which can tell when it is met.
func (e engine) compile(ctx context.Context, metered []byte, nativeDir string) (_ *program, err error) {
	p := &program{}
	config := wazero.NewRuntimeConfigInterpreter()
	if e == compiler {
		if p.native, err = wazero.NewCompilationCacheWithDir(nativeDir); err != nil {
			return nil, err
		}
		config = wazero.NewRuntimeConfigCompiler().WithCompilationCache(p.native)
	}
	p.runtime = wazero.NewRuntimeWithConfig(ctx, config.WithDebugInfoEnabled(false))
	if p.compiled, err = p.runtime.CompileModule(ctx, metered); err != nil {
		return nil, errors.Join(err, p.close())
	}
	return p, nil
}

// codeBytes estimates the memory that an entry's program takes: its native
// code, and wazero's decoded copy of the module, which has the data segments.
func (e engine) codeBytes(compiled entry) (total int64) {
	const decodedPerByte, interpretedPerByte = 2, 30
	_ = filepath.Walk(string(compiled), func(_ string, file fs.FileInfo, err error) error {
		switch {
		case err != nil || file.IsDir():
		case file.Name() != meteredFile:
			total += file.Size()
		case e == interpreter:
			total += interpretedPerByte * file.Size()
		default:
			total += decodedPerByte * file.Size()
		}
		return nil
	})
	return total
}

// close must wait until the program has no instances.
func (p *program) close() error {
	ctx := context.Background()
	err := p.runtime.Close(ctx)
	if p.native != nil {
		err = errors.Join(err, p.native.Close(ctx))
	}
	return err
}
