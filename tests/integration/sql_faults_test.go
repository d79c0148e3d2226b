//go:build integration

package integration

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/flowtest"
	"github.com/weirflow/weir/tests/internal/databases"
)

func (d sqlTarget) testServerKilled(t *testing.T) {
	const files, rows = 30, 2000
	r := d.open(t, "CREATE TABLE survivors (id int PRIMARY KEY, name text)")
	r.deploy("", putRecords("Statement Type: UPSERT, Table Name: survivors"))
	var inputs []flowtest.File
	for i := range files {
		inputs = append(inputs, flowtest.File{Content: numbered(i*rows, (i+1)*rows)})
	}
	crash := func() {
		before := strings.Count(r.Logs(), "level=ERROR")
		d.server.Kill()
		r.Await("the outage", func() bool { return strings.Count(r.Logs(), "level=ERROR") > before })
		require.NoError(t, d.server.Start())
	}
	r.SendAll("in", inputs...)
	done := r.Receive("out", 1)
	crash()
	done = append(done, r.Receive("out", files-1)...)
	assert.Equal(t, make([]string, files), flowtest.Values(done, "putdatabaserecord.error"))

	// The result is larger than the sockets' buffers, and its last rows are slow to come.
	sleep := "pg_sleep(1)::text"
	if strings.Contains(d.url, "mariadb") {
		sleep = "sleep(1)"
	}
	r.deploy("", executeRecords(`Max Rows Per FlowFile: 20000, SQL Query: "SELECT id, CASE WHEN id = 59000 THEN `+sleep+` END AS pause FROM survivors ORDER BY id"`))
	r.Send("in", "")
	time.Sleep(300 * time.Millisecond)
	crash()
	ids := sqlIDs(t, r.Receive("out", 3))
	assert.Len(t, slices.Compact(ids), files*rows)
	assert.True(t, slices.IsSorted(ids))
}

func (d sqlTarget) testPowerCut(t *testing.T) {
	r := d.open(t, "CREATE TABLE steady (id int PRIMARY KEY, name text)")
	r.deploy("", putRecords("Statement Type: UPSERT, Table Name: steady"))
	for i, point := range []flowtest.CutPoint{{Operation: "sql.commit"}, {Operation: "sql.commit", After: true}} {
		r.PowerCutAt(point, nil, func() { r.Send("in", numbered(i*10, i*10+10)) })
		assert.Empty(t, r.Receive("out", 1)[0].Attributes["putdatabaserecord.error"])
	}
	r.deploy("", sqlStep{"QueryDatabaseTableRecord", "<pool>, Record Writer: writer, Table Name: steady, Maximum-value Columns: id, Max Rows Per FlowFile: 10", "success", ""})
	assert.Len(t, sqlIDs(t, r.Receive("out", 2)), 20)
	r.PowerCutAt(flowtest.CutPoint{Operation: "records.finish", After: true}, nil, func() { r.Send("sql", "INSERT INTO steady VALUES (20, 'x'), (21, 'y')") })
	assert.Equal(t, []int{20, 21}, sqlIDs(t, r.Receive("out", 1)))
}

func (d sqlTarget) testLogin(t *testing.T) {
	byName := strings.Replace(d.url, "127.0.0.1", "localhost", 1)
	for _, login := range []struct{ url, more, problem string }{
		{d.url, "Password: wrong-word", "(?i)password authentication failed|access denied"},
		{d.url + "?sslmode=verify-full", "Password: " + databases.Password, "certificate"},
		{d.url, "SSL Context Service: tls, Password: " + databases.Password, "certificate"},
		{d.url + "?sslmode=verify-ca", "SSL Context Service: tls, Password: " + databases.Password, ""},
		{byName, "SSL Context Service: tls, Password: " + databases.Password, ""},
	} {
		r := d.open(t, "SELECT 1")
		require.NoError(t, os.WriteFile(r.Path("ca.pem"), []byte(d.authority), 0o600))
		step := sqlStep{"ExecuteSQL", "Database Connection Pooling Service: other", "success", "failure"}
		r.deploy(fmt.Sprintf(`  - {name: tls, type: StandardSSLContextService, properties: {Truststore Filename: ca.pem}}
  - {name: other, type: HikariCPConnectionPool, properties: {hikaricp-connection-url: %q, Database User: %s, %s}}`, login.url, databases.User, login.more), step)
		if login.problem == "" {
			assert.Equal(t, "1", r.pass("SELECT 1").Attributes["executesql.row.count"])
			continue
		}
		r.Send("in", "SELECT 1")
		r.Await("a bulletin", func() bool { return len(r.Node("step0").Bulletins) > 0 })
		time.Sleep(300 * time.Millisecond) // several more tries
		bulletins := r.Node("step0").Bulletins
		require.Len(t, bulletins, 1)
		assert.Regexp(t, login.problem, bulletins[0].Message)
		assert.Empty(t, r.Drain("out"))
	}
}

func (d sqlTarget) testServerLimits(t *testing.T) {
	r := d.open(t, "CREATE TABLE leaks (line text)")
	r.deploy("", executeRecords("Max Wait Time: 500 ms"))
	problem := func(statement string) string { return r.pass(statement).Attributes["executesql.error.message"] }
	if strings.Contains(d.url, "mariadb") {
		require.NoError(t, os.WriteFile(r.Path("secret"), []byte("secret\n"), 0o600))
		assert.Contains(t, problem(fmt.Sprintf("LOAD DATA LOCAL INFILE '%s' INTO TABLE leaks", r.Path("secret"))), "LOAD DATA LOCAL is not allowed")
		assert.Contains(t, problem("SELECT sleep(3)"), "took longer than Max Wait Time")
		_, huge := r.try("SELECT " + strings.Repeat("repeat('x', 15e6), ", 5) + "1")
		assert.Contains(t, huge, "limit of 64 MiB")
	} else {
		assert.Contains(t, problem("SELECT pg_sleep(3)"), "took longer than Max Wait Time")
		_, huge := r.try("SELECT repeat(repeat('x', 1000), 70000)")
		assert.Contains(t, huge, "limit of 64 MiB")
	}
	assert.Equal(t, "[]", r.query("SELECT * FROM leaks"))

	denied := &sqlRig{flowtest.New(t, flowtest.WithTenant(engine.TenantConfig{})), d, t}
	problems := denied.Problems(fmt.Sprintf("name: x\nservices: [{name: db, type: DBCPConnectionPool, properties: {Database Connection URL: %q}}]", d.url))
	assert.Contains(t, fmt.Sprint(problems), "more than the tenant has")
}

func (d sqlTarget) testConfinement(t *testing.T) {
	r := d.open(t, "PRAGMA journal_mode = wal")
	r.query("CREATE TABLE t (a); CREATE TRIGGER doubled AFTER INSERT ON t WHEN new.a = 1 BEGIN INSERT INTO t VALUES (2); END;")
	assert.Equal(t, `[{"a":1},{"a":2}]`, r.query("INSERT INTO t VALUES (1); SELECT a FROM t"))
	r.deploy("", executeRecords("Max Wait Time: 2 sec"))
	const endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "
	for statement, reason := range map[string]string{
		"ATTACH '" + r.Path("other.db") + "' AS other":               "authoriz",
		"VACUUM INTO '" + r.Path("other.db") + "'":                   "authoriz",
		"PRAGMA temp_store = file":                                   "authoriz",
		"SELECT load_extension('other')":                             "load_extension",
		endless + "SELECT count(*) FROM n":                           "took longer",
		endless + "SELECT zeroblob(1e6) || i AS b FROM n ORDER BY b": "limit of 64 MiB",
	} {
		assert.Contains(t, r.pass(statement).Attributes["executesql.error.message"], reason, statement)
	}
	assert.NoFileExists(t, r.Path("other.db"))

	const quota = 8 << 20
	tenant := d.open(t, "CREATE TABLE t (a)", flowtest.WithTenant(engine.TenantConfig{DiskBytes: quota}))
	tenant.Send("sql", endless+"INSERT INTO t SELECT zeroblob(1e5) FROM n")
	tenant.Await("the quota", func() bool { return strings.Contains(tenant.Logs(), "disk quota") })
	info, err := os.Stat(tenant.Path("test.db"))
	require.NoError(t, err)
	assert.Less(t, info.Size(), int64(quota))
}
