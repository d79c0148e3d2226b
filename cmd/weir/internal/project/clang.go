package project

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// clangFlagsFile has a C project's own flags, one on each line. clangd reads it too.
const clangFlagsFile = "compile_flags.txt"

var (
	// takesValue matches a flag whose value is on the next line.
	takesValue = regexp.MustCompile(`^-([IDU]|isystem|iquote|include)$`)
	// harmlessLine matches inputs, and the flags that neither write a file nor run
	// a program. At the start of a value, "@" would have clang read flags from a file.
	harmlessLine = regexp.MustCompile(`^(` + strings.Join([]string{
		`[^-@][^@]*\.[coa]`, `-([IDU]|isystem|iquote)[^@].*`, `-W[\w=+-]+`, `-w`, `-pedantic(-errors)?`, `-std=\w+`, `-O\w*`, `-g\d?`, `-xc`,
		`--target=wasm32`, `-nostdlib`,
		`-f(no-)?(freestanding|builtin|fast-math|math-errno|wrapv|trapv|strict-aliasing|(un)?signed-char|lto|unroll-loops|(slp-)?vectorize|inline)`,
		`-m(no-)?(bulk-memory|simd128|sign-ext|nontrapping-fptoint|multivalue|mutable-globals|reference-types)`,
	}, "|") + `)$`)
)

// clangArguments has the project's flags and sources, if they keep clang to compiling.
func clangArguments(dir string) ([]string, error) {
	ownFlags, err := os.ReadFile(filepath.Join(dir, clangFlagsFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	arguments := []string{"--target=wasm32", "-O2", "-ffreestanding", "-mbulk-memory", "-msimd128", "-I" + SDKFolder}
	isValue := false
	for i, line := range strings.Split(string(ownFlags), "\n") {
		switch line = strings.TrimSpace(line); {
		case line == "":
			continue
		case isValue && line[0] != '@' && line[0] != '-':
			isValue = false
		case !isValue && takesValue.MatchString(line):
			isValue = true
		case isValue || !harmlessLine.MatchString(line):
			return nil, fmt.Errorf("%s:%d: %q is not passed to clang. A line may have a source, or one flag such as -I, -D, -W, -O or -std=; "+
				"for others, run clang yourself and give Weir the .wasm file", clangFlagsFile, i+1, line)
		}
		arguments = append(arguments, line)
	}
	for _, source := range filesAtTop(dir, "*.c") {
		if source[0] == '@' || source[0] == '-' {
			return nil, fmt.Errorf("clang would take the name of %s for a flag; rename it", source)
		}
		arguments = append(arguments, source)
	}
	return arguments, nil
}

const clangAdvice = "Install clang and lld: `apt install clang lld` on Debian or Ubuntu, `brew install llvm lld` on macOS. " +
	"CLANG names another clang than the one on the PATH"

func clang() tool { return tool{program: cmp.Or(os.Getenv("CLANG"), "clang"), advice: clangAdvice} }

func preprocess(ctx context.Context, dir string, arguments []string) ([]byte, error) {
	return clang().run(ctx, dir, append(slices.Clone(arguments), "-E", "-dD", "-Wno-unused-command-line-argument")...)
}

func buildC(ctx context.Context, dir, output string) error {
	arguments, err := clangArguments(dir)
	if err != nil {
		return err
	}

	// The preprocessor's output covers headers wherever they are, and __VERSION__ the compiler.
	expanded, err := preprocess(ctx, dir, arguments)
	if err != nil {
		return err
	}
	stamp := fmt.Appendf(nil, "%q %x", arguments, sha256.Sum256(expanded))
	last, _ := os.ReadFile(output + ".stamp")
	if _, err := os.Stat(output); err == nil && bytes.Equal(last, stamp) {
		return nil
	}
	// With the stack first, overflowing it traps instead of overwriting data.
	_, err = clang().run(ctx, dir, append(arguments, "-nostdlib", "-Wl,--no-entry,--stack-first,-z,stack-size=262144", "-o", output)...)
	if err == nil {
		_, err = Save(output+".stamp", stamp)
	} else if text := err.Error(); strings.Contains(text, "unable to execute command") || strings.Contains(text, "No available targets") {
		err = fmt.Errorf("%w\nThis clang cannot make WebAssembly, or lacks its linker, wasm-ld. %s", err, clangAdvice)
	}
	return err
}
