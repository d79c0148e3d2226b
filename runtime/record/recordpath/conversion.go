package recordpath

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/weirflow/weir/runtime/expr"
	"github.com/weirflow/weir/runtime/expr/javatime"
	"github.com/weirflow/weir/runtime/flow"
	"github.com/weirflow/weir/runtime/internal/recent"
	"github.com/weirflow/weir/runtime/record"
	"github.com/weirflow/weir/runtime/record/recordpath/number"
)

func conversionFunctions() map[string]function {
	return map[string]function{
		"toDate":       {least: 2, most: 3, build: toDate},
		"format":       {least: 2, most: 3, build: format},
		"toString":     {least: 1, most: 2, build: toString},
		"toBytes":      {least: 2, most: 2, build: toBytes},
		"base64Encode": {least: 1, most: 1, build: base64Encode},
		"base64Decode": {least: 1, most: 1, build: base64Decode},
		"escapeJson":   {least: 1, most: 1, build: escapeJSON},
		"unescapeJson": {least: 1, most: 3, build: unescapeJSON},
		"hash":         {least: 2, most: 2, build: hash},
		"uuid5":        {least: 1, most: 2, build: uuid5},
	}
}

var datePatterns = recent.Cache(64, javatime.MaxPatternBytes, javatime.Compile)

// loadZone gives UTC for no name, as readers and writers take it.
func loadZone(name string) (*time.Location, error) {
	if name == "" {
		return time.UTC, nil
	}
	return javatime.LoadZone(name)
}

// withPattern leaves a value as it is if there is no pattern.
func withPattern(c *call, apply func(record.Value, *javatime.Pattern, *time.Location) record.Value) evaluation {
	patterns, zones := prepare(c, 1, datePatterns), prepare(c, 2, loadZone)
	return c.eachValue(func(e *Evaluator, at position, f *Field) record.Value {
		pattern, present := patterns(e, at)
		if !present {
			return f.Value
		}
		zone, present := zones(e, at)
		if !present {
			zone = time.UTC
		}
		e.spend(javatime.MaxPatternBytes)
		result := apply(f.Value, pattern, zone)
		if result.Kind() == record.KindString {
			e.reserve(int64(len(result.Text())))
		}
		return result
	})
}

func toDate(c *call) evaluation {
	return withPattern(c, func(v record.Value, pattern *javatime.Pattern, zone *time.Location) record.Value {
		// A reader may have taken 20171020 for a number.
		if v.Kind() == record.KindString || v.Kind() == record.KindInt {
			if t, err := pattern.Parse(v.Text(), zone); err == nil {
				return record.Timestamp(t)
			}
		}
		return v
	})
}

func format(c *call) evaluation {
	return withPattern(c, func(v record.Value, pattern *javatime.Pattern, zone *time.Location) record.Value {
		var t time.Time
		switch kind := v.Kind(); {
		case kind == record.KindTimestamp:
			t = v.Time().In(zone)
		case kind.IsTemporal(): // a day or a time of day is the same in every zone
			t = v.Time()
		case kind.IsNumber():
			milliseconds, err := number.Whole(v)
			c.check(err)
			t = time.UnixMilli(milliseconds).In(zone)
		default:
			return v
		}
		return record.String(pattern.Format(t))
	})
}

func findCharset(name string) (encoding.Encoding, error) {
	if name == "" {
		return unicode.UTF8, nil
	}
	charset, known := flow.FindCharset(name)
	if !known {
		return nil, fmt.Errorf("%.40q is not a known character set", name)
	}
	return charset, nil
}

func charsetArgument(c *call) func(*Evaluator, position) encoding.Encoding {
	charsets := prepare(c, 1, findCharset)
	return func(e *Evaluator, at position) encoding.Encoding {
		if charset, present := charsets(e, at); present {
			return charset
		}
		return unicode.UTF8
	}
}

// bytes takes an array of numbers for bytes, since JSON has no other form for them.
func (c *call) bytes(e *Evaluator, v record.Value) (data []byte, isBinary bool) {
	list := v.List()
	if list == nil {
		data = v.Bytes()
		e.spend(len(data))
		return data, v.Kind() == record.KindBytes
	}
	e.reserve(int64(list.Len()))
	for i := range list.Len() {
		b := list.At(i)
		if b.Kind() != record.KindInt || b.Int() < -128 || b.Int() > 255 {
			c.fail("the array holds %s, which is not a byte", record.Quote(e.shown(b)))
		}
		data = append(data, byte(b.Int()))
	}
	return data, true
}

func toString(c *call) evaluation {
	charset := charsetArgument(c)
	return c.eachValue(func(e *Evaluator, at position, f *Field) record.Value {
		data, isBinary := c.bytes(e, f.Value)
		if isBinary {
			var err error
			data, err = charset(e, at).NewDecoder().Bytes(data)
			c.check(err)
		}
		return e.newText(record.View(data))
	})
}

func toBytes(c *call) evaluation {
	charset := charsetArgument(c)
	return c.eachValue(func(e *Evaluator, at position, f *Field) record.Value {
		data, err := charset(e, at).NewEncoder().Bytes([]byte(c.scalar(e, f)))
		if err != nil {
			c.fail("%.60q has a character that the character set lacks", f.Name)
		}
		e.reserve(int64(len(data)))
		return record.Bytes(data)
	})
}

func (c *call) scalar(e *Evaluator, f *Field) string {
	if f.Value.Kind().IsNested() {
		c.fail("%.60q must be text, but is of the kind %s", f.Name, f.Value.Kind())
	}
	return e.text(f.Value)
}

func base64Encode(c *call) evaluation {
	return recode(c, func(data []byte) ([]byte, error) { return base64.StdEncoding.AppendEncode(nil, data), nil })
}

func base64Decode(c *call) evaluation {
	return recode(c, func(data []byte) ([]byte, error) {
		return base64.RawStdEncoding.DecodeString(strings.TrimRight(record.View(data), "=\r\n"))
	})
}

// recode gives bytes for bytes, and text for text.
func recode(c *call, apply func([]byte) ([]byte, error)) evaluation {
	return c.eachValue(func(e *Evaluator, _ position, f *Field) record.Value {
		if f.Value.Record() != nil {
			c.scalar(e, f)
		}
		data, isBinary := c.bytes(e, f.Value)
		data, err := apply(data)
		c.check(err)
		e.reserve(int64(len(data)))
		if text := record.View(data); !isBinary && utf8.ValidString(text) {
			return record.String(text)
		}
		return record.Bytes(data)
	})
}

func escapeJSON(c *call) evaluation {
	return c.eachValue(func(e *Evaluator, _ position, f *Field) record.Value {
		return e.newText(record.View(f.Value.AppendJSON(nil)))
	})
}

func unescapeJSON(c *call) evaluation {
	return c.eachValue(func(e *Evaluator, at position, f *Field) record.Value {
		text := c.scalar(e, f)
		e.reserve(int64(len(text)))
		v, err := record.ParseJSON(text, nil)
		c.check(err)
		e.reserveCopy(v, 0)
		outermost, _ := c.text(e, at, 1)
		inner, _ := c.text(e, at, 2)
		asRecord := strings.EqualFold(outermost, "true")
		return withMaps(v, asRecord, asRecord && strings.EqualFold(inner, "true"))
	})
}

// withMaps turns the objects in parsed JSON into maps, apart from those that are to stay records.
func withMaps(v record.Value, outermost, inner bool) record.Value {
	switch fields, list := v.Record(), v.List(); {
	case inner:
	case list != nil:
		for i := range list.Len() {
			list.SetAt(i, withMaps(list.At(i), outermost, false))
		}
	case fields != nil:
		for i := range fields.Len() {
			fields.SetAt(i, withMaps(fields.At(i), false, false))
		}
		if !outermost {
			return record.Map(fields)
		}
	}
	return v
}

func hash(c *call) evaluation {
	digests := prepare(c, 1, expr.FindDigest)
	return c.eachValue(func(e *Evaluator, at position, f *Field) record.Value {
		digest, present := digests(e, at)
		if !present {
			// NiFi would pass on the very value that was to be hidden.
			c.fail("the algorithm is null")
		}
		return e.newText(hex.EncodeToString(digest([]byte(e.text(f.Value)), func() { e.spend(checkpointWork) })))
	})
}

func uuid5(c *call) evaluation {
	namespaces := prepare(c, 1, uuid.Parse)
	return c.eachField(func(e *Evaluator, at position, f *Field) record.Value {
		namespace, _ := namespaces(e, at)
		if f.Value.IsNull() {
			namespace = uuid.Nil
		}
		return e.newText(uuid.NewSHA1(namespace, []byte(e.text(f.Value))).String())
	})
}
