//go:build integration

package integration

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/flowtest"
	"github.com/weirflow/weir/runtime/host/ftp/ftptest"
	"github.com/weirflow/weir/tests/internal/databases"
)

// sqlTarget is a database under test. SQLite has no server.
type sqlTarget struct {
	server    *databases.Server
	url       string
	authority string
	// words has the dialect's spelling of what the tests write in angle brackets.
	words *strings.Replacer
}

func TestDatabases(t *testing.T) {
	t.Parallel()
	certificate := ftptest.NewCertificate(t, "localhost")
	for name, dialect := range map[string]struct {
		start func(certificate, key string) (*databases.Server, error)
		words []string
	}{
		"PostgreSQL": {databases.PostgreSQL, []string{"<bytes>", "bytea", "<instant>", "timestamptz", "<exact>", "numeric(40,10)", "<serial>", "serial", "`", `"`}},
		"MariaDB":    {databases.MariaDB, []string{"<bytes>", "blob", "<instant>", "timestamp(6) NULL", "<exact>", "decimal(40,10)", "<serial>", "int auto_increment"}},
		"SQLite":     {nil, []string{"<bytes>", "blob", "<instant>", "timestamp", "<exact>", "text", "<serial>", "integer"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			target := sqlTarget{url: "jdbc:sqlite:test.db", authority: certificate.AuthorityPEM, words: strings.NewReplacer(dialect.words...)}
			tests := map[string]func(sqlTarget, *testing.T){
				"values": sqlTarget.testValues, "actions": sqlTarget.testActions, "refusals": sqlTarget.testRefusals, "expressions": sqlTarget.testExpressions,
				"PutSQL": sqlTarget.testPutSQL, "increments": sqlTarget.testIncrements, "pages": sqlTarget.testPages, "lookup": sqlTarget.testLookup,
				"power cut": sqlTarget.testPowerCut,
			}
			if dialect.start == nil {
				tests["confinement"] = sqlTarget.testConfinement
			} else {
				server, err := dialect.start(certificate.PEM, certificate.KeyPEM)
				require.NoError(t, err)
				t.Cleanup(server.Close)
				target.server, target.url = server, server.URL
				tests["login"], tests["limits"] = sqlTarget.testLogin, sqlTarget.testServerLimits
				t.Run("server killed", target.testServerKilled)
			}
			for name, test := range tests {
				t.Run(name, func(t *testing.T) {
					t.Parallel()
					test(target, t)
				})
			}
		})
	}
}

// sqlFlow has a console, which runs what is sent to the port sql, and the test's own processors.
const sqlFlow = `
name: sql
services:
  - {name: db, type: DBCPConnectionPool, properties: {Database Connection URL: %q, Database User: %s, Password: %s}}
  - {name: reader, type: JsonTreeReader}
  - {name: writer, type: JsonRecordSetWriter, properties: {Timestamp Format: "yyyy-MM-dd'T'HH:mm:ss.SSSSSSX", Date Format: yyyy-MM-dd}}
%s
inputPorts: [{name: sql}%s]
outputPorts: [{name: rows}, {name: out}]
processors:
  - {name: console, type: ExecuteSQLRecord, penaltyDuration: 0 sec, yieldDuration: 50 ms, properties: {<pool>, Record Writer: writer}}
%s
connections:
  - {from: sql, to: console}
  - {from: console, relationships: [success, failure], to: rows}
%s
`

type sqlRig struct {
	*flowtest.Rig
	sqlTarget
	t *testing.T
}

// sqlStep is a processor that feeds the next one by success or sql. What goes another way, or leaves the last, comes to the port out.
type sqlStep struct{ kind, properties, onward, aside string }

func (d sqlTarget) open(t *testing.T, setUp string, options ...flowtest.Option) *sqlRig {
	t.Helper()
	r := &sqlRig{flowtest.New(t, options...), d, t}
	r.deploy("")
	r.query(setUp)
	return r
}

func (r *sqlRig) deploy(services string, steps ...sqlStep) {
	r.t.Helper()
	var port, processors, connections string
	for i, step := range steps {
		if i == 0 && !strings.HasPrefix(step.kind, "QueryDatabaseTable") {
			port, connections = ", {name: in}", "  - {from: in, to: step0}\n"
		}
		processors += fmt.Sprintf("  - {name: step%d, type: %s, penaltyDuration: 0 sec, yieldDuration: 50 ms, schedule: {period: 0 sec}, properties: {%s}}\n", i, step.kind, step.properties)
		next := fmt.Sprint("step", i+1)
		if i == len(steps)-1 {
			next = "out"
		}
		if connections += fmt.Sprintf("  - {name: onward%d, from: step%[1]d, relationships: [%s], to: %s}\n", i, step.onward, next); step.aside != "" {
			connections += fmt.Sprintf("  - {name: aside%d, from: step%[1]d, relationships: [%s], to: out}\n", i, step.aside)
		}
	}
	source := fmt.Sprintf(sqlFlow, r.url, databases.User, databases.Password, services, port, processors, connections)
	if len(steps) == 0 {
		source = strings.Replace(source, ", {name: out}", "", 1)
	}
	r.Deploy(strings.ReplaceAll(source, "<pool>", "Database Connection Pooling Service: db"))
	r.Start()
}

func putRecords(properties string) sqlStep {
	return sqlStep{"PutDatabaseRecord", "<pool>, Record Reader: reader, " + properties, "success", "failure, retry"}
}

func executeRecords(properties string) sqlStep {
	return sqlStep{"ExecuteSQLRecord", "<pool>, Record Writer: writer, " + properties, "success", "failure"}
}

// try gives the rows of statements as JSON, or their error.
func (r *sqlRig) try(statements string) (rows, problem string) {
	r.t.Helper()
	r.Send("sql", r.words.Replace(statements))
	file := r.Receive("rows", 1)[0]
	return file.Content, file.Attributes["executesql.error.message"]
}

func (r *sqlRig) query(statements string) string {
	r.t.Helper()
	rows, problem := r.try(statements)
	require.Empty(r.t, problem)
	return rows
}

func (r *sqlRig) pass(content string, attributes ...string) flowtest.File {
	r.t.Helper()
	r.Send("in", content, attributes...)
	return r.Receive("out", 1)[0]
}

// put gives PutDatabaseRecord's error.
func (r *sqlRig) put(content string, attributes ...string) string {
	r.t.Helper()
	return r.pass(content, attributes...).Attributes["putdatabaserecord.error"]
}

// numbered gives JSON lines with the ids from first, and before end.
func numbered(first, end int) string {
	var lines strings.Builder
	for id := first; id < end; id++ {
		fmt.Fprintf(&lines, "{\"id\":%d,\"name\":\"row %[1]d\"}\n", id)
	}
	return lines.String()
}
