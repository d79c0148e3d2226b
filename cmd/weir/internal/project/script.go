package project

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"unicode/utf8"

	"github.com/weirflow/weir/runtime/builtin"
)

// mainScript is where a JavaScript project starts.
const mainScript = "main.js"

// relativeImport may also match in a comment or a string, which does no harm.
var relativeImport = regexp.MustCompile(`\b(?:from|import)\s*\(?\s*["'](\.\.?/[^"'\n]+\.m?js)["']`)

// readProgram leaves out the files that are not imported, since a module is given to others.
func readProgram(dir string) (map[string]string, error) {
	program := map[string]string{}
	for pending := []string{mainScript}; len(pending) > 0; pending = pending[1:] {
		name := pending[0]
		if _, isKnown := program[name]; isKnown {
			continue
		}
		source, err := os.ReadFile(filepath.Join(dir, name))
		switch {
		case os.IsNotExist(err): // if the import is real, loading the module says so
			continue
		case err != nil:
			return nil, err
		case !utf8.Valid(source):
			return nil, fmt.Errorf("%s is not UTF-8", name)
		}
		program[name] = string(source)
		for _, imported := range relativeImport.FindAllStringSubmatch(program[name], -1) {
			pending = append(pending, path.Join(path.Dir(name), imported[1]))
		}
	}
	return program, nil
}

// buildJS puts the source in a copy of the interpreter.
func buildJS(_ context.Context, dir, output string) error {
	program, err := readProgram(dir)
	if err != nil {
		return err
	}
	wasm, err := builtin.NewScripts().Link(program)
	if err == nil {
		_, err = Save(output, wasm)
	}
	return err
}
