package record

import (
	"math"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Nulls says which fields that are null are left out.
type Nulls uint8

// The ways to treat nulls.
const (
	KeepNulls   Nulls = iota
	OmitMissing       // only those that are [Missing]
	OmitNulls
)

// Omits tells whether a field with the value is left out.
func (n Nulls) Omits(v Value) bool {
	return v.kind == KindNull && (n == OmitNulls || n == OmitMissing && v.IsMissing())
}

// JSONStyle says how values are written as JSON. The zero style is compact.
// Bytes are an array of signed numbers, as in NiFi, and a float that is not
// finite is a string.
type JSONStyle struct {
	Formats Formats
	Nulls   Nulls
	// Pretty is NiFi's layout: each field on an indented line, and spaces between elements.
	Pretty bool
	// Scientific lets a float that was not read from text have an exponent.
	Scientific bool
	// Respell writes strings with the fewest escapes, not as they were read.
	Respell bool
	// Output, if set, weighs long text as it grows.
	Output *Output
}

// AppendJSON adds v as compact JSON.
func (v Value) AppendJSON(dst []byte) []byte {
	var style JSONStyle
	return style.append(dst, &v, 0)
}

// Append adds v as JSON. Depth is how far Pretty has indented so far.
func (s *JSONStyle) Append(dst []byte, v Value, depth int) []byte { return s.append(dst, &v, depth) }

func (s *JSONStyle) append(dst []byte, v *Value, depth int) []byte {
	switch v.kind {
	case KindString:
		if v.form == formEscaped && s.Respell {
			return AppendJSONString(dst, v.Text())
		} else if v.form != 0 {
			return append(append(append(dst, '"'), v.text...), '"')
		}
		return AppendJSONString(dst, v.text)
	case KindNull:
		return append(dst, "null"...)
	case KindBool:
		return strconv.AppendBool(dst, v.number != 0)
	case KindInt, KindDecimal, KindFloat:
		if v.text != "" {
			return append(dst, v.text...)
		} else if v.kind == KindInt {
			return strconv.AppendInt(dst, v.number, 10)
		} else if f := v.Float(); math.IsNaN(f) || math.IsInf(f, 0) {
			return AppendJSONString(dst, v.Text())
		}
		return v.appendFloat(dst, s.Scientific)
	case KindBytes:
		dst = append(dst, '[')
		for i := range len(v.text) {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = strconv.AppendInt(dst, int64(int8(v.text[i])), 10)
			s.weigh(dst)
		}
		return append(dst, ']')
	case KindDate, KindTime, KindTimestamp:
		if s.Formats.IsNumeral(*v) {
			return s.Formats.Append(dst, *v)
		}
		// The text is formatted in place, quoted after that, and moved back.
		start := len(dst)
		dst = s.Formats.Append(dst, *v)
		end := len(dst)
		dst = AppendJSONString(dst, View(dst[start:end]))
		return append(dst[:start], dst[end:]...)
	}
	return s.appendNested(dst, v.nested, v.kind == KindArray, depth)
}

func (s *JSONStyle) weigh(text []byte) {
	if len(text) > 2*flushBytes && s.Output != nil {
		s.Output.Weigh(text)
	}
}

// isVerbatim tells whether r's source is still its compact JSON, but for added
// fields. A nested value that was taken apart may have changed without r knowing.
func (r *Record) isVerbatim() bool {
	if r.source == "" || r.spaced {
		return false
	}
	for i := range r.fields {
		if nested := r.fields[i].value.nested; nested != nil && !nested.lazy {
			return false
		}
	}
	return true
}

func (s *JSONStyle) appendNested(dst []byte, r *Record, isArray bool, depth int) []byte {
	verbatim := !s.Pretty && !s.Respell && r.isVerbatim() && (s.Nulls != OmitNulls || !strings.Contains(r.source, "null"))
	if verbatim && r.added == 0 {
		return append(dst, r.source...)
	}
	inner := depth
	if !isArray {
		inner++
	}
	opener := byte('{')
	if isArray {
		opener = '['
	}
	fields, separator := r.load(), opener
	if read := len(fields) - int(r.added); verbatim && read > 0 {
		dst, fields, separator = append(dst, r.source[:len(r.source)-1]...), fields[read:], ','
	}
	for i := range fields {
		f := &fields[i]
		if f.value.kind == KindNull && !isArray && s.Nulls.Omits(f.value) {
			continue
		}
		if dst, separator = append(dst, separator), ','; s.Pretty {
			dst = appendGap(dst, isArray, inner)
		}
		if !isArray {
			if dst = AppendJSONString(dst, f.name); s.Pretty {
				dst = append(dst, " : "...)
			} else {
				dst = append(dst, ':')
			}
		}
		dst = s.append(dst, &f.value, inner)
		s.weigh(dst)
	}
	if separator == opener {
		dst = append(dst, opener)
	}
	if s.Pretty {
		dst = appendGap(dst, isArray || separator == opener, depth)
	}
	return append(dst, opener+2)
}

func appendGap(dst []byte, sameLine bool, depth int) []byte {
	if sameLine {
		return append(dst, ' ')
	}
	return AppendIndent(dst, depth)
}

// indent is as deep as indentation goes, so that it cannot swell a record
// a thousandfold.
var indent = "\n" + strings.Repeat("  ", 32)

// AppendIndent starts a line at a depth.
func AppendIndent(dst []byte, depth int) []byte {
	return append(dst, indent[:min(len(indent), 1+2*depth)]...)
}

// AppendJSONString adds text in quotes, with U+FFFD for what is not UTF-8.
func AppendJSONString(dst []byte, text string) []byte {
	dst = append(dst, '"')
	for at := 0; ; {
		if at = skipOrdinary(text, at); at == len(text) {
			return append(append(dst, text...), '"')
		}
		c := text[at]
		if c >= utf8.RuneSelf {
			if _, size := utf8.DecodeRuneInString(text[at:]); size > 1 {
				at += size
				continue
			}
		}
		dst, text, at = append(dst, text[:at]...), text[at+1:], 0
		const hex = "0123456789abcdef"
		if known := strings.IndexByte(escapedBytes, c); known >= 0 {
			dst = append(dst, '\\', escapeLetters[known])
		} else if c < ' ' {
			dst = append(dst, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		} else {
			dst = utf8.AppendRune(dst, utf8.RuneError)
		}
	}
}
