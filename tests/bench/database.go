//go:build linux

package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/tidwall/gjson"

	"github.com/weirflow/weir/tests/internal/databases"
)

// database inserts the events into PostgreSQL, beside the library on its own.
var database = workload{
	name: "database",
	contenders: []contender{
		{run: timeInserts("Weir", insertWithWeir)},
		{run: timeInserts("pgx, batches of INSERT", insertBare)},
		{run: timeInserts("pgx, COPY", copyBare)},
	},
	goals: []goal{{figure: "Weir", over: "pgx, batches of INSERT", atLeast: 0.5}, {figure: "Weir", over: "pgx, COPY"}},
}

var eventFields = []string{"id", "time", "device", "site", "level", "value", "note"}

func timeInserts(name string, insert func(*trial, *databases.Server, *pgconn.PgConn) error) func(*trial) error {
	return func(t *trial) error {
		events, err := t.data.eventFile()
		if err == nil {
			err = offer(events.path, t.path("in/events"))
		}
		if err != nil {
			return err
		}
		server, err := databases.PostgreSQL("", "")
		if err != nil {
			return err
		}
		defer server.Close()
		connection, err := pgconn.Connect(t.ctx, server.PostgresURL())
		if err != nil {
			return err
		}
		defer connection.Close(t.ctx)
		const table = "CREATE TABLE events (id bigint PRIMARY KEY, time timestamptz, device text, site text, level text, value numeric, note text)"
		if err := connection.Exec(t.ctx, table).Close(); err != nil {
			return err
		}
		began := time.Now()
		if err := insert(t, server, connection); err != nil {
			return err
		}
		t.record(name, perSecond(events.plain.count, began), "/s")
		return checkRows(t, connection, events.plain)
	}
}

// checkRows has the database spell each row as its event was.
func checkRows(t *trial, connection *pgconn.PgConn, want tally) error {
	const query = `SELECT format('{"id":%s,"time":"%s","device":"%s","site":"%s","level":"%s","value":%s,"note":"%s"}',
		id, to_char(time AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS"Z"'), device, site, level, value, note) FROM events`
	var got tally
	rows := connection.ExecParams(t.ctx, query, nil, nil, nil, nil)
	for rows.NextRow() {
		got.add(rows.Values()[0])
	}
	if _, err := rows.Close(); err != nil {
		return err
	}
	return want.check(got)
}

func insertWithWeir(t *trial, server *databases.Server, _ *pgconn.PgConn) error {
	command := t.runFlow("database")
	command.Args = append(command.Args, "--param", "url="+server.URL, "--param", "user="+databases.User, "--param", "password="+databases.Password)
	return t.complete(command)
}

func eachEvent(t *trial, visit func(values [][]byte) error) error {
	lines, err := os.ReadFile(t.path("in/events"))
	if err != nil {
		return err
	}
	values := make([][]byte, 0, len(eventFields))
	for line := range bytes.Lines(lines) {
		values = values[:0]
		for _, value := range gjson.ParseBytes(line).ForEach {
			values = append(values, []byte(strings.Trim(value.Raw, `"`)))
		}
		if err := visit(values); err != nil {
			return err
		}
	}
	return nil
}

func insertBare(t *trial, _ *databases.Server, connection *pgconn.PgConn) error {
	placeholders := make([]string, len(eventFields))
	for i := range placeholders {
		placeholders[i] = "$" + strconv.Itoa(i+1)
	}
	if _, err := connection.Prepare(t.ctx, "insert", fmt.Sprintf("INSERT INTO events VALUES (%s)", strings.Join(placeholders, ", ")), nil); err != nil {
		return err
	}
	batch, count := &pgconn.Batch{}, 0
	batch.ExecParams("BEGIN", nil, nil, nil, nil)
	if err := eachEvent(t, func(values [][]byte) error {
		batch.ExecPrepared("insert", values, nil, nil)
		if count++; count%2000 != 0 {
			return nil
		}
		full := batch
		batch = &pgconn.Batch{}
		return connection.ExecBatch(t.ctx, full).Close()
	}); err != nil {
		return err
	}
	batch.ExecParams("COMMIT", nil, nil, nil, nil)
	return connection.ExecBatch(t.ctx, batch).Close()
}

func copyBare(t *trial, _ *databases.Server, connection *pgconn.PgConn) error {
	from, to := io.Pipe()
	defer from.Close()
	go func() {
		rows := bufio.NewWriterSize(to, 64<<10)
		err := eachEvent(t, func(values [][]byte) error {
			_, err := rows.Write(append(bytes.Join(values, []byte("\t")), '\n'))
			return err
		})
		to.CloseWithError(errors.Join(err, rows.Flush()))
	}()
	_, err := connection.CopyFrom(t.ctx, from, "COPY events FROM STDIN")
	return err
}
