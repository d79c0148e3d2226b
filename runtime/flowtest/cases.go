package flowtest

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/flowcase"
)

// RunCases runs the case files at or below the paths, with a subtest for each
// file and one for each of its cases.
func RunCases(t *testing.T, options flowcase.Options, paths ...string) {
	t.Helper()
	files, err := flowcase.Find(paths...)
	require.NoError(t, err)
	require.NotEmpty(t, files, "there are no case files")
	runner, err := flowcase.NewRunner(t.Context(), options)
	require.NoError(t, err)
	defer runner.Close()
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), flowcase.Suffix), func(t *testing.T) {
			suite, err := flowcase.Load(file)
			require.NoError(t, err)
			for _, c := range suite.Cases {
				t.Run(c.Name, func(t *testing.T) {
					if result := runner.Run(t.Context(), suite, c); !result.Passed() {
						t.Error(result.Report("debug"))
					}
				})
			}
		})
	}
}
