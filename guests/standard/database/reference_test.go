package database_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/ncruces/go-sqlite3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/flowtest"
)

func TestMain(m *testing.M) { flowtest.Main(m) }

func TestTheReferenceExamples(t *testing.T) {
	for name, want := range map[string]struct{ saved, names string }{
		"DBCPConnectionPool.example.yaml":          {`[{"now":"2`, "apple"},
		"ExecuteSQL.example.yaml":                  {"apple", "apple"},
		"ExecuteSQLRecord.example.yaml":            {`[{"name":"apple"}]`, "apple"},
		"PutSQL.example.yaml":                      {"INSERT", "apple,pear"},
		"PutDatabaseRecord.example.yaml":           {"pear", "apple,pear"},
		"ConvertJSONToSQL.example.yaml":            {"VALUES (?, ?)", "apple,pear"},
		"QueryDatabaseTable.example.yaml":          {"apple", "apple"},
		"QueryDatabaseTableRecord.example.yaml":    {`[{"id":1,"name":"apple"}]`, "apple"},
		"GenerateTableFetch.example.yaml":          {`[{"id":1,"name":"apple"}]`, "apple"},
		"DatabaseRecordLookupService.example.yaml": {`"details":{"id":1,"name":"apple"}`, "apple"},
	} {
		t.Run(name, func(t *testing.T) {
			r := flowtest.New(t)
			shop, err := sqlite3.Open(r.Path("shop.db"))
			require.NoError(t, err)
			defer shop.Close()
			require.NoError(t, shop.Exec("CREATE TABLE items (id integer primary key, name text); INSERT INTO items VALUES (1, 'apple')"))
			r.DeployExample(name, nil)
			r.RunUntilIdle()

			paths, err := filepath.Glob(r.Path("out/*"))
			require.NoError(t, err)
			require.Len(t, paths, 1, r.Logs())
			saved, err := os.ReadFile(paths[0])
			require.NoError(t, err)
			assert.Contains(t, string(saved), want.saved)
			names, _, err := shop.Prepare("SELECT group_concat(name) FROM items")
			require.NoError(t, err)
			defer names.Close()
			require.True(t, names.Step())
			assert.Equal(t, want.names, names.ColumnText(0))
		})
	}
}
