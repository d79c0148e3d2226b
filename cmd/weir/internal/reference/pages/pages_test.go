package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/builtin"
	"github.com/weirflow/weir/runtime/flowcase"
	"github.com/weirflow/weir/runtime/flowtest"
)

const root = "../../../../.."

func TestMain(m *testing.M) { flowtest.Main(m) }

func open(t *testing.T) *manual {
	if _, err := builtin.NewScripts().Wasm(); err != nil {
		t.Skip(err)
	}
	m, err := openManual(t.Context(), root)
	require.NoError(t, err)
	return m
}

func read(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

func TestThePagesAreFresh(t *testing.T) {
	m := open(t)
	written, err := os.ReadDir(filepath.Join(root, pagesDir))
	require.NoError(t, err)
	require.Len(t, written, len(m.components), "run `make docs`")
	for path, page := range m.pages() {
		assert.Equal(t, page, read(t, filepath.Join(root, path)), "%s: run `make docs`", path)
	}
}

// Each case runs as a reader would have it: alone in a folder.
func TestEveryComponentHasAnExampleThatRuns(t *testing.T) {
	m, folder := open(t), t.TempDir()
	for _, d := range m.components {
		example := m.examples.find(d.Type)
		if assert.NotNil(t, example, "%s needs an example; see docs/development.md", d.Type) && !example.isFlow() {
			require.NoError(t, os.WriteFile(filepath.Join(folder, d.Type+flowcase.Suffix), []byte(example.text), 0o600))
		}
	}
	flowtest.RunCases(t, flowcase.Options{}, folder)
}

func TestEveryExampleFlowHasATest(t *testing.T) {
	all, err := loadExamples(root)
	require.NoError(t, err)
	require.NotEmpty(t, all.flows)
	for _, flow := range all.flows {
		tests, err := filepath.Glob(filepath.Join(flow.path, "../../*_test.go"))
		require.NoError(t, err)
		namesIt := func(test string) bool { return strings.Contains(read(t, test), filepath.Base(flow.path)) }
		assert.True(t, slices.ContainsFunc(tests, namesIt), "no test beside its folder names %s", flow.path)
	}
}
