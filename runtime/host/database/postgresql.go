package database

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"io"
	"net"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/internal/jdbc"
	"github.com/weirflow/weir/runtime/record"
)

// postgres exchanges every value as text, which the server converts exactly.
type postgres struct {
	*wire
	server *pgconn.PgConn
	text   []byte
	values [][]byte
}

// postgresBlank gives a value to every setting that the library would take from
// the environment or look for in a file. It has no other way to make a Config.
const postgresBlank = "host=blank port=1 user=blank password=blank dbname=blank connect_timeout=0 sslmode=disable sslrootcert='' sslcert='' sslkey=''" +
	" sslcertmode=allow sslnegotiation=postgres target_session_attrs=any min_protocol_version=3.0 max_protocol_version=3.0 channel_binding=prefer require_auth=''"

func openPostgreSQL(ctx context.Context, s *settings, dial dialer) (client, error) {
	config, err := pgconn.ParseConfig(postgresBlank)
	if err != nil {
		return nil, errors.New("the operator must take PGSERVICE out of Weir's environment")
	}
	config.Host, config.Port, config.Database = s.Host, uint16(s.Port), s.Database //nolint:gosec // the port is checked
	config.User, config.Password, config.KerberosSrvName, config.KerberosSpn = s.user, s.password, "", ""
	config.LookupFunc = func(_ context.Context, name string) ([]string, error) { return []string{name}, nil }
	config.MaxProtocolMessageBodyLen = record.MaxBytes
	config.RuntimeParams = map[string]string{
		"application_name": s.application, "client_encoding": "UTF8", "DateStyle": "ISO", "TimeZone": "UTC", "standard_conforming_strings": "on",
	}
	if s.searchPath != "" {
		config.RuntimeParams["search_path"] = s.searchPath
	}
	p := &postgres{}
	for config.TLSConfig = s.tls; ; config.TLSConfig = nil {
		p.wire = &wire{}
		config.DialFunc = p.through(dial)
		p.server, err = pgconn.ConnectConfig(ctx, config)
		refusal, answered := errors.AsType[*pgconn.PgError](err)
		const noRuleForTLS = "28000"
		switch {
		case err == nil:
			return p, nil
		case s.security == preferred && config.TLSConfig != nil && p.Conn != nil && (!answered || refusal.Code == noRuleForTLS):
		case answered:
			return nil, errors.New(refusal.Message)
		default:
			if cause, found := errors.AsType[*net.OpError](err); found {
				return nil, cause
			}
			return nil, err
		}
	}
}

func (p *postgres) explain(err error) error {
	refusal, answered := errors.AsType[*pgconn.PgError](err)
	switch {
	case err == nil:
		return nil
	case !answered && strings.Contains(err.Error(), "invalid body length"):
		return errRowTooLarge
	case !answered:
		return p.lost(err)
	}
	code := hostabi.Invalid
	switch state := refusal.Code + "  "; {
	case state[:2] == "40", refusal.Code == "55P03", refusal.Code == "57014": // a deadlock, a lock or a time limit
		code = hostabi.Failed
	case refusal.Code == "08P01": // also the wrong number of values
	case state[:2] == "08", state[:2] == "53", state[:2] == "57", state[:2] == "58", refusal.Code == "25006", p.server.IsClosed():
		code = hostabi.Unavailable
	}
	return host.Errorf(code, "%.1000s (SQLSTATE %.5s)", strings.TrimSuffix(refusal.Message+": "+refusal.Detail, ": "), refusal.Code)
}

// encode gives views of a buffer, which are stale after the next call.
func (p *postgres) encode(values []record.Value) [][]byte {
	if p.values = p.values[:0]; p.text == nil || cap(p.text) > idleBytes {
		p.text = make([]byte, 0, 1024)
	}
	p.text = p.text[:0]
	for _, v := range values {
		start := len(p.text)
		switch v.Kind() {
		case record.KindNull:
			p.values = append(p.values, nil)
			continue
		case record.KindBytes:
			p.text = hex.AppendEncode(append(p.text, `\x`...), v.Bytes())
		case record.KindTimestamp:
			p.text = append(appendTime(p.text, v), "+00"...)
		case record.KindDate, record.KindTime:
			p.text = appendTime(p.text, v)
		default:
			p.text = v.AppendText(p.text)
		}
		p.values = append(p.values, p.text[start:])
	}
	return p.values
}

func (p *postgres) repeat(statement string, values []record.Value, width int) error {
	statement = numberPlaceholders(statement)
	var batch pgconn.Batch
	if len(values) == width {
		batch.ExecParams(statement, p.encode(values), nil, nil, nil)
	} else {
		if _, err := p.server.Prepare(context.Background(), "", statement, nil); err != nil {
			return p.explain(err)
		}
		for ; len(values) > 0; values = values[width:] {
			batch.ExecPrepared("", p.encode(values[:width]), nil, nil)
		}
	}
	results := p.server.ExecBatch(context.Background(), &batch)
	for results.NextResult() {
		_, _ = results.ResultReader().Close() // the last Close repeats the error
		p.handOn(postgresReplyBytes)
	}
	return p.explain(results.Close())
}

// postgresReplyBytes covers the messages that confirm one statement.
const postgresReplyBytes = 64

func (p *postgres) query(statement string, values []record.Value) (rows, error) {
	r := &postgresRows{postgres: p, result: p.server.ExecParams(context.Background(), numberPlaceholders(statement), p.encode(values), nil, nil, nil)}
	for _, field := range r.result.FieldDescriptions() {
		r.fields = append(r.fields, record.Field{Name: field.Name, Schema: postgresType(field.DataTypeOID, field.TypeModifier)})
		p.handOn(len(field.Name) + 19)
	}
	r.commits = strings.EqualFold(firstWord(statement, jdbc.PostgreSQL), "COMMIT")
	return r, nil
}

func (p *postgres) reusable() bool {
	return p.wire.reusable() && !p.server.IsClosed() && !p.server.IsBusy() && p.server.TxStatus() == 'I'
}

func (p *postgres) close() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second/10)
	defer cancel()
	_ = p.server.Close(ctx)
	_ = p.Close()
}

type postgresRows struct {
	*postgres
	result  *pgconn.ResultReader
	fields  []record.Field
	commits bool
}

func (r *postgresRows) columns() []record.Field { return r.fields }

func (r *postgresRows) generatedKey() int64 { return 0 }

func (r *postgresRows) next(into []record.Value) error {
	if !r.result.NextRow() {
		tag, err := r.result.Close()
		if r.handOn(postgresReplyBytes); err == nil && r.commits && tag.String() == "ROLLBACK" {
			return invalid("the transaction had failed, and is rolled back")
		}
		return cmp.Or(r.explain(err), io.EOF)
	}
	values, size := r.result.Values(), 7
	if len(values) != len(into) {
		return r.lost(errors.New("a row has the wrong number of columns"))
	}
	for i, text := range values {
		size += 4 + len(text)
		switch kind := r.fields[i].Schema.Type; {
		case text == nil:
			into[i] = record.Null()
		case kind == record.TypeBytes:
			digits, isHex := strings.CutPrefix(record.View(text), `\x`)
			data, err := hex.DecodeString(digits)
			if !isHex || err != nil {
				return invalid("the server's bytea_output must be hex")
			}
			into[i] = record.Bytes(data)
		default:
			into[i] = fromText(record.View(text), kind)
		}
	}
	r.handOn(size)
	return nil
}

// postgresType knows the built-in types by their fixed numbers. All others are text.
func postgresType(oid uint32, modifier int32) *record.Schema {
	s := &record.Schema{Type: record.TypeString}
	switch oid {
	case 16:
		s.Type = record.TypeBoolean
	case 17:
		s.Type = record.TypeBytes
	case 21, 23:
		s.Type = record.TypeInt
	case 20, 26:
		s.Type = record.TypeLong
	case 700:
		s.Type = record.TypeFloat
	case 701:
		s.Type = record.TypeDouble
	case 1700:
		return decimalType(int(modifier-4)>>16, int(modifier-4)&0xffff)
	case 1082:
		s.Type = record.TypeDate
	case 1083:
		s.Type, s.Unit = record.TypeTime, time.Microsecond
	case 1114, 1184:
		s.Type, s.Unit = record.TypeTimestamp, time.Microsecond
	}
	return s
}
