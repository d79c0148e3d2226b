// Package harness builds the weir binary and runs it as a user would, for the
// end-to-end tests and the benchmarks.
package harness

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Root finds the repository from the working directory.
func Root() (string, error) {
	goMod, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return "", fmt.Errorf("finding the repository: %w", err)
	}
	return filepath.Dir(strings.TrimSpace(string(goMod))), nil
}

// Make builds files of the Makefile, such as "weir" or "upper.wasm", into a
// directory, so that what is tested is what users get.
func Make(directory string, files ...string) error {
	root, err := Root()
	if err != nil {
		return err
	}
	command := exec.Command("make", "-C", root, "BIN="+directory)
	for _, file := range files {
		command.Args = append(command.Args, filepath.Join(directory, file))
	}
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("making %s: %w\n%s", files, err, output)
	}
	return nil
}

// Variant returns a module that behaves like wasm but has a digest of its own.
func Variant(wasm []byte, number byte) []byte {
	// A custom section of three bytes: the name "v" and the number.
	return append(slices.Clip(wasm), 0, 3, 1, 'v', number)
}
