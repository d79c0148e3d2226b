package database

import (
	"context"
	"database/sql/driver"
	"errors"
	"io"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/internal/jdbc"
	"github.com/weirflow/weir/runtime/record"
)

// mysqlSession makes the server refuse what it would cut short, and read backslashes as the scanner does.
const mysqlSession = "SET time_zone = '+00:00', autocommit = 1, sql_mode = TRIM(LEADING ',' FROM CONCAT(" +
	"REPLACE(REPLACE(@@sql_mode, 'NO_BACKSLASH_ESCAPES,', ''), 'NO_BACKSLASH_ESCAPES', 'STRICT_ALL_TABLES'), ',STRICT_ALL_TABLES'))"

// mysqlClient gives a server no file for LOAD DATA LOCAL, since the library opens only those that were registered.
type mysqlClient struct {
	*wire
	server driver.Conn
	values []driver.NamedValue
}

func openMySQL(ctx context.Context, s *settings, dial dialer) (client, error) {
	m, config := &mysqlClient{wire: &wire{}}, mysql.NewConfig()
	config.User, config.Passwd, config.DBName = s.user, s.password, s.Database
	config.Net, config.Addr, config.DialFunc = "tcp", net.JoinHostPort(s.Host, strconv.Itoa(s.Port)), m.through(dial)
	config.TLS, config.AllowFallbackToPlaintext, config.Logger = s.tls, s.security == preferred, &mysql.NopLogger{}
	config.MaxAllowedPacket = 0 // the server's own
	connector, err := mysql.NewConnector(config)
	if err == nil {
		m.server, err = connector.Connect(ctx)
	}
	if err != nil {
		return nil, err
	}
	defer m.watch(ctx, nil)()
	if err := execute(m, mysqlSession); err != nil {
		m.close()
		return nil, err
	}
	return m, nil
}

func (m *mysqlClient) explain(err error) error {
	refusal, answered := errors.AsType[*mysql.MySQLError](err)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, mysql.ErrPktTooLarge):
		return host.Errorf(hostabi.Limit, "the statement is larger than the server's max_allowed_packet")
	case !answered && strings.Contains(err.Error(), "is not registered"):
		return invalid("LOAD DATA LOCAL is not allowed")
	case !answered:
		return m.lost(err)
	}
	code := hostabi.Invalid
	switch refusal.Number {
	case 1205, 1213, 1317, 1969, 3024: // a lock, a deadlock or a time limit
		code = hostabi.Failed
	case 1021, 1037, 1040, 1041, 1047, 1053, 1114, 1226, 1290, 1836, 1927, 4031: // full, read-only or shutting down
		code = hostabi.Unavailable
	}
	return host.Errorf(code, "%.1000s (error %d)", refusal.Message, refusal.Number)
}

func (m *mysqlClient) encode(values []record.Value) []driver.NamedValue {
	m.values = m.values[:0]
	for i, v := range values {
		var value driver.Value
		switch v.Kind() {
		case record.KindNull:
		case record.KindBool:
			value = v.Bool()
		case record.KindInt:
			value = v.Int()
		case record.KindFloat:
			value = v.Float()
		case record.KindBytes:
			value = append([]byte{}, v.Bytes()...)
		case record.KindDate, record.KindTime, record.KindTimestamp:
			value = string(appendTime(nil, v))
		default:
			value = v.Text()
		}
		m.values = append(m.values, driver.NamedValue{Ordinal: i + 1, Value: value})
	}
	return m.values
}

func (m *mysqlClient) prepare(statement string, count int) (driver.Stmt, error) {
	prepared, err := m.server.Prepare(statement)
	if err != nil {
		return nil, m.explain(err)
	} else if wanted := prepared.NumInput(); wanted != count {
		_ = prepared.Close()
		return nil, errValueCount(wanted, count)
	}
	return prepared, nil
}

func (m *mysqlClient) repeat(statement string, values []record.Value, width int) error {
	prepared, err := m.prepare(statement, width)
	if err != nil {
		return err
	}
	defer prepared.Close()
	for ; len(values) > 0 && err == nil; values = values[width:] {
		_, err = prepared.(driver.StmtExecContext).ExecContext(context.Background(), m.encode(values[:width]))
	}
	clear(m.values)
	if err == nil {
		m.held.Store(0)
	}
	return m.explain(err)
}

func (m *mysqlClient) query(statement string, values []record.Value) (_ rows, err error) {
	if firstWord(statement, jdbc.MySQL) == "INSERT" && !hasWord(statement, "RETURNING", jdbc.MySQL) {
		return m.insert(statement, values)
	}
	r := &mysqlRows{mysqlClient: m}
	if len(values) == 0 {
		r.result, err = m.server.(driver.QueryerContext).QueryContext(context.Background(), statement, nil)
	} else if r.prepared, err = m.prepare(statement, len(values)); err != nil {
		return nil, err
	} else if r.result, err = r.prepared.(driver.StmtQueryContext).QueryContext(context.Background(), m.encode(values)); err != nil {
		_ = r.prepared.Close()
	}
	if clear(m.values); err != nil {
		return nil, m.explain(err)
	}
	for i, name := range r.result.Columns() {
		r.fields = append(r.fields, record.Field{Name: name, Schema: mysqlType(r.result, i)})
	}
	r.row = make([]driver.Value, len(r.fields))
	return r, nil
}

// insert is apart from query, whose result does not tell the generated key.
func (m *mysqlClient) insert(statement string, values []record.Value) (rows, error) {
	prepared, err := m.prepare(statement, len(values))
	if err != nil {
		return nil, err
	}
	defer prepared.Close()
	result, err := prepared.(driver.StmtExecContext).ExecContext(context.Background(), m.encode(values))
	if clear(m.values); err != nil {
		return nil, m.explain(err)
	}
	m.held.Store(0)
	key, err := result.LastInsertId()
	return insertedRow(key), m.explain(err)
}

// insertedRow is a result that is only a generated key.
type insertedRow int64

func (insertedRow) columns() []record.Field   { return nil }
func (insertedRow) next([]record.Value) error { return io.EOF }
func (r insertedRow) generatedKey() int64     { return int64(r) }

func (m *mysqlClient) reusable() bool {
	return m.wire.reusable() && m.server.(driver.Validator).IsValid()
}

func (m *mysqlClient) close() {
	_ = m.SetDeadline(time.Now().Add(time.Second / 10))
	_ = m.server.Close()
	_ = m.Close()
}

type mysqlRows struct {
	*mysqlClient
	prepared driver.Stmt
	result   driver.Rows
	fields   []record.Field
	row      []driver.Value
}

func (r *mysqlRows) columns() []record.Field { return r.fields }

func (r *mysqlRows) generatedKey() int64 { return 0 }

func (r *mysqlRows) next(into []record.Value) error {
	if err := r.result.Next(r.row); err != nil {
		closing := r.result.Close()
		if r.prepared != nil {
			_ = r.prepared.Close()
		}
		if !errors.Is(err, io.EOF) {
			return r.explain(err)
		} else if closing != nil {
			return r.explain(closing)
		}
		r.held.Store(0)
		return io.EOF
	}
	r.held.Store(0)
	for i, value := range r.row {
		switch value := value.(type) {
		case int64:
			into[i] = record.Int(value)
		case uint64:
			into[i], _ = record.Number(strconv.FormatUint(value, 10))
		case float32:
			into[i] = record.Float32(value)
		case float64:
			into[i] = record.Float(value)
		case []byte:
			into[i] = fromText(record.View(value), r.fields[i].Schema.Type)
		default:
			into[i] = record.Null()
		}
	}
	return nil
}

func mysqlType(result driver.Rows, i int) *record.Schema {
	switch name := result.(driver.RowsColumnTypeDatabaseTypeName).ColumnTypeDatabaseTypeName(i); name {
	case "DECIMAL":
		precision, scale, _ := result.(driver.RowsColumnTypePrecisionScale).ColumnTypePrecisionScale(i)
		return decimalType(int(precision), int(scale))
	case "UNSIGNED BIGINT":
		return decimalType(20, 0)
	case "UNSIGNED INT":
		return &record.Schema{Type: record.TypeLong}
	case "BIT", "GEOMETRY", "VECTOR":
		return &record.Schema{Type: record.TypeBytes}
	default:
		return &record.Schema{Type: typeNamed(strings.TrimPrefix(name, "UNSIGNED ")), Unit: time.Microsecond}
	}
}
