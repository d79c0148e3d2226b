package flowtest

import (
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/weirflow/weir/runtime/builtin"
)

// uploadName is the standard module's name under AsUpload.
const uploadName = "uploaded-standard"

var standardWasm = sync.OnceValues(builtin.Wasm)

// BothWays runs a test with the built-in processors, and again with their
// module as an upload. The test passes the option on to New.
func BothWays(t *testing.T, test func(t *testing.T, way Option)) {
	t.Helper()
	t.Run("built in", func(t *testing.T) { test(t, func(*settings) {}) })
	t.Run("uploaded", func(t *testing.T) { test(t, AsUpload()) })
}

// withUploadedTypes gives each processor without a module the standard one.
func (r *Rig) withUploadedTypes(source string) string {
	r.t.Helper()
	var document yaml.Node
	require.NoError(r.t, yaml.Unmarshal([]byte(source), &document))
	grants := r.tenant.Policy.Grants
	grants.Files = append(slices.Clone(grants.Files), r.Home)
	if r.tenant.Policy.Operator {
		grants.Sockets, grants.Listen = []string{"*:*"}, []string{"127.0.0.1:*"}
	}
	var visit func(group *yaml.Node)
	visit = func(group *yaml.Node) {
		for _, processor := range valueOf(group, "processors").Content {
			if valueOf(processor, "module").IsZero() {
				r.setDefault(processor, "module", uploadName)
				r.setDefault(processor, "grants", grants)
			}
		}
		for _, child := range valueOf(group, "groups").Content {
			visit(child)
		}
	}
	visit(document.Content[0])
	rewritten, err := yaml.Marshal(&document)
	require.NoError(r.t, err)
	return string(rewritten)
}

func (r *Rig) setDefault(mapping *yaml.Node, key string, value any) {
	if valueOf(mapping, key).IsZero() {
		var pair yaml.Node
		require.NoError(r.t, pair.Encode(map[string]any{key: value}))
		mapping.Content = append(mapping.Content, pair.Content...)
	}
}

// valueOf gives a zero node for a missing key.
func valueOf(mapping *yaml.Node, key string) *yaml.Node {
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			return mapping.Content[i+1]
		}
	}
	return &yaml.Node{}
}
