//go:build !wasm

package sdk_test

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheGuidesProgramsCompile(t *testing.T) {
	guide, err := os.ReadFile("../../docs/sdk.md")
	require.NoError(t, err)
	programs := regexp.MustCompile("(?s)```go\n(.*?)```").FindAllSubmatch(guide, -1)
	require.NotEmpty(t, programs)
	for _, program := range programs {
		source := filepath.Join(t.TempDir(), "main.go")
		require.NoError(t, os.WriteFile(source, program[1], 0o600))
		if bytes.Contains(program[1], []byte("sdktest")) { // it tests the first program
			test := filepath.Join(filepath.Dir(source), "main_test.go")
			require.NoError(t, errors.Join(os.Rename(source, test), os.WriteFile(source, programs[0][1], 0o600)))
			messages, err := exec.CommandContext(t.Context(), "go", "test", "-vet=off", source, test).CombinedOutput()
			require.NoError(t, err, "%s", messages)
			continue
		}
		build := exec.CommandContext(t.Context(), "go", "build", "-buildmode=c-shared", "-trimpath", "-o", source+".wasm", source)
		build.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm", "CGO_ENABLED=0")
		messages, err := build.CombinedOutput()
		require.NoError(t, err, "%s", messages)
	}
}
