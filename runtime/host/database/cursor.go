package database

import (
	"errors"
	"io"
	"strconv"
	"strings"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/internal/tab"
	"github.com/weirflow/weir/runtime/record"
)

// A batch of rows or records ends at batchBytes. A value counts as its text and valueBytes.
const batchBytes, valueBytes = 1 << 20, 64

// cursor reads a result a batch at a time, and is a record.Reader.
type cursor struct {
	session *session
	result  rows
	flags   int64
	schema  *record.Schema
	// ended is true once the database has no more to send. Then err is io.EOF, or why it stopped.
	ended bool
	err   error

	tab     tab.Tab
	arena   record.Arena
	peak    int
	batch   []record.Value
	pending []record.Value
	row     []record.Value
	current record.Record
}

// OpenReader makes the pool a record.ReaderService, which reads the result of the session's last statement.
func (p *pool) OpenReader(call host.Call, _ hostabi.Handle, _ record.ReadOptions) (record.Reader, error) {
	c := p.sessionOf(call).cursor
	if c == nil {
		return nil, invalid("there is no result to read")
	}
	return c, nil
}

func newCursor(s *session, result rows, flags int64) *cursor {
	c := &cursor{session: s, result: result, flags: flags, tab: tab.Tab{Payer: s.call}, row: make([]record.Value, len(result.columns()))}
	c.arena.Tab = &c.tab
	c.schema = &record.Schema{Type: record.TypeRecord, Name: "NiFi_ExecuteSQL_Record", Namespace: "any.data"}
	taken := map[string]int{}
	for _, column := range result.columns() {
		if flags&hostabi.SQLPlainNames != 0 {
			column.Name = plainName(column.Name)
		}
		for name := column.Name; taken[column.Name] > 0; {
			taken[name]++
			column.Name = name + "_" + strconv.Itoa(taken[name])
		}
		if taken[column.Name]++; c.isText(column.Schema.Type) {
			column.Schema = &record.Schema{Type: record.TypeString}
		}
		column.Schema = record.Optional(column.Schema)
		c.schema.Fields = append(c.schema.Fields, column)
	}
	return c
}

// isText tells whether values of a type are given in the database's spelling.
func (c *cursor) isText(t record.Type) bool {
	return t == record.TypeDecimal && c.flags&hostabi.SQLDecimals == 0 || isTemporal(t) && c.flags&hostabi.SQLTimes == 0
}

// plainName gives a name that Avro allows.
func plainName(name string) string {
	name = strings.Map(func(r rune) rune {
		if r >= 0x80 || r == '$' || !isWordByte(byte(r)) { //nolint:gosec // it is ASCII
			return '_'
		}
		return r
	}, name)
	if name == "" || name[0] >= '0' && name[0] <= '9' {
		return "_" + name
	}
	return name
}

// fill reads a batch. It runs within an exchange.
func (c *cursor) fill() error {
	c.arena.Reset()
	c.batch = c.batch[:0]
	for size := 0; size < batchBytes; size += valueBytes {
		if err := c.result.next(c.row); err != nil {
			if c.ended, c.err = true, err; errors.Is(err, io.EOF) {
				break
			}
			return err
		}
		for _, v := range c.row {
			c.batch, size = append(c.batch, v.Clone(&c.arena)), size+valueBytes+v.Spelling()
		}
	}
	c.pending = c.batch
	c.tab.Reach(&c.peak, cap(c.batch)*valueBytes)
	if receiver, ok := c.session.call.(host.Receiver); ok {
		receiver.Received(int64(c.arena.Size() + 8*len(c.batch)))
	}
	return nil
}

// drain drops the rest of the result.
func (c *cursor) drain() (err error) {
	for err == nil && !c.ended {
		err = c.session.exchange(func(client) error { return c.fill() })
		c.session.call.Checkpoint()
	}
	return err
}

func (c *cursor) abandon() {
	c.ended, c.pending, c.err = true, nil, host.Errorf(hostabi.Unavailable, "the result is no longer open")
	c.arena = record.Arena{}
	c.tab.Close()
}

func (c *cursor) Next() (*record.Record, error) {
	for len(c.pending) == 0 {
		if c.ended {
			return nil, c.err
		} else if err := c.session.exchange(func(client) error { return c.fill() }); err != nil {
			c.err = err
			return nil, err
		}
	}
	c.current.Reset()
	for i, column := range c.result.columns() {
		v := c.pending[i]
		switch kind := column.Schema.Type; {
		case v.IsNull():
		case c.isText(kind):
			v = record.String(v.Text())
		case isTemporal(kind):
			if parsed, ok := parseTime(v.Text(), kind); ok {
				v = parsed
			}
		}
		c.current.Append(c.schema.Fields[i].Name, v)
	}
	c.pending = c.pending[len(c.row):]
	return &c.current, nil
}

func (c *cursor) Schema() (*record.Schema, error) { return c.schema, nil }

func (c *cursor) Line() int { return 0 }

// Close does nothing, since the result belongs to the session.
func (c *cursor) Close() {}
