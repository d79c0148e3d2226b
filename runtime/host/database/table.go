package database

import (
	"slices"
	"strings"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/internal/jdbc"
	"github.com/weirflow/weir/runtime/record"
)

// tableName is a table as a user names it. The name may have the others before it, with dots.
type tableName struct{ catalog, schema, name string }

type table struct {
	// name is the database's own, quoted.
	name    string
	columns []column
}

type column struct {
	name, quoted string
	kind         record.Type
	// isRequired is true of one that has no default and cannot be null.
	isRequired, isKey, isGenerated, isArray bool
}

// Each query takes a schema twice and a name. It gives the schema, the table, and a column's
// name and type, and whether it is required, part of the primary key, and computed.
const (
	postgresColumns = `SELECT n.nspname, c.relname, a.attname, CASE WHEN t.typcategory = 'A' THEN 'array' ELSE coalesce(b.typname, t.typname) END,
 (a.attnotnull AND NOT a.atthasdef AND a.attidentity = '')::int,
 (EXISTS (SELECT 1 FROM pg_index i WHERE i.indrelid = c.oid AND i.indisprimary AND a.attnum = ANY (i.indkey)))::int, (a.attgenerated <> '')::int
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace JOIN pg_attribute a ON a.attrelid = c.oid
 JOIN pg_type t ON t.oid = a.atttypid LEFT JOIN pg_type b ON b.oid = t.typbasetype
WHERE c.oid = to_regclass(CASE WHEN ?::text = '' THEN '' ELSE quote_ident(?) || '.' END || quote_ident(?)) AND a.attnum > 0 AND NOT a.attisdropped ORDER BY a.attnum`
	mysqlColumns = `SELECT table_schema, table_name, column_name, data_type,
 is_nullable = 'NO' AND column_default IS NULL AND extra = '', column_key = 'PRI', extra LIKE '% GENERATED%'
FROM information_schema.columns WHERE table_schema = IF(? = '', DATABASE(), ?) AND table_name = ? ORDER BY ordinal_position`
	sqliteColumns = `SELECT 'main', ?3, name, type, "notnull" AND dflt_value IS NULL AND NOT (pk AND upper(type) = 'INTEGER'), pk > 0, hidden > 0
FROM pragma_table_xinfo(?3) WHERE ?1 = '' OR lower(?2) = 'main'`
)

// parts gives the schema and the table, without quotes.
func (n tableName) parts(dialect jdbc.Dialect) (schema, name string) {
	if schema = n.schema; schema == "" && dialect == jdbc.MySQL {
		schema = n.catalog
	}
	var quote rune
	var current []rune
	for _, r := range strings.TrimSpace(n.name) {
		switch {
		case quote == 0 && (r == '"' || r == '`'):
			quote = r
		case r == quote:
			quote = 0
		case r == '.' && quote == 0:
			schema, current = string(current), nil
		default:
			current = append(current, r)
		}
	}
	return strings.Trim(schema, "\"`"), string(current)
}

// describe looks a table up once in a session, so that a change to it is soon seen.
func (s *session) describe(wanted tableName) (*table, error) {
	if t := s.tables[wanted]; t != nil {
		return t, nil
	}
	dialect := s.pool.Dialect
	if dialect == jdbc.PostgreSQL && wanted.catalog != "" && s.pool.Database != "" && !strings.EqualFold(wanted.catalog, s.pool.Database) {
		return nil, invalid("the connection is to the database %q, not to %s", s.pool.Database, record.Quote(wanted.catalog))
	}
	query := map[jdbc.Dialect]string{jdbc.PostgreSQL: postgresColumns, jdbc.MySQL: mysqlColumns, jdbc.SQLite: sqliteColumns}[dialect]
	schema, name := wanted.parts(dialect)
	lowSchema, lowName := strings.ToLower(schema), strings.ToLower(name)
	var found [][]record.Value
	err := s.begin(func(c client) (err error) {
		for _, spelling := range slices.Compact([][2]string{{schema, name}, {lowSchema, name}, {lowSchema, lowName}}) {
			if err == nil && len(found) == 0 && name != "" {
				found, err = collect(c, query, record.String(spelling[0]), record.String(spelling[0]), record.String(spelling[1]))
			}
		}
		return err
	})
	if err != nil {
		return nil, err
	} else if len(found) == 0 {
		return nil, host.Errorf(hostabi.NotFound, "there is no table %s", record.Quote(strings.TrimPrefix(schema+"."+name, ".")))
	}
	t := &table{name: quoteName(found[0][0].Text(), dialect) + "." + quoteName(found[0][1].Text(), dialect)}
	for _, row := range found {
		c := column{name: row[2].Text(), kind: typeNamed(row[3].Text()), isArray: dialect == jdbc.PostgreSQL && row[3].Text() == "array"}
		c.quoted, c.isRequired, c.isKey, c.isGenerated = quoteName(c.name, dialect), row[4].Text() == "1", row[5].Text() == "1", row[6].Text() == "1"
		if dialect == jdbc.SQLite {
			c.kind = sqliteType(row[3].Text())
		} else if dialect == jdbc.MySQL && row[3].Text() == "bit" {
			c.kind = record.TypeLong
		}
		t.columns = append(t.columns, c)
		s.tab.Add(2 * (valueBytes + len(c.name)))
	}
	if s.tables == nil {
		s.tables = map[tableName]*table{}
	}
	s.tables[wanted] = t
	return t, nil
}

// convert gives the value to bind for a column.
func (c *column) convert(v record.Value, dialect jdbc.Dialect, binaryFormat string) (record.Value, error) {
	isText := v.Kind() == record.KindString
	switch {
	case v.IsNull():
		return v, nil
	case c.isArray && v.Kind() == record.KindArray:
		return record.String(string(appendArray(nil, v))), nil
	case c.kind == record.TypeString && v.Kind() != record.KindBytes:
		return record.String(v.Text()), nil
	case c.kind == record.TypeBytes && isText:
		return decodeBinary(v.Text(), binaryFormat)
	case c.kind == record.TypeBytes, c.kind == record.TypeString:
		return record.Coerce(v, &record.Schema{Type: record.TypeBytes})
	case isText && strings.TrimSpace(v.Text()) == "":
		return record.Null(), nil
	case isTemporal(c.kind):
		return toTime(v, c.kind)
	case v.Kind().IsTemporal():
		return record.Int(v.Time().UnixMilli()), nil
	case isText:
		v = record.Guess(strings.TrimSpace(v.Text()))
	}
	isFraction := v.Kind() == record.KindDecimal || v.Kind() == record.KindFloat
	switch {
	case isFraction && (c.kind == record.TypeInt || c.kind == record.TypeLong):
		if whole, err := record.Coerce(v, &record.Schema{Type: record.TypeLong}); err == nil {
			return whole, nil
		} else if dialect == jdbc.SQLite || strings.ContainsAny(v.Text(), ".eE") {
			return v, err
		}
	case dialect != jdbc.SQLite || v.Kind() != record.KindDecimal:
	case c.kind == record.TypeDouble:
		return record.Float(v.Float()), nil
	case !fitsDouble(v):
		return v, invalid("SQLite would round %s; only a TEXT column keeps all its digits", record.Quote(v.Text()))
	}
	return v, nil
}

// appendArray spells an array as PostgreSQL does.
func appendArray(dst []byte, v record.Value) []byte {
	dst = append(dst, '{')
	for i := range v.List().Len() {
		if i > 0 {
			dst = append(dst, ',')
		}
		switch element := v.List().At(i); {
		case element.IsNull():
			dst = append(dst, "NULL"...)
		case element.Kind() == record.KindArray:
			dst = appendArray(dst, element)
		default:
			text := strings.ReplaceAll(strings.ReplaceAll(element.Text(), `\`, `\\`), `"`, `\"`)
			dst = append(append(append(dst, '"'), text...), '"')
		}
	}
	return append(dst, '}')
}
