package builtin

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/weirflow/weir/guests/script"
	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/hostabi/units"
	"github.com/weirflow/weir/runtime/builtin/internal/packed"
	"github.com/weirflow/weir/runtime/flow"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/sandbox"
)

//go:embed interpreter/*
var interpreter embed.FS

const (
	scriptModule    = "interpreter/script.wasm.zst"
	scriptSDK       = "interpreter/sdk.js"
	scriptFileBytes = 16 << 20
	portingAdvice   = "Weir runs only JavaScript. docs/porting-scripts.md shows how to port a script to JavaScript or Go"
)

// Scripts is the second built-in module, which runs JavaScript. It implements
// the engine's interface of that name.
type Scripts struct {
	components []hostabi.Descriptor
	packed     func() ([]byte, error)
}

// NewScripts finds the module in the binary, which may have been built without it.
func NewScripts() *Scripts { return scriptsIn(interpreter) }

func scriptsIn(files fs.FS) *Scripts {
	components := script.Components()
	for i := range components {
		sandbox.AddHostProperties(&components[i])
	}
	return &Scripts{components, sync.OnceValues(func() ([]byte, error) {
		compressed, err := fs.ReadFile(files, scriptModule)
		if err != nil {
			return nil, errors.New("this weir was built without the JavaScript interpreter; " +
				"run `make` in Weir's source, with Node.js installed, to get one that has it")
		}
		return compressed, nil
	})}
}

// Components lists the module's types, whether or not the binary has it.
func (s *Scripts) Components() []hostabi.Descriptor { return s.components }

// Wasm returns the module, which is also fit to upload.
func (s *Scripts) Wasm() ([]byte, error) {
	compressed, err := s.packed()
	if err != nil {
		return nil, err
	}
	return packed.Unpack(compressed)
}

// Link makes a module to upload from the interpreter, the JavaScript SDK and a
// program's source files, by their paths. The program starts at main.js.
func (s *Scripts) Link(files map[string]string) ([]byte, error) {
	wasm, err := s.Wasm()
	if err != nil {
		return nil, err
	}
	sdk, err := interpreter.ReadFile(scriptSDK)
	if err != nil {
		return nil, err
	}
	program, err := json.Marshal(files)
	if err != nil {
		return nil, err
	}
	return script.SetPrelude(wasm, fmt.Appendf(nil, "(function(files){%s})(%s)", sdk, program))
}

// Load admits the module as it would any other.
func (s *Scripts) Load(ctx context.Context, into *sandbox.Sandbox) (*sandbox.Module, error) {
	compressed, err := s.packed()
	if err != nil {
		return nil, err
	}
	digest, err := packed.Digest(compressed)
	if err != nil {
		return nil, err
	}
	module, err := into.LoadDigest(ctx, digest, s.Wasm)
	if err != nil {
		return nil, fmt.Errorf("loading the JavaScript interpreter: %w", err)
	}
	return module, nil
}

// Source checks a component's choice of script. If that is a file, it gives the
// text and the property to present it as, so that the script needs no grant.
func (*Scripts) Source(component *flow.Component, policy host.Policy) (property, text string, err error) {
	value := func(name string) string {
		if at := slices.IndexFunc(component.Properties, func(p flow.Property) bool { return p.Name == name }); at >= 0 {
			return component.Properties[at].Value.Prefix()
		}
		return ""
	}
	language, path, hasBody := strings.TrimSpace(value(script.Engine)), value(script.File), strings.TrimSpace(value(script.Body)) != ""
	switch extension := strings.ToLower(filepath.Ext(path)); {
	case !slices.Contains([]string{"", "javascript", "ecmascript", "js"}, strings.ToLower(language)):
		return "", "", fmt.Errorf("%s is %.40q, but %s", script.Engine, language, portingAdvice)
	case slices.Contains([]string{".groovy", ".py", ".clj", ".rb", ".lua"}, extension):
		return "", "", fmt.Errorf("%s is a %s file, but %s", script.File, extension, portingAdvice)
	case strings.TrimSpace(value(script.ModuleDirectory)) != "":
		return "", "", fmt.Errorf("%s must be empty, as a script cannot load libraries; bundle them into the script", script.ModuleDirectory)
	case hasBody && path != "":
		return "", "", fmt.Errorf("set %s or %s, not both", script.Body, script.File)
	case hasBody:
		return "", "", nil
	case path == "":
		return "", "", fmt.Errorf("there is no script; set %s or %s, or name a compiled one with the key module", script.Body, script.File)
	}
	if text, err = readScript(path, policy); err != nil {
		return "", "", fmt.Errorf("%s: %w", script.File, err)
	}
	return script.Body, text, nil
}

func readScript(path string, policy host.Policy) (string, error) {
	access := host.Access{Policy: policy, Grants: flow.Grants{Files: []string{path}}}
	file, err := access.OpenFile(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, scriptFileBytes+1))
	if len(text) > scriptFileBytes {
		return "", fmt.Errorf("%q is larger than the limit of %s", path, units.FormatSize(scriptFileBytes))
	}
	return string(text), host.FileError(path, err)
}
