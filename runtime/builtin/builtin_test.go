package builtin

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/sandbox"
)

func TestMain(m *testing.M) {
	sandbox.RunChildIfAsked()
	os.Exit(m.Run())
}

func TestTheEmbeddedModuleLoadsAndDescribesItself(t *testing.T) {
	box, err := sandbox.New(sandbox.Config{CacheDir: t.TempDir()})
	require.NoError(t, err)
	defer box.Close()
	module, err := Load(t.Context(), box)
	require.NoError(t, err)
	defer module.Release()

	wasm, err := Wasm()
	require.NoError(t, err)
	require.Equal(t, sandbox.Digest(wasm), module.Digest())
	require.True(t, module.Manifest().Shareable)
	require.NotEmpty(t, module.Manifest().Components)
	for _, component := range module.Manifest().Components {
		assert.NotEmpty(t, component.Summary, component.Type)
		for _, property := range component.Properties {
			assert.NotEmpty(t, property.Description, "%s: %s", component.Type, property.Name)
		}
	}
}

func TestTheModuleImportsNothingHeavyOrPrivate(t *testing.T) {
	list := exec.CommandContext(t.Context(), "go", "list", "-deps", "../../guests/standard/module")
	list.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm")
	output, err := list.Output()
	require.NoError(t, err)
	imports := strings.Fields(string(output))
	require.Contains(t, imports, "github.com/weirflow/weir/guests/sdk")
	for _, path := range imports {
		assert.NotRegexp(t, `^(fmt|regexp|encoding/json)$|/weir/runtime/`, path)
	}
}

func TestEveryOperationIsDocumented(t *testing.T) {
	var manual strings.Builder
	pages, err := filepath.Glob("../../docs/*.md")
	require.NoError(t, err)
	for _, page := range pages {
		text, err := os.ReadFile(page)
		require.NoError(t, err)
		manual.Write(text)
	}
	for name := range Operations(Outside{}) {
		assert.True(t, strings.Contains(manual.String(), "`"+name+"`"), name) //nolint:testifylint // Contains would print the manual
	}
}
