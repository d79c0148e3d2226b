package testguests

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var buildCommand = regexp.MustCompile(`(?m)^//\s+clang (.+) -o \S+ \S+$`)

// BuildC compiles a C guest with the clang command in its header comment. The
// path starts at the repository's root. Without clang, the test is skipped.
func BuildC(t testing.TB, sourcePath string) []byte {
	t.Helper()
	if _, err := exec.LookPath("clang"); err != nil {
		t.Skip("clang is not installed")
	}
	root, err := repositoryRoot()
	require.NoError(t, err)
	sourcePath = filepath.Join(root, sourcePath)
	source, err := os.ReadFile(sourcePath)
	require.NoError(t, err)
	flags := buildCommand.FindSubmatch(source)
	require.NotNil(t, flags, "%s does not say how to build it", sourcePath)

	output := filepath.Join(t.TempDir(), "guest.wasm")
	arguments := append(strings.Fields(string(flags[1])), "-Wall", "-Wextra", "-Werror", "-o", output, sourcePath)
	messages, err := exec.CommandContext(t.Context(), "clang", arguments...).CombinedOutput()
	require.NoError(t, err, "%s", messages)
	wasm, err := os.ReadFile(output)
	require.NoError(t, err)
	return wasm
}
