package database

import (
	"errors"
	"fmt"
	"io"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/internal/tab"
	"github.com/weirflow/weir/runtime/record"
)

// groupValues is how many values one INSERT of several rows takes. Every dialect allows more.
const groupValues = 1000

// loader sends records to a table in batches.
type loader struct {
	*mapping
	session *session
	most    int64
	plan    *plan
	arena   record.Arena
	values  []record.Value
	// read counts the records so far, and sent those that the database has.
	read, sent int64
}

func (s *session) load(in arguments, out answer) (answer, error) {
	property, file, most := in.Text(), in.Handle(), in.Int()
	s.call.BeforeEffect()
	m, err := s.readMapping(in)
	if err != nil {
		return nil, err
	}
	service, err := s.call.Component().Service(property)
	readers, isReader := service.(record.ReaderService)
	if _, isPool := service.(*pool); err != nil || !isReader || isPool {
		return nil, invalid("property %s does not name a record reader", record.Quote(property))
	}
	reader, err := readers.OpenReader(s.call, file, record.ReadOptions{})
	if err != nil {
		return nil, asInvalid(err)
	}
	defer reader.Close()
	charged := tab.Tab{Payer: s.call}
	defer charged.Close()
	charged.Add(2 * batchBytes)
	l := &loader{mapping: m, session: s, most: most, arena: record.Arena{Tab: &charged}}
	if err := l.run(reader); err != nil {
		return nil, err
	}
	return out.Int(l.sent).Text(m.lacking), nil
}

// asInvalid keeps a fault in the content from passing for one of the database.
func asInvalid(err error) error {
	if errors.Is(err, hostabi.Limit) {
		return err
	}
	return invalid("%v", err)
}

func (l *loader) run(reader record.Reader) error {
	for {
		r, err := reader.Next()
		if errors.Is(err, io.EOF) && errors.Unwrap(err) == nil {
			return l.flush()
		} else if err == nil && l.action == "DELETE" && len(l.keys) == 0 {
			err = complete(r, reader)
		}
		if err != nil {
			return asInvalid(err)
		}
		if !l.plan.fits(r, l.action == "DELETE") {
			if err := l.flush(); err != nil {
				return err
			}
			l.plan, err = l.planFor(r)
		}
		if l.read++; err == nil {
			err = l.add(r)
		}
		if err != nil {
			return fmt.Errorf("record %d: %w", l.read, err)
		}
		if l.read-l.sent == l.most || len(l.values) == 0 || l.arena.Size()+len(l.values)*valueBytes >= batchBytes {
			if err := l.flush(); err != nil {
				return err
			}
		}
	}
}

// complete gives a record nulls for the fields that only others have, or it would match more rows.
func complete(r *record.Record, reader record.Reader) error {
	schema, err := reader.Schema()
	if err != nil {
		return err
	}
	for _, field := range schema.Fields {
		if r.Index(field.Name) < 0 {
			r.Append(field.Name, record.Null())
		}
	}
	return nil
}

func (l *loader) add(r *record.Record) error {
	for _, s := range l.plan.bound {
		v, err := l.valueOf(r, s)
		if err != nil {
			return err
		}
		l.values = append(l.values, v.Clone(&l.arena))
	}
	return nil
}

func (l *loader) flush() error {
	if l.read == l.sent {
		return nil
	}
	err := l.session.begin(l.send)
	if err != nil && l.read-l.sent > 1 && !errors.Is(err, hostabi.Unavailable) {
		err = fmt.Errorf("records %d to %d: %w", l.sent+1, l.read, err)
	}
	l.session.call.Checkpoint()
	l.arena.Reset()
	l.values, l.sent = l.values[:0], l.read
	return err
}

func (l *loader) send(c client) error {
	width, group := len(l.plan.bound), 1
	if width == 0 {
		return execute(c, l.plan.statement(1))
	} else if l.plan.row != "" {
		group = max(1, groupValues/width)
	}
	for values := l.values; len(values) > 0; {
		group = min(group, len(values)/width)
		whole := len(values) - len(values)%(group*width)
		if err := c.repeat(l.plan.statement(group), values[:whole], group*width); err != nil {
			return err
		}
		values = values[whole:]
	}
	return nil
}

// render gives the statement for one JSON object, and its values as sql.query takes them.
func (s *session) render(in arguments, out answer) (answer, error) {
	text := in.Text()
	m, err := s.readMapping(in)
	if err != nil {
		return nil, err
	}
	charged := tab.Tab{Payer: s.call}
	defer charged.Close()
	object, err := record.ParseJSON(text, &record.Arena{Tab: &charged})
	if err != nil || object.Record() == nil {
		return nil, invalid("%s is not a JSON object", record.Quote(text))
	}
	p, err := m.planFor(object.Record())
	if err != nil {
		return nil, err
	}
	out = out.Text(p.statement(1)).Text(m.lacking)
	for _, s := range p.bound {
		v, err := m.valueOf(object.Record(), s)
		if err != nil {
			return nil, err
		}
		kind, text, format := jdbcNumber(s.kind), v.Text(), ""
		switch {
		case v.Kind().IsTemporal():
			text = string(appendTime(nil, v))
		case v.Kind() == record.KindBytes:
			text, format = fmt.Sprintf("%x", v.Bytes()), "hex"
		case v.Kind() == record.KindBool:
			kind = jdbcBoolean
		}
		out = out.Int(kind).Bool(!v.IsNull()).Text(text).Text(format)
	}
	return out, nil
}
