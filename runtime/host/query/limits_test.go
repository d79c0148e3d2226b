package query

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/expr"
)

func TestNothingReachesFiles(t *testing.T) {
	directory := t.TempDir()
	file := "'" + filepath.Join(directory, "db") + "'"
	// The translation refuses each of these, and so does the engine behind it.
	r, e := newRig(t), &engine{}
	require.NoError(t, e.open())
	defer e.close()
	for _, sql := range []string{
		"ATTACH " + file + " AS other", "VACUUM INTO " + file, "PRAGMA temp_store = file", "CREATE TABLE t (a)",
		"SELECT 1; ATTACH " + file + " AS other", "SELECT load_extension(" + file + ")", "SELECT writefile(" + file + ", 'x')",
		"SELECT * FROM pragma_database_list",
	} {
		assert.ErrorIs(t, r.check(sql), hostabi.Invalid, sql)
		r.Attributes = expr.Attributes{"sql": sql}
		_, err := r.run("${sql}", orders)
		assert.ErrorIs(t, err, hostabi.Invalid, sql)
		assert.Error(t, e.connection.Exec(sql), sql)
	}
	entries, err := os.ReadDir(directory)
	require.NoError(t, err)
	assert.Empty(t, entries)
}

func TestAttributesStayText(t *testing.T) {
	r := newRig(t)
	for _, text := range []string{"O'Brien", "' OR '1' = '1", `" --`, "*/", `a\`, "太郎"} {
		r.Attributes = expr.Attributes{"a": text}
		quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text)
		r.expect(`{"n":"other"} {"n":"`+quoted+`"}`, map[string]string{
			"SELECT n FROM FLOWFILE /* ${a} */ WHERE n = '${a}'": `{"n":"` + quoted + `"}`,
			`SELECT '<${a}>' AS "${a}" FROM FLOWFILE LIMIT 1`:    `{"` + quoted + `":"<` + quoted + `>"}`,
		})
		_, err := r.run("SELECT n FROM FLOWFILE WHERE n = ${a}", orders)
		assert.ErrorContains(t, err, "an expression outside quotes must give a number")
	}
	r.Attributes = expr.Attributes{"n": "-1", "ids": "1, 3", "column": "name", "sql": "SELECT 1 AS one"}
	r.expect(orders, map[string]string{
		"SELECT 1 -${n} AS v": `{"v":2}`,
		`SELECT "${column}" FROM FLOWFILE WHERE id IN (${ids})`: `{"name":"Ada"} {"name":"bo"}`,
		"${sql}": `{"one":1}`,
	})
}

func TestARunawayQueryIsStoppedAndCleanedUp(t *testing.T) {
	const endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) "
	for _, sql := range []string{
		endless + "SELECT COUNT(*) FROM n",
		endless + "SELECT * FROM n",
		endless + "SELECT SUM(i) FROM n, FLOWFILE",
		"SELECT COUNT(*) FROM FLOWFILE" + strings.Repeat(", FLOWFILE", 30),
		"SELECT '" + strings.Repeat("a", 100_000) + "' LIKE '%" + strings.Repeat("a", 50_000) + "b'",
	} {
		r := newRig(t)
		r.limit = 50
		assert.PanicsWithValue(t, timeIsUp, func() { _, _ = r.run(sql, orders) }, "%.80s", sql)
		assert.Zero(t, r.Memory)
		r.limit = 0
		r.expect(orders, map[string]string{"SELECT COUNT(*) n FROM FLOWFILE": `{"n":3}`})
	}
}

func TestMemoryIsBoundedAndCharged(t *testing.T) {
	r := newRig(t)
	wide := `{"text":"` + strings.Repeat("x", 64<<10) + `"}`
	_, err := r.run("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 3000) "+
		"SELECT i, text FROM FLOWFILE, n ORDER BY -i", wide)
	require.ErrorIs(t, err, errMemory)
	assert.InDelta(t, maxMemory, r.peak, maxMemory/8)
	assert.Zero(t, r.Memory)

	_, err = r.run("SELECT REPLACE(text, 'x', text) FROM FLOWFILE", wide)
	assert.ErrorIs(t, err, errTooLong)
}

func TestAFilterStreams(t *testing.T) {
	r := newRig(t)
	many := strings.Repeat(`{"n":1,"text":"`+strings.Repeat("x", 200)+"\"}\n", 50_000)
	for _, sql := range []string{"SELECT *, n + 1 AS m FROM FLOWFILE WHERE text LIKE 'x%'", "SELECT COUNT(*), MAX(text) FROM FLOWFILE"} {
		_, err := r.run(sql, many)
		require.NoError(t, err)
		assert.Positive(t, r.peak)
		assert.Less(t, r.peak, 1<<20, sql)
	}
}

func TestAnOverlyComplexQueryIsRefused(t *testing.T) {
	r := newRig(t)
	doubling := "WITH t0 AS (SELECT 1 AS a)"
	for i := range 40 {
		last, next := "t"+strings.Repeat("0", i+1), "t"+strings.Repeat("0", i+2)
		doubling += ", " + next + " AS (SELECT a FROM " + last + " UNION ALL SELECT a FROM " + last + ")"
	}
	for _, sql := range []string{
		"SELECT " + strings.Repeat("(", 5000),
		"SELECT 1" + strings.Repeat(" + 1", 3000),
		"SELECT 1" + strings.Repeat(" + 1", 60_000),
		"SELECT 1" + strings.Repeat(" BETWEEN 1 AND 2", 100),
		"SELECT 1" + strings.Repeat(" UNION SELECT 1", 5000),
		"SELECT '" + strings.Repeat("x", 300<<10) + "'",
		doubling + " SELECT * FROM t" + strings.Repeat("0", 19),
		doubling + " SELECT * FROM t" + strings.Repeat("0", 41),
	} {
		assert.Regexp(t, "too complex|levels deep|longer than the limit", r.check(sql), "%.60s", sql)
	}
}
