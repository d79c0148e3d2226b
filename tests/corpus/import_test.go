//go:build corpus

package corpus

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/weirflow/weir/runtime/flow"
	"github.com/weirflow/weir/runtime/flowtest"
	"github.com/weirflow/weir/runtime/nifi"
)

func TestMain(m *testing.M) { flowtest.Main(m) }

// importFile only validates, since the flows name real hosts.
func importFile(t *testing.T, catalog flow.Catalog, source []byte) (*nifi.Imported, *flow.Plan, nifi.Report) {
	t.Helper()
	require.True(t, nifi.Detect(source))
	imported, err := nifi.Import(source, catalog)
	require.NoError(t, err)
	plan, report := imported.Check(flow.Options{Catalog: catalog})
	require.NotNil(t, plan, "the graph is unsound; `weir import` tells why")
	return imported, plan, report
}

func builtIns(t *testing.T) flow.Catalog {
	catalog := flowtest.New(t).Tenant.NewCatalog(nil)
	t.Cleanup(catalog.Close)
	return catalog
}

func TestImportFlows(t *testing.T) {
	paths, err := filepath.Glob(filepath.Join(corpusPath(t, "flows"), "*", "*"))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	catalog, gaps := builtIns(t), map[string]int{}
	var supported, valid int
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			source, err := os.ReadFile(path)
			require.NoError(t, err)
			imported, plan, report := importFile(t, catalog, source)
			assert.Equal(t, countInFile(t, source), countInPlan(plan))

			definition, _, err := nifi.Export(imported.YAML, catalog)
			require.NoError(t, err)
			again, err := nifi.Import(definition, catalog)
			require.NoError(t, err)
			assert.Equal(t, string(imported.YAML), string(again.YAML), "export and import")

			lacking := map[string]bool{}
			for _, gap := range report.UnsupportedTypes {
				lacking[gap.Type[strings.LastIndex(gap.Type, ".")+1:]] = true
			}
			for _, gap := range report.UnsupportedProperties {
				lacking[gap.Type+": "+gap.Property] = true
			}
			for gap := range lacking {
				gaps[gap]++
			}
			if len(lacking) == 0 {
				supported++
			}
			if !report.Problems.Invalid() {
				valid++
			}
		})
	}
	t.Logf("of %d flows, %d (%d%%) have nothing unsupported, and %d are valid as they are", len(paths), supported, 100*supported/len(paths), valid)
	commonest := slices.SortedFunc(maps.Keys(gaps), func(a, b string) int { return cmp.Or(gaps[b]-gaps[a], strings.Compare(a, b)) })
	for _, gap := range commonest[:min(len(commonest), 25)] {
		t.Logf("%3d flows lack %s", gaps[gap], gap)
	}
}

type counts struct{ processors, connections int }

func countInPlan(plan *flow.Plan) counts {
	found := counts{connections: len(plan.Links)}
	for _, node := range plan.Nodes {
		isRemotePort := slices.ContainsFunc(node.Problems, func(p flow.Problem) bool { return strings.Contains(p.Message, `type "Remote`) })
		if node.Kind == flow.Processor && !isRemotePort {
			found.processors++
		}
	}
	return found
}

var (
	processorTag   = regexp.MustCompile(`<processors?>`)
	connectionTag  = regexp.MustCompile(`<connections?>`)
	storedTemplate = regexp.MustCompile(`(?s)<template.*?</template>`)
)

// countInFile shares no code with the importer.
func countInFile(t *testing.T, source []byte) (found counts) {
	if reader, err := gzip.NewReader(bytes.NewReader(source)); err == nil {
		source, err = io.ReadAll(reader)
		require.NoError(t, err)
	}
	if bytes.Contains(source, []byte("<flowController")) {
		source = storedTemplate.ReplaceAll(source, nil)
	}
	if bytes.HasPrefix(bytes.TrimSpace(source), []byte("<")) {
		return counts{len(processorTag.FindAll(source, -1)), len(connectionTag.FindAll(source, -1))}
	}
	var tree any
	if json.Unmarshal(source, &tree) != nil {
		require.NoError(t, yaml.Unmarshal(source, &tree))
	}
	var visit func(key string, value any)
	visit = func(key string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for key, member := range value {
				visit(strings.ToLower(key), member)
			}
		case []any:
			switch key {
			case "processors":
				found.processors += len(value)
			case "connections":
				found.connections += len(value)
			}
			for _, item := range value {
				visit("", item)
			}
		}
	}
	visit("", tree)
	return found
}

func TestImportReverseGeoSample(t *testing.T) {
	source, err := os.ReadFile(corpusPath(t, "reverse-geo-sample.json"))
	require.NoError(t, err)
	_, plan, report := importFile(t, builtIns(t), source)
	assert.Equal(t, counts{processors: 3, connections: 2}, countInPlan(plan))
	assert.Len(t, plan.Services, 1)
	for _, lack := range []string{`"Record Reader": there is no service`, `"Record Writer": there is no service`, "names no relationship", "Groovy", `"matched"`} {
		assert.Contains(t, report.Problems.Error(), lack)
	}
	t.Log("\n" + report.Problems.Error())
}
