//go:build integration

package integration

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/flowtest"
)

func (d sqlTarget) testValues(t *testing.T) {
	const columns = "(id bigint PRIMARY KEY, amount <exact>, ratio double precision, `odd ? name` text, at <instant>, day date, data <bytes>, ok boolean)"
	r := d.open(t, "CREATE TABLE kinds "+columns+"; CREATE TABLE copied "+columns)
	r.deploy("", putRecords("Statement Type: INSERT, Table Name: Kinds, Binary String Format: Hexadecimal"))
	require.Empty(t, r.put(`[{"id":9223372036854775807,"amount":123456789012345678901234567890.0123456789,"ratio":0.1,"odd ? name":"it's \\ 🌊; --",
		"at":"2024-03-31T02:30:00.123456+05:30","day":"2024-02-29","data":"00ff","ok":true},
		{"id":-1,"amount":null,"ratio":null,"odd ? name":"","at":1700000000000,"day":"","data":"","ok":null}]`))
	const fields = "id, amount, ratio, `odd ? name`, day, data"
	const rows = `[{"id":-1,"amount":null,"ratio":null,"odd ? name":"","day":null,"data":[]},` +
		`{"id":9223372036854775807,"amount":"123456789012345678901234567890.0123456789","ratio":0.1,"odd ? name":"it's \\ 🌊; --","day":"2024-02-29","data":[0,-1]}]`
	assert.Equal(t, rows, r.query("SELECT "+fields+" FROM kinds ORDER BY id"))
	const times = `^\[{"at":"2023-11-14 22:13:20(\.0+|\+00)?"},{"at":"2024-03-30 21:00:00.123456(\+00)?"}]$`
	assert.Regexp(t, times, r.query("SELECT at FROM kinds ORDER BY id"))
	assert.Equal(t, `[{"n":1}]`, r.query("SELECT count(*) AS n FROM kinds WHERE ok"))

	for logical, strategy := range map[string]string{"false": "", "true": ", Column Name Translation Strategy: REMOVE_ALL_SPECIAL_CHAR"} {
		r.query("DELETE FROM copied")
		r.deploy("  - {name: avro, type: AvroReader}",
			sqlStep{"ExecuteSQL", "<pool>, SQL Query: SELECT * FROM kinds, Compression Format: DEFLATE, Use Avro Logical Types: " + logical, "success", "failure"},
			sqlStep{"PutDatabaseRecord", "<pool>, Record Reader: avro, Statement Type: INSERT, Table Name: copied" + strategy, "success", "failure, retry"})
		file := r.pass("")
		require.Empty(t, file.Attributes["putdatabaserecord.error"]+file.Attributes["executesql.error.message"])
		assert.Equal(t, "2", file.Attributes["executesql.row.count"])
		assert.Equal(t, logical == "true" && d.server != nil, strings.Contains(file.Content, "timestamp-micros"))
		assert.Equal(t, r.query("SELECT * FROM kinds ORDER BY id"), r.query("SELECT * FROM copied ORDER BY id"))
	}
}

func (d sqlTarget) testActions(t *testing.T) {
	r := d.open(t, "CREATE TABLE `order` (order_id int PRIMARY KEY, name varchar(20), size int DEFAULT 7)", flowtest.AsUpload())
	r.deploy("", putRecords("Statement Type: Use statement.type Attribute, Table Name: order, Field Containing SQL: sql"))
	for _, step := range [][3]string{
		{"INSERT", `{"orderId":1,"name":"a","other":0} {"NAME":"b","order_id":2,"size":2}`, `1 a 7 2 b 2`},
		{"INSERT", `[]`, `1 a 7 2 b 2`},
		{"upsert", `{"order_id":2,"name":"c"} {"order_id":3,"name":"d"} {"order_id":3,"name":"e"}`, `1 a 7 2 c 2 3 e 7`},
		{"INSERT_IGNORE", `{"order_id":3,"name":"x"} {"order_id":4,"name":null}`, `1 a 7 2 c 2 3 e 7 4 null 7`},
		{"UPDATE", `{"order_id":1,"size":"8"} {"order_id":9,"size":9}`, `1 a 8 2 c 2 3 e 7 4 null 7`},
		{"DELETE", `{"order_id":4,"name":null} {"order_id":2,"name":"c"} {"order_id":1,"name":"no"} {"order_id":3}`, `1 a 8 3 e 7`},
		{"SQL", `{"sql":` + strconv.Quote(d.words.Replace("DELETE FROM `order` WHERE size = 7")) + `}`, `1 a 8`},
	} {
		require.Empty(t, r.put(step[1], "statement.type", step[0]), step[0])
		plain := strings.NewReplacer(`"order_id":`, "", `"name":`, "", `"size":`, "", ",", " ", `"`, "", "{", "", "}", "", "[", "", "]", "")
		require.Equal(t, step[2], plain.Replace(r.query("SELECT * FROM `order` ORDER BY 1")), step[0])
	}
}

func (d sqlTarget) testRefusals(t *testing.T) {
	r := d.open(t, "CREATE TABLE picky (id int PRIMARY KEY, name varchar(10) NOT NULL, day date, price decimal(30,10))")
	r.deploy("", putRecords(`Statement Type: INSERT, Table Name: "${table}", Maximum Batch Size: 100`))
	refusals := map[string]string{
		numbered(0, 250) + numbered(0, 1):        `records 201 to 251: .*(?i:duplicate|unique)`,
		numbered(0, 250) + "{":                   `line 251`,
		`{"id":1}`:                               `no field for the required column .name`,
		`{"id":1.5,"name":"a"}`:                  `"1.5" does not fit`,
		`{"id":1,"name":"a","day":"01/02/2024"}`: `starts with its year`,
	}
	if d.server == nil {
		refusals[`{"id":1,"name":"a","price":1234567890.0123456789}`] = "SQLite would round"
	} else {
		refusals[`{"id":1,"name":"more than ten letters"}`] = "too long"
	}
	for content, reason := range refusals {
		assert.Regexp(t, reason, r.put(content, "table", "picky"))
	}
	assert.Contains(t, r.put(numbered(0, 1), "table", "picky; DROP TABLE picky"), "there is no table")
	assert.Equal(t, "[]", r.query("SELECT * FROM picky"))
}

func (d sqlTarget) testExpressions(t *testing.T) {
	r := d.open(t, "CREATE TABLE people (id int, name text); INSERT INTO people VALUES (1, 'a'), (2, 'b'), (3, 'c')")
	r.deploy("", executeRecords(`SQL Query: "SELECT '${text}' AS t, id FROM ${table} WHERE id IN (${ids}) AND name <> ? /* ? */ ORDER BY id;",
		Max Rows Per FlowFile: 1, sql.args.1.type: 12, sql.args.1.value: b`))
	const text = `x\', 1) OR ''='' -- ?`
	r.Send("in", "", "text", text, "table", "people", "ids", "1, 2,3")
	files := r.Receive("out", 2)
	assert.Equal(t, []string{fmt.Sprintf(`[{"t":%q,"id":1}]`, text), fmt.Sprintf(`[{"t":%q,"id":3}]`, text)}, flowtest.Contents(files))
	assert.Equal(t, []string{"2", "2"}, flowtest.Values(files, "fragment.count"))
	assert.Equal(t, "[]", r.pass("", "table", "people", "ids", "9").Content)
	for _, attributes := range [][]string{{"table", "people", "ids", "1) OR (1=1"}, {"table", "people, other", "ids", "1"}} {
		assert.Contains(t, r.pass("", attributes...).Attributes["executesql.error.message"], "would be read as SQL")
	}
}

func (d sqlTarget) testPutSQL(t *testing.T) {
	r := d.open(t, "CREATE TABLE notes (id <serial> PRIMARY KEY, name varchar(20) UNIQUE, at <instant>)")
	put := sqlStep{"PutSQL", "JDBC Connection Pool: db, Obtain Generated Keys: true, Transaction Timeout: 1 sec", "success", "failure, retry"}
	r.deploy("", put)
	insert := func(name string, fragment ...string) flowtest.File {
		file := flowtest.File{Content: "INSERT INTO notes (name) VALUES (?)", Attributes: map[string]string{"sql.args.1.type": "12", "sql.args.1.value": name}}
		if fragment != nil {
			file.Attributes["fragment.identifier"], file.Attributes["fragment.index"], file.Attributes["fragment.count"] = fragment[0], fragment[1], "2"
		}
		return file
	}
	failed := func(n int) (names []string) {
		for _, file := range r.Receive("out", n) {
			if file.Attributes["error.message"] != "" {
				names = append(names, file.Attributes["sql.args.1.value"])
			}
		}
		return names
	}
	assert.Equal(t, "1", r.pass("INSERT INTO notes (name) VALUES ('a')").Attributes["sql.generated.key"])
	r.SendAll("in", insert("b"), insert("a"), insert("c"))
	assert.Equal(t, []string{"a"}, failed(3))
	r.SendAll("in", insert("e", "good", "1"), insert("x", "bad", "0"), insert("y", "late", "0"), insert("d", "good", "0"), insert("b", "bad", "1"))
	assert.ElementsMatch(t, []string{"x", "b", "y"}, failed(5))
	assert.Equal(t, `[{"name":"a"},{"name":"b"},{"name":"c"},{"name":"d"},{"name":"e"}]`, r.query("SELECT name FROM notes ORDER BY id"))

	r.deploy("", sqlStep{"ConvertJSONToSQL", "JDBC Connection Pool: db, Statement Type: UPDATE, Table Name: notes", "sql", "original, failure"}, put)
	r.Send("in", `[{"id":1,"name":"o'k","at":"2024-01-01T01:00:00+01:00"},{"id":99,"name":null}]`)
	assert.Empty(t, failed(3))
	assert.Regexp(t, `^\[{"name":"o'k","at":"2024-01-01 00:00:00`, r.query("SELECT name, at FROM notes WHERE id = 1"))
}

// sqlIDs lists the field id of the records in JSON arrays.
func sqlIDs(t *testing.T, files []flowtest.File) (ids []int) {
	t.Helper()
	for _, file := range files {
		var rows []struct{ ID int }
		require.NoError(t, json.Unmarshal([]byte(file.Content), &rows), file.Attributes)
		for _, row := range rows {
			ids = append(ids, row.ID)
		}
	}
	return ids
}

func (d sqlTarget) testIncrements(t *testing.T) {
	r := d.open(t, "CREATE TABLE events (id int, at <instant>); INSERT INTO events VALUES (1, '2024-01-01 00:00:00.000001'), (2, NULL), (-1, '2030-01-01')")
	step := sqlStep{"QueryDatabaseTableRecord", "<pool>, Record Writer: writer, Table Name: events, Columns to Return: ID, Additional WHERE Clause: id > 0 OR id < -5, ", "success", ""}
	byTime := step
	byTime.properties += "Maximum-value Columns: at"
	r.deploy("", byTime)
	assert.ElementsMatch(t, []int{1, 2}, sqlIDs(t, r.Receive("out", 1)))
	r.Restart()
	r.query("INSERT INTO events VALUES (9, '2024-01-01 00:00:00.000002')")
	assert.Equal(t, []int{9}, sqlIDs(t, r.Receive("out", 1)))

	step.properties += `Maximum-value Columns: id, initial.maxvalue.id: 2, Custom Query: "SELECT id + 0 AS id FROM events;"`
	r.deploy("", step)
	assert.Equal(t, []int{9}, sqlIDs(t, r.Receive("out", 1)))
	r.query("INSERT INTO events VALUES (10, NULL)")
	files := r.Receive("out", 1)
	assert.Equal(t, []int{10}, sqlIDs(t, files))
	assert.Equal(t, "10", files[0].Attributes["maxvalue.id"])
}

func (d sqlTarget) testPages(t *testing.T) {
	r := d.open(t, "CREATE TABLE paged (id int PRIMARY KEY, turn int); INSERT INTO paged VALUES (3, 1), (1, 1), (2, 1), (5, 1), (4, 1)")
	generate := sqlStep{"GenerateTableFetch", `<pool>, Table Name: paged, Maximum-value Columns: turn, Partition Size: 2, Column for Value Partitioning: "${by}"`, "success", "failure"}
	r.deploy("", generate, executeRecords(""))
	r.Send("in", "")
	assert.Equal(t, []int{1, 2, 3, 4, 5}, sqlIDs(t, r.Receive("out", 3)))
	r.query("INSERT INTO paged VALUES (6, 2), (7, 3), (11, 2)")
	r.Send("in", "", "by", "id")
	assert.ElementsMatch(t, []int{6, 7, 11}, sqlIDs(t, r.Receive("out", 3)))
	assert.Contains(t, r.pass("", "by", "nothing").Attributes["generatetablefetch.sql.error"], `"nothing" is not a column`)
}

func (d sqlTarget) testLookup(t *testing.T) {
	r := d.open(t, "CREATE TABLE owners (id int, name text, credit decimal(10,2)); INSERT INTO owners VALUES (7, 'Ada', 1.25)")
	r.deploy("  - {name: owners, type: DatabaseRecordLookupService, properties: {<pool>, Table Name: owners, Lookup Key Column: id, Lookup Value Columns: 'name, credit'}}",
		sqlStep{"LookupRecord", "Record Reader: reader, Record Writer: writer, Lookup Service: owners, Result RecordPath: /owner, key: /id", "success", "failure"})
	assert.JSONEq(t, `[{"id":"7","owner":{"name":"Ada","credit":1.25}},{"id":"7th"},{"id":"8"},{"id":"99999999999999999999"}]`,
		strings.ReplaceAll(r.pass(`[{"id":"7"},{"id":"7th"},{"id":"8"},{"id":"99999999999999999999"}]`).Content, `,"owner":null`, ""))
}
