package database

import (
	"slices"
	"strings"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/internal/jdbc"
	"github.com/weirflow/weir/runtime/record"
)

// mapping says how records become statements for one table.
type mapping struct {
	*table
	dialect jdbc.Dialect
	// action is INSERT, INSERT_IGNORE, UPSERT, UPDATE or DELETE.
	action, binaryFormat string
	// ignored has the characters that names may differ by, besides letter case.
	ignored                           string
	translates, allFields, allColumns bool
	keys                              []*column
	// exact and loose find a column by its name and by its translated name. Nil in loose is ambiguous.
	exact, loose map[string]*column
	// lacking is a required column that a record had no field for.
	lacking string
}

func (s *session) readMapping(in *hostabi.FieldReader) (m *mapping, err error) {
	name := tableName{in.Text(), in.Text(), in.Text()}
	m = &mapping{dialect: s.pool.Dialect, action: in.Text(), exact: map[string]*column{}, loose: map[string]*column{}}
	keys := in.Text()
	m.translates, m.ignored, m.allFields, m.allColumns, m.binaryFormat = in.Bool(), in.Text(), in.Bool(), in.Bool(), in.Text()
	if err := in.Err(); err != nil {
		return nil, err
	} else if !slices.Contains([]string{"INSERT", "INSERT_IGNORE", "UPSERT", "UPDATE", "DELETE"}, m.action) {
		return nil, invalid("the statement type %s is not INSERT, INSERT_IGNORE, UPSERT, UPDATE or DELETE", record.Quote(m.action))
	} else if m.table, err = s.describe(name); err != nil {
		return nil, err
	}
	for i := range m.columns {
		c := &m.columns[i]
		if _, taken := m.loose[m.translate(c.name)]; taken {
			m.loose[m.translate(c.name)] = nil
		} else {
			m.loose[m.translate(c.name)] = c
		}
		if m.exact[c.name] = c; c.isKey && strings.TrimSpace(keys) == "" && (m.action == "UPDATE" || m.action == "UPSERT") {
			m.keys = append(m.keys, c)
		}
	}
	m.addPlainNames()
	for key := range strings.SplitSeq(keys, ",") {
		if key = strings.TrimSpace(key); key != "" && m.action != "INSERT" {
			c := m.find(key)
			if c == nil {
				return nil, invalid("the key %s is not a column of %s", record.Quote(key), m.name)
			}
			m.keys = append(m.keys, c)
		}
	}
	if len(m.keys) == 0 && (m.action == "UPDATE" || m.action == "UPSERT" && m.dialect != jdbc.MySQL) {
		return nil, invalid("%s has no primary key, so %s needs Update Keys", m.name, m.action)
	}
	return m, nil
}

// addPlainNames lets a column also go by the name that an Avro result gave it, or its values would be left out.
func (m *mapping) addPlainNames() {
	plain := map[string]*column{}
	for i := range m.columns {
		name := m.translate(plainName(m.columns[i].name))
		if _, taken := plain[name]; taken {
			plain[name] = nil
		} else {
			plain[name] = &m.columns[i]
		}
	}
	for name, c := range plain {
		if _, taken := m.loose[name]; !taken {
			m.loose[name] = c
		}
	}
}

func (m *mapping) translate(name string) string {
	if !m.translates {
		return name
	}
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune(m.ignored, r) || m.ignored == "*" && r < 0x80 && (r == '_' || r == '$' || !isWordByte(byte(r))) { //nolint:gosec // it is ASCII
			return -1
		}
		return r
	}, strings.ToUpper(name))
}

func (m *mapping) find(name string) *column {
	if c := m.exact[name]; c != nil {
		return c
	}
	return m.loose[m.translate(name)]
}

// plan is the statement for records with the same fields.
type plan struct {
	names []string
	// bound has the source of each value, and nulls those that a DELETE compares with IS NULL.
	bound, nulls []source
	// The statement is head, row and tail. If there is a row, it may be repeated.
	head, row, tail string
}

type source struct {
	*column
	field int
}

func (p *plan) fits(r *record.Record, deletes bool) bool {
	if p == nil || r.Len() != len(p.names) {
		return false
	}
	for i, name := range p.names {
		if r.Name(i) != name {
			return false
		}
	}
	isNull := func(s source) bool { return r.At(s.field).IsNull() }
	return !deletes || !slices.ContainsFunc(p.bound, isNull) && !slices.ContainsFunc(p.nulls, func(s source) bool { return !isNull(s) })
}

func (p *plan) statement(rows int) string {
	return p.head + strings.Repeat(p.row+", ", rows-1) + p.row + p.tail
}

// match pairs a record's fields with columns.
func (m *mapping) match(r *record.Record) (matched []source, err error) {
	taken := map[*column]string{}
	for i := range r.Len() {
		c := m.find(r.Name(i))
		_, isKnown := m.loose[m.translate(r.Name(i))]
		switch other, isTaken := taken[c]; {
		case c == nil && isKnown:
			return nil, invalid("the field %s matches several columns of %s", record.Quote(r.Name(i)), m.name)
		case c == nil && m.allFields:
			return nil, invalid("the field %s matches no column of %s", record.Quote(r.Name(i)), m.name)
		case isTaken:
			return nil, invalid("the fields %s and %s both match the column %s", record.Quote(other), record.Quote(r.Name(i)), c.quoted)
		case c != nil && (!c.isGenerated || m.action == "DELETE"):
			matched, taken[c] = append(matched, source{c, i}), r.Name(i)
		}
	}
	for i := range m.columns {
		c := &m.columns[i]
		switch _, isTaken := taken[c]; {
		case isTaken:
		case slices.Contains(m.keys, c):
			return nil, invalid("the record has no field for the key %s", c.quoted)
		case !c.isRequired || m.action == "UPDATE" || m.action == "DELETE" && len(m.keys) > 0:
		case m.allColumns:
			return nil, invalid("the record has no field for the required column %s", c.quoted)
		default:
			m.lacking = c.name
		}
	}
	if len(matched) == 0 {
		return nil, invalid("no field of the record matches a column of %s", m.name)
	}
	return matched, nil
}

func list(sources []source, separator, form string) string {
	items := make([]string, len(sources))
	for i, s := range sources {
		items[i] = strings.ReplaceAll(form, "@", s.quoted)
	}
	return strings.Join(items, separator)
}

func (m *mapping) planFor(r *record.Record) (*plan, error) {
	matched, err := m.match(r)
	if err != nil {
		return nil, err
	}
	p := &plan{bound: matched}
	for i := range r.Len() {
		p.names = append(p.names, strings.Clone(r.Name(i)))
	}
	var keys, others []source
	for _, s := range matched {
		if slices.Contains(m.keys, s.column) || m.action == "DELETE" && len(m.keys) == 0 {
			keys = append(keys, s)
		} else {
			others = append(others, s)
		}
	}
	switch m.action {
	case "UPDATE":
		if len(others) == 0 {
			return nil, invalid("the record has only keys, so there is nothing to update")
		}
		p.bound, p.head = slices.Concat(others, keys), "UPDATE "+m.name+" SET "+list(others, ", ", "@ = ?")+" WHERE "+list(keys, " AND ", "@ = ?")
	case "DELETE":
		var conditions []string
		p.bound = nil
		for _, s := range keys {
			if r.At(s.field).IsNull() {
				p.nulls, conditions = append(p.nulls, s), append(conditions, s.quoted+" IS NULL")
			} else {
				p.bound, conditions = append(p.bound, s), append(conditions, s.quoted+" = ?")
			}
		}
		p.head = "DELETE FROM " + m.name + " WHERE " + strings.Join(conditions, " AND ")
	default:
		p.head, p.row = "INSERT INTO "+m.name+" ("+list(matched, ", ", "@")+") VALUES ", "("+list(matched, ", ", "?")+")"
		// PostgreSQL refuses to update one row twice in a statement.
		if p.tail = m.onConflict(matched, keys, others); m.action == "UPSERT" && m.dialect == jdbc.PostgreSQL {
			p.head, p.row = p.head+p.row, ""
		}
	}
	return p, nil
}

func (m *mapping) onConflict(all, keys, others []source) string {
	skips := m.action == "INSERT_IGNORE" || len(others) == 0
	switch {
	case m.action == "INSERT":
		return ""
	case m.dialect == jdbc.MySQL && skips: // INSERT IGNORE would also cut values short
		return " ON DUPLICATE KEY UPDATE " + list(all[:1], "", "@ = @")
	case m.dialect == jdbc.MySQL:
		return " ON DUPLICATE KEY UPDATE " + list(others, ", ", "@ = VALUES(@)")
	case len(keys) == 0:
		return " ON CONFLICT DO NOTHING"
	case skips:
		return " ON CONFLICT (" + list(keys, ", ", "@") + ") DO NOTHING"
	}
	return " ON CONFLICT (" + list(keys, ", ", "@") + ") DO UPDATE SET " + list(others, ", ", "@ = EXCLUDED.@")
}

func (m *mapping) valueOf(r *record.Record, s source) (record.Value, error) {
	v, err := s.convert(r.At(s.field), m.dialect, m.binaryFormat)
	if err != nil {
		err = invalid("the column %s: %v", s.quoted, err)
	}
	return v, err
}
