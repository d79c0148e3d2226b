package database

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/weirflow/weir/runtime/expr/javatime"
	"github.com/weirflow/weir/runtime/record"
)

// typeNamed reads the name of a column's type in any dialect. What it does not know is text.
func typeNamed(name string) record.Type {
	name = strings.ToLower(name)
	if end := strings.IndexAny(name, "( "); end >= 0 {
		name = name[:end]
	}
	switch name {
	case "bool", "boolean":
		return record.TypeBoolean
	case "int", "integer", "int2", "int4", "tinyint", "smallint", "mediumint", "year":
		return record.TypeInt
	case "bigint", "int8":
		return record.TypeLong
	case "float", "float4":
		return record.TypeFloat
	case "double", "float8", "real":
		return record.TypeDouble
	case "decimal", "numeric":
		return record.TypeDecimal
	case "bytea", "binary", "varbinary", "blob", "tinyblob", "mediumblob", "longblob":
		return record.TypeBytes
	case "date":
		return record.TypeDate
	case "time":
		return record.TypeTime
	case "datetime", "timestamp", "timestamptz":
		return record.TypeTimestamp
	}
	return record.TypeString
}

func isTemporal(t record.Type) bool {
	return t == record.TypeDate || t == record.TypeTime || t == record.TypeTimestamp
}

// decimalType guesses where a column states no precision. Writers widen a type that a value does not fit.
func decimalType(precision, scale int) *record.Schema {
	if precision <= 0 || precision > 1000 || scale > precision {
		precision, scale = 38, 0
	}
	return &record.Schema{Type: record.TypeDecimal, Precision: precision, Scale: scale}
}

// fromText reads a server's spelling of a value. Times stay text until they are asked for.
func fromText(text string, kind record.Type) record.Value {
	switch kind { //nolint:exhaustive // the others are text
	case record.TypeBoolean:
		return record.Bool(text == "t")
	case record.TypeBytes:
		return record.Bytes([]byte(text))
	case record.TypeInt, record.TypeLong, record.TypeDecimal:
		if number, ok := record.Number(text); ok {
			return number
		}
	case record.TypeFloat:
		if number, err := strconv.ParseFloat(text, 32); err == nil {
			return record.Float32(float32(number))
		}
	case record.TypeDouble:
		if number, err := strconv.ParseFloat(text, 64); err == nil {
			return record.Float(number)
		}
	}
	return record.String(text)
}

// parseTime reads the spellings of ISO 8601 and of SQL. Without a zone, a time is in UTC.
func parseTime(text string, kind record.Type) (record.Value, bool) {
	if kind == record.TypeTime {
		t, err := time.Parse(time.TimeOnly, text)
		return timeValue(t, kind), err == nil
	}
	layout := time.DateOnly
	if len(text) > len(layout) {
		layout += text[10:11] + time.TimeOnly
	}
	for _, zone := range [...]string{"Z07:00", "", "Z07", "Z0700"} {
		if t, err := time.Parse(layout+zone, text); err == nil {
			return timeValue(t, kind), true
		}
	}
	return record.String(text), false
}

func timeValue(t time.Time, kind record.Type) record.Value {
	switch kind { //nolint:exhaustive // it is one of three
	case record.TypeDate:
		return record.Date(t)
	case record.TypeTime:
		return record.TimeOfDay(t.Sub(time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, t.Location())))
	}
	return record.Timestamp(t)
}

// appendTime writes a time as every dialect reads it, in UTC.
func appendTime(dst []byte, v record.Value) []byte {
	switch v.Kind() { //nolint:exhaustive // it is one of three
	case record.KindDate:
		return v.Time().AppendFormat(dst, time.DateOnly)
	case record.KindTime:
		return v.Time().AppendFormat(dst, "15:04:05.999999999")
	}
	at := len(dst) + len(time.DateOnly)
	dst = v.Time().AppendFormat(dst, time.RFC3339Nano) // the one layout with a fast path
	if dst[at] == 'T' {
		dst[at] = ' '
	}
	return dst[:len(dst)-1]
}

// toTime converts a value for a column of times. Numbers are milliseconds since 1970.
func toTime(v record.Value, kind record.Type) (record.Value, error) {
	if v.Kind().IsTemporal() {
		return timeValue(v.Time(), kind), nil
	}
	text := strings.TrimSpace(v.Text())
	if parsed, ok := parseTime(text, kind); ok {
		return parsed, nil
	} else if number, ok := record.Number(text); ok {
		return record.Coerce(number, &record.Schema{Type: kind})
	}
	// The database would guess whether the day or the month comes first.
	if yearFirst := len(text) > 4 && strings.Trim(text[:4], "0123456789") == ""; !yearFirst && kind != record.TypeTime && !strings.HasSuffix(text, "infinity") {
		return v, invalid("%s is not a %s that starts with its year; the reader's formats say how others are spelt", record.Quote(text), kind)
	}
	return record.String(text), nil
}

// fitsDouble tells whether a number has the same digits after being stored in 64 bits.
func fitsDouble(v record.Value) bool {
	text := v.Text()
	if len(text) > 400 {
		return false
	} else if !strings.ContainsAny(text, "eE") && len(text) <= 15 {
		return true
	}
	written, _, err := big.ParseFloat(text, 10, 2000, big.ToNearestEven)
	stored, _, overflow := big.ParseFloat(strconv.FormatFloat(v.Float(), 'g', -1, 64), 10, 2000, big.ToNearestEven)
	return err == nil && overflow == nil && written.Cmp(stored) == 0
}

// decodeBinary reads text that stands for bytes.
func decodeBinary(text, format string) (_ record.Value, err error) {
	data := []byte(text)
	switch strings.ToLower(format) {
	case "hex", "hexadecimal":
		data, err = hex.DecodeString(strings.TrimPrefix(text, `\x`))
	case "base64":
		data, err = base64.StdEncoding.DecodeString(text)
	case "", "ascii", "utf-8":
	default:
		return record.Null(), invalid("the format %s is not ascii, hex or base64", record.Quote(format))
	}
	if err != nil {
		return record.Null(), invalid("%s is not %s", record.Quote(text), format)
	}
	return record.Bytes(data), nil
}

// The numbers by which JDBC, and so the attributes sql.args.N.type, name types.
const (
	jdbcBigint, jdbcBinary, jdbcDecimal, jdbcDouble, jdbcVarchar = -5, -2, 3, 8, 12
	jdbcBoolean, jdbcDate, jdbcTime, jdbcTimestamp               = 16, 91, 92, 93
)

func jdbcNumber(kind record.Type) int64 {
	return cmp.Or(map[record.Type]int64{
		record.TypeBoolean: jdbcBoolean, record.TypeInt: 4, record.TypeLong: jdbcBigint, record.TypeFloat: jdbcDouble, record.TypeDouble: jdbcDouble,
		record.TypeDecimal: jdbcDecimal, record.TypeBytes: jdbcBinary, record.TypeDate: jdbcDate, record.TypeTime: jdbcTime, record.TypeTimestamp: jdbcTimestamp,
	}[kind], jdbcVarchar)
}

// argument reads a value that a guest gives as text with a JDBC type, and perhaps a format.
func argument(jdbcType int64, text, format string) (record.Value, error) {
	kind := record.TypeTimestamp
	switch jdbcType {
	case jdbcBoolean, -7:
		if truth, err := strconv.ParseBool(strings.ToLower(text)); err == nil {
			return record.Bool(truth), nil
		}
		return record.Null(), invalid("%s is not true or false", record.Quote(text))
	case jdbcBigint, -6, 2, jdbcDecimal, 4, 5:
		if number, ok := record.Number(text); ok {
			return number, nil
		}
		number, err := record.Coerce(record.String(text), &record.Schema{Type: record.TypeDecimal})
		if err != nil {
			err = invalid("%s is not a number", record.Quote(text))
		}
		return number, err
	case 6, 7, jdbcDouble:
		return record.Coerce(record.String(text), &record.Schema{Type: record.TypeDouble})
	case jdbcBinary, -3, -4, 2004:
		return decodeBinary(text, format)
	case jdbcDate:
		kind = record.TypeDate
	case jdbcTime:
		kind = record.TypeTime
	case jdbcTimestamp, 2014:
	default:
		return record.String(text), nil
	}
	if format == "" || strings.HasPrefix(format, "ISO_") && !strings.Contains(format, "WEEK") && !strings.Contains(format, "ORDINAL") {
		return toTime(record.String(text), kind)
	}
	pattern, err := javatime.Compile(format)
	if err != nil {
		return record.Null(), invalid("the format %s: %v", record.Quote(format), err)
	}
	t, err := pattern.Parse(text, time.UTC)
	if err != nil {
		return record.Null(), invalid("%s does not have the format %s", record.Quote(text), record.Quote(format))
	}
	return timeValue(t, kind), nil
}
