package database

import (
	"context"
	"errors"
	"io"
	"runtime"
	"slices"
	"time"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/internal/jdbc"
	"github.com/weirflow/weir/runtime/internal/tab"
	"github.com/weirflow/weir/runtime/record"
)

var errNoStatement = invalid("there is no SQL statement")

func invalid(format string, values ...any) error {
	return host.Errorf(hostabi.Invalid, format, values...)
}

func errValueCount(wanted, given int) error {
	return invalid("the statement takes %d values, but has %d", wanted, given)
}

// session is a guest's use of one pool. It holds a connection until the engine's session ends.
type session struct {
	call     host.Call
	pool     *pool
	resolver host.Resolver
	held     *connection
	// timeout limits each exchange with the database, unless it is 0.
	timeout       time.Duration
	inTransaction bool
	// altered is true once a statement may have changed the connection's own state.
	altered bool
	cursor  *cursor
	tables  map[tableName]*table
	tab     tab.Tab
	charged int
}

func (p *pool) sessionOf(call host.Call) *session {
	return call.Local(p, func() io.Closer { return &session{call: call, pool: p, tab: tab.Tab{Payer: call}} }).(*session)
}

// Close leaves it to the database to roll an open transaction back.
func (s *session) Close() error {
	s.release(!s.inTransaction && !s.altered)
	s.tab.Close()
	return nil
}

func (s *session) release(clean bool) {
	if s.cursor != nil {
		clean = clean && s.cursor.ended
		s.cursor.abandon()
	}
	if s.held != nil {
		s.pool.giveBack(s.held, clean)
	}
	s.held, s.cursor, s.altered = nil, nil, false
}

// begin is exchange for a new statement, which ends the result of the last one.
func (s *session) begin(work func(client) error) error {
	if s.cursor != nil && !s.cursor.ended {
		s.release(false)
	}
	if s.cursor != nil {
		s.cursor.abandon()
		s.cursor = nil
	}
	if s.held == nil {
		if s.inTransaction {
			return host.Errorf(hostabi.Unavailable, "the transaction has lost its connection")
		}
		if simulation := s.call.Component().Access().Policy.Simulation; simulation != nil && s.pool.Dialect != jdbc.SQLite {
			return simulation.Refuse(s.pool.Host)
		}
		if err := s.call.Wait(func(ctx context.Context) (err error) {
			s.held, err = s.pool.borrow(ctx, s.call, s.resolver)
			return err
		}); err != nil {
			return err
		}
	}
	return s.exchange(work)
}

// exchange waits for work on the connection, and gives that up unless it is known to be in order.
func (s *session) exchange(work func(client) error) error {
	c, inOrder, late := s.held, false, false
	defer func() {
		if !inOrder {
			s.release(false)
		}
	}()
	s.tab.Reach(&s.charged, c.footprint())
	err := s.call.Wait(func(ctx context.Context) (err error) {
		if s.timeout > 0 {
			var cancel func()
			ctx, cancel = context.WithTimeout(ctx, s.timeout)
			defer cancel()
		}
		defer func() {
			late = ctx.Err() != nil
			caught := recover()
			if fault, isFault := caught.(runtime.Error); isFault {
				err = host.Errorf(hostabi.Unavailable, "the database's answer is malformed: %v", fault)
			} else if caught != nil {
				panic(caught)
			}
		}()
		defer c.watch(ctx, s.call)()
		return work(c)
	})
	s.tab.Reach(&s.charged, c.footprint())
	if late && err != nil {
		return host.Errorf(hostabi.Failed, "the statement took longer than Max Wait Time or the limit for one wait")
	}
	inOrder = !late && (err == nil || errors.Is(err, hostabi.Failed) || errors.Is(err, hostabi.Invalid) && (s.cursor == nil || s.cursor.ended))
	return err
}

// control runs BEGIN, COMMIT or ROLLBACK.
func (s *session) control(word string) error {
	if (word == "BEGIN") == s.inTransaction {
		return invalid("%s does not fit the state of the transaction", word)
	}
	statement := word
	if word == "BEGIN" && s.pool.Dialect == jdbc.SQLite {
		statement = "BEGIN IMMEDIATE" // waits for other writers, where a later write could not
	}
	err := s.begin(func(c client) error { return execute(c, statement) })
	if s.inTransaction = word == "BEGIN" && err == nil; err != nil {
		s.release(false)
	}
	return err
}

// execute runs a statement, and drops its rows.
func execute(c client, statement string) error {
	return visit(c, statement, nil, func([]record.Value) error { return nil })
}

// collect gives the rows of a small result.
func collect(c client, statement string, values ...record.Value) (all [][]record.Value, err error) {
	size := 0
	err = visit(c, statement, values, func(row []record.Value) error {
		row = slices.Clone(row)
		for i, v := range row {
			row[i], size = v.Clone(nil), size+valueBytes+v.Spelling()
		}
		if all = append(all, row); size > 4<<20 {
			return host.Errorf(hostabi.Limit, "the description of the table is larger than the limit of 4 MiB")
		}
		return nil
	})
	return all, err
}

func visit(c client, statement string, values []record.Value, each func([]record.Value) error) error {
	result, err := c.query(statement, values)
	if err != nil {
		return err
	}
	row := make([]record.Value, len(result.columns()))
	for err == nil {
		if err = result.next(row); err == nil {
			err = each(row)
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
