package resource_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/flow"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/host/hosttest"
	"github.com/weirflow/weir/runtime/host/resource"
)

func TestReadTellsTextFromGrantedFiles(t *testing.T) {
	home := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(home, "specs"), 0o700))
	for name, text := range map[string]string{"specs/my spec": "\uFEFFfound", "specs/big": strings.Repeat(" ", resource.MaxBytes+1), "other": "hidden"} {
		require.NoError(t, os.WriteFile(filepath.Join(home, name), []byte(text), 0o600))
	}
	access := &host.Access{Policy: host.Policy{Home: home}, Grants: flow.Grants{Files: []string{"specs"}}}
	for _, text := range []string{`{"a":"b"}`, `["a"]`, "// note\n{}", "/* note */ []", `ID \d+/x`, "%{WORD:a}", `(?<a>\w)`, ""} {
		got, err := resource.Read(access, text)
		require.NoError(t, err)
		assert.Equal(t, text, got)
	}
	for _, path := range []string{"specs/my spec", "./specs/my spec\n", "file://" + home + "/specs/my spec"} {
		got, err := resource.Read(access, path)
		require.NoError(t, err)
		assert.Equal(t, "found", got)
	}
	for value, code := range map[string]hostabi.Code{
		"other": hostabi.Denied, "specs/../other": hostabi.Denied, "specs/none": hostabi.NotFound,
		"specs/big": hostabi.Limit, "https://example.com/spec": hostabi.Invalid,
	} {
		_, err := resource.Read(access, value)
		assert.ErrorIs(t, err, code, value)
	}
}

func TestCachedKeepsTheLastFewWithinTheQuota(t *testing.T) {
	call := hosttest.New(t, host.Access{}, nil)
	call.MostKept = 5000
	compiled := ""
	for _, key := range "aabacbZZ" {
		got, err := resource.Cached(call, 2, key, func() (rune, int, error) {
			if compiled += string(key); key == 'Z' {
				return key, 9000, nil
			}
			return key, 1000, nil
		})
		require.NoError(t, err)
		assert.Equal(t, key, got)
	}
	assert.Equal(t, "abcbZZ", compiled)
	assert.InDelta(t, 3000, call.Kept, 100)
}
