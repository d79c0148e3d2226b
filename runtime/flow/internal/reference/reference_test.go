// Package reference_test checks the examples of docs/flows.md against the real
// built-in components, which the tests of package flow do without.
package reference_test

import (
	"os"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/builtin"
	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/flow"
	"github.com/weirflow/weir/runtime/sandbox"
)

func TestMain(m *testing.M) {
	sandbox.RunChildIfAsked()
	m.Run()
}

var success = []hostabi.Relationship{{Name: "success"}}

// uploads are the modules that the page supposes its reader has.
var uploads = map[string][]flow.Type{
	"upper": {{Descriptor: &hostabi.Descriptor{Type: "Upper", Relationships: success}}},
	"pricing": {
		{Descriptor: &hostabi.Descriptor{Type: "PriceLookup", Provides: []string{hostabi.LookupService}}},
		{Descriptor: &hostabi.Descriptor{
			Type: "Quote", Relationships: success,
			Properties: []hostabi.Property{{Name: "Lookup Service", Service: hostabi.LookupService}},
		}},
	},
}

type withUploads struct{ flow.Catalog }

func (c withUploads) Types(module string) ([]flow.Type, error) {
	if module != "" {
		return uploads[module], nil
	}
	return c.Catalog.Types(module)
}

func TestEveryExampleIsAValidFlow(t *testing.T) {
	cache, err := sandbox.DefaultCacheDir()
	require.NoError(t, err)
	box, err := sandbox.New(sandbox.Config{CacheDir: cache})
	require.NoError(t, err)
	defer box.Close()
	builtIns, err := builtin.Load(t.Context(), box)
	require.NoError(t, err)
	defer builtIns.Release()
	catalog := engine.NewCatalog(engine.Config{
		Sandbox: box, BuiltIns: builtIns, Scripts: builtin.NewScripts(), Operations: builtin.Operations(builtin.Outside{}), Services: builtin.Services(),
	}, nil)
	defer catalog.Close()

	page, err := os.ReadFile("../../../../docs/flows.md")
	require.NoError(t, err)
	examples := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllSubmatch(page, -1)
	require.NotEmpty(t, examples)
	for _, example := range examples {
		_, problems := flow.Check(example[1], flow.Options{
			Catalog: withUploads{catalog},
			Resolve: func(flow.ParameterSource) (string, error) { return "outside", nil },
		})
		assert.Empty(t, problems, "%s", example[1])
	}
}
