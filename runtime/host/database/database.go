// Package database offers PostgreSQL, MySQL, MariaDB and SQLite to any guest
// with a property that names a DBCPConnectionPool. The pool's grants count.
// docs/databases.md lists the operations.
package database

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/internal/jdbc"
	"github.com/weirflow/weir/runtime/record"
)

type (
	arguments = *hostabi.FieldReader
	answer    = hostabi.Fields
)

// The limits of the SQL that one operation takes.
const mostSQLBytes, mostValues = 16 << 20, 32766

var errTooMuchSQL = host.Errorf(hostabi.Limit, "the SQL is past the limit of %d MiB or of %d values", mostSQLBytes>>20, mostValues)

// Operations returns the sql.* operations. Every host name goes to the resolver; nil is the system's.
func Operations(resolver host.Resolver) host.Operations {
	onPool := func(operation func(*session, arguments, answer) (answer, error)) host.Operation {
		return func(call host.Call, in arguments, out answer) (answer, error) {
			property := in.Text()
			service, err := call.Component().Service(property)
			p, isPool := service.(*pool)
			if err != nil || !isPool {
				return nil, invalid("property %s does not name a connection pool", record.Quote(property))
			}
			s := p.sessionOf(call)
			s.resolver = resolver
			return operation(s, in, out)
		}
	}
	control := func(word string) host.Operation {
		return onPool(func(s *session, _ arguments, out answer) (answer, error) {
			s.call.BeforeEffect()
			return out, s.control(word)
		})
	}
	return host.Operations{
		"sql.text":     onPool((*session).evaluate),
		"sql.split":    onPool((*session).split),
		"sql.quote":    onPool((*session).quote),
		"sql.timeout":  onPool((*session).setTimeout),
		"sql.query":    onPool((*session).query),
		"sql.table":    onPool((*session).table),
		"sql.load":     onPool((*session).load),
		"sql.render":   onPool((*session).render),
		"sql.begin":    control("BEGIN"),
		"sql.commit":   control("COMMIT"),
		"sql.rollback": control("ROLLBACK"),
	}
}

// evaluate gives the SQL of a property. An expression that is the whole of it is taken as it is.
func (s *session) evaluate(in arguments, out answer) (answer, error) {
	template, file := s.call.Component().Template(in.Text()), in.Handle()
	if template == nil {
		return out.Text(""), in.Err()
	}
	var pieces []piece
	size := 0
	for _, part := range template.Pieces() {
		p := piece{part.Prefix(), !part.IsConstant()}
		if p.inserted {
			text, err := s.call.Evaluate(part, file)
			if err != nil {
				return nil, asInvalid(err)
			}
			p.text = strings.Clone(text)
		}
		if pieces, size = append(pieces, p), size+len(p.text); size > mostSQLBytes {
			return nil, errTooMuchSQL
		}
	}
	var substantial []piece
	for _, p := range pieces {
		if p.inserted || strings.TrimSpace(p.text) != "" {
			substantial = append(substantial, p)
		}
	}
	if len(substantial) == 1 {
		return out.Text(substantial[0].text), nil
	}
	text, err := join(pieces, s.pool.Dialect)
	return out.Text(text), err
}

func (s *session) split(in arguments, out answer) (answer, error) {
	text := record.View(in.Bytes())
	if len(text) > mostSQLBytes {
		return nil, errTooMuchSQL
	}
	const weightPerByte = 24 // if every statement is one letter
	s.call.Use(strings.Count(text, ";") * weightPerByte)
	defer s.call.Use(-strings.Count(text, ";") * weightPerByte)
	for _, each := range split(text, s.pool.Dialect) {
		out = out.Text(each.text).Int(int64(each.placeholders))
	}
	return out, in.Err()
}

func (s *session) quote(in arguments, out answer) (answer, error) {
	return out.Text(quoteName(in.Text(), s.pool.Dialect)), in.Err()
}

func (s *session) setTimeout(in arguments, out answer) (answer, error) {
	s.timeout = time.Duration(in.Int())
	return out, in.Err()
}

func (s *session) table(in arguments, out answer) (answer, error) {
	t, err := s.describe(tableName{in.Text(), in.Text(), in.Text()})
	if err != nil {
		return nil, err
	}
	out = out.Text(t.name)
	for _, c := range t.columns {
		out = out.Text(c.name).Int(jdbcNumber(c.kind)).Bool(c.isKey)
	}
	return out, nil
}

func readValues(in arguments) (values []record.Value, err error) {
	for in.More() {
		jdbcType, isSet, text, format := in.Int(), in.Bool(), in.Text(), in.Text()
		v := record.Null()
		if len(values) == mostValues {
			return nil, errTooMuchSQL
		} else if isSet {
			if v, err = argument(jdbcType, text, format); err != nil {
				return nil, fmt.Errorf("value %d: %w", len(values)+1, asInvalid(err))
			}
		}
		values = append(values, v)
	}
	return values, in.Err()
}

func (s *session) query(in arguments, out answer) (answer, error) {
	flags, statement := in.Int(), in.Text()
	values, err := readValues(in)
	switch {
	case err != nil:
		return nil, err
	case len(statement) > mostSQLBytes:
		return nil, errTooMuchSQL
	case strings.ContainsRune(statement, 0):
		return nil, invalid("the SQL has a NUL character")
	}
	verb := token{text: firstWord(statement, s.pool.Dialect)}
	if verb.text == "" {
		return nil, errNoStatement
	} else if flags&hostabi.SQLOnlyReads == 0 || !verb.is("SELECT") {
		s.call.BeforeEffect()
	}
	wantsKey := flags&hostabi.SQLGeneratedKey != 0 && verb.is("INSERT")
	if wantsKey && s.pool.Dialect == jdbc.PostgreSQL && !hasWord(statement, "RETURNING", jdbc.PostgreSQL) {
		statement += "\nRETURNING *"
	}
	key := ""
	err = s.begin(func(c client) error {
		s.altered = s.altered || verb.is("SET", "USE", "BEGIN", "START", "LOCK", "XA", "RESET", "DISCARD")
		result, err := c.query(statement, values)
		if err != nil {
			return err
		}
		s.cursor = newCursor(s, result, flags)
		if err = s.cursor.fill(); err != nil || !wantsKey {
			return err
		} else if len(s.cursor.batch) > 0 {
			key = strings.Clone(s.cursor.batch[0].Text())
		} else if number := result.generatedKey(); number != 0 {
			key = strconv.FormatInt(number, 10)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if out = out.Text(key); s.cursor == nil {
		return nil, host.Errorf(hostabi.Failed, "the statement ended just as its time ran out")
	} else if flags&hostabi.SQLNoRows != 0 {
		return out, s.cursor.drain()
	}
	for _, column := range s.cursor.result.columns() {
		out = out.Text(column.Name).Int(jdbcNumber(column.Schema.Type)).Bool(false)
	}
	return out, nil
}

func hasWord(statement, word string, dialect jdbc.Dialect) bool {
	for t := range tokens(statement, dialect) {
		if t.is(word) {
			return true
		}
	}
	return false
}
