package query

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/ncruces/go-sqlite3"

	"github.com/weirflow/weir/runtime/expr"
	"github.com/weirflow/weir/runtime/host/query/internal/dialect"
	"github.com/weirflow/weir/runtime/record"
)

// column is one of the table's.
type column struct {
	dialect.Column
	finder
}

// finder looks for a field in one record after another.
type finder struct {
	name string
	// seen is set once a record of this job had the field.
	seen bool
}

// in prefers the exact name, and otherwise ignores letter case, as NiFi's SQL does.
func (f *finder) in(r *record.Record) record.Value {
	v, found := r.Get(f.name)
	for i := 0; !found && i < r.Len(); i++ {
		if found = strings.EqualFold(r.Name(i), f.name); found {
			v = r.At(i)
		}
	}
	f.seen = f.seen || found
	return v
}

func unknownColumn(name string, known iter.Seq[string]) error {
	return fmt.Errorf("the records have no column %.100q%s", name, expr.Suggestion(name, known))
}

// declare replaces the table.
func (e *engine) declare(fields []string) error {
	// The engine wants a table to show at least one column.
	if len(fields) == 0 {
		fields = []string{dialect.Prefix + "nothing"}
	}
	e.columns = nil
	var declared []string
	for _, field := range fields {
		e.columns = append(e.columns, column{dialect.Column{Field: field}, finder{name: field}})
		declared = append(declared, dialect.QuoteName(field))
	}
	for _, hidden := range e.query.Columns {
		e.columns = append(e.columns, column{hidden, finder{name: hidden.Field}})
		declared = append(declared, hidden.Name+" BLOB HIDDEN") // any other type has text converted to numbers
	}
	//nolint:staticcheck // the method that replaces it needs Go 1.27
	return sqlite3.CreateModule(e.connection, dialect.Table, nil, func(c *sqlite3.Conn, _, _, _ string, _ ...string) (table, error) {
		if err := c.DeclareVTab("CREATE TABLE x(" + strings.Join(declared, ", ") + ")"); err != nil {
			return table{}, e.fail(fmt.Errorf("the records' fields cannot be the columns of a table: %w", e.explain(err)))
		}
		return table{e}, nil
	})
}

// table shows the job's records to the engine.
type table struct{ engine *engine }

func (t table) Open() (sqlite3.VTabCursor, error) {
	c := &cursor{engine: t.engine}
	t.engine.cursors = append(t.engine.cursors, c)
	return c, nil
}

// cursor is one scan, with a reader of its own.
type cursor struct {
	engine  *engine
	reader  record.Reader
	current *record.Record
	count   int64
	sieve   sieve
}

// mostScans is how many may be under way at once, since each may buffer a record of record.MaxBytes.
const mostScans = 2 * dialect.MaxScans

func (e *engine) scans() (count int) {
	for _, c := range e.cursors {
		if c.reader != nil {
			count++
		}
	}
	return count
}

func (c *cursor) Filter(scan int, _ string, given ...sqlite3.Value) (err error) {
	c.closeReader()
	c.sieve = c.engine.newSieve(scan, given)
	j := c.engine.job
	if c.engine.scans() == mostScans {
		return c.engine.fail(errComplex)
	}
	if c.reader, err = j.readers.OpenReader(j.call, j.input, record.ReadOptions{}); err != nil {
		return c.engine.fail(err)
	}
	c.engine.spend(checkpointWork / 8)
	return c.Next()
}

func (c *cursor) Next() (err error) {
	for {
		if c.current, err = c.reader.Next(); err != nil {
			if c.closeReader(); errors.Is(err, io.EOF) && errors.Unwrap(err) == nil {
				return nil
			}
			return c.engine.fail(err)
		}
		if c.count++; c.count == 1 && !c.engine.query.NeedsFields {
			c.engine.meetNames(c.current)
		}
		c.engine.job.read = max(c.engine.job.read, c.count)
		if c.engine.spend(stepWork); c.sieve.passes(c.current) {
			return nil
		}
	}
}

func (c *cursor) EOF() bool             { return c.current == nil }
func (c *cursor) RowID() (int64, error) { return c.count, nil }

func (c *cursor) Column(result sqlite3.Context, index int) error {
	switch column := &c.engine.columns[index]; {
	case column.Whole:
		c.engine.giveEncoded(result, record.Nested(c.current))
	case column.Verbatim:
		c.engine.giveEncoded(result, column.in(c.current))
	case c.engine.query.Divides:
		v, err := c.engine.job.typed(column, column.in(c.current))
		if err != nil {
			return c.engine.fail(err)
		}
		c.engine.give(result, v)
	default:
		c.engine.give(result, column.in(c.current))
	}
	return nil
}

func (c *cursor) closeReader() {
	if c.reader != nil {
		c.reader.Close()
	}
	c.reader, c.current, c.count = nil, nil, 0
}

func (c *cursor) Close() error {
	c.closeReader()
	c.engine.cursors = slices.DeleteFunc(c.engine.cursors, func(other *cursor) bool { return other == c })
	return nil
}
