package jsonpath

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

type kind uint8

const (
	kindNull kind = iota
	kindBoolean
	kindNumber
	kindString
	kindArray
	kindObject
)

// Value is a JSON value. It keeps the order of keys and the digits of numbers. Arrays and objects
// are taken apart only when a path enters them, so a document is not safe for concurrent use.
type Value struct {
	// text is a string's characters, and the JSON of anything else that has not been opened.
	text     string
	key      string // within the parent object
	children []*Value
	kind     kind
	opened   bool
	removed  bool
	compact  bool // text can be written as it is
}

// Parse checks a document. The result refers to its text.
func Parse(document string) (*Value, error) {
	// The standard library, unlike gjson, bounds nesting and says what is wrong.
	if data := []byte(document); !json.Valid(data) {
		return nil, fmt.Errorf("invalid JSON: %w", json.Unmarshal(data, new(json.RawMessage)))
	}
	value := fromResult(gjson.Parse(document))
	return &value, nil
}

// Compact is Parse for JSON that is known to be valid and to have no white space. Whatever a
// path does not enter is written as it stands.
func Compact(document string) *Value {
	value := fromResult(gjson.Parse(document))
	value.compact = true
	return &value
}

// String returns a JSON string.
func String(text string) *Value { return &Value{kind: kindString, text: text} }

func number(digits string) *Value { return &Value{kind: kindNumber, text: digits} }

func integer(n int) *Value { return number(strconv.Itoa(n)) }

func container(k kind, children []*Value) *Value {
	return &Value{kind: k, children: children, opened: true}
}

func fromResult(r gjson.Result) Value {
	switch {
	case r.Type == gjson.String:
		return Value{kind: kindString, text: r.Str}
	case r.Type == gjson.Number:
		return Value{kind: kindNumber, text: r.Raw}
	case r.IsBool():
		return Value{kind: kindBoolean, text: strconv.FormatBool(r.Bool())}
	case r.IsArray():
		return Value{kind: kindArray, text: r.Raw}
	case r.IsObject():
		return Value{kind: kindObject, text: r.Raw}
	default:
		return Value{text: "null"}
	}
}

// IsNull reports whether v is JSON's null.
func (v *Value) IsNull() bool { return v.kind == kindNull }

// IsScalar reports whether v is neither an array nor an object.
func (v *Value) IsScalar() bool { return v.kind < kindArray }

// open returns the elements of an array or the members of an object.
func (w *work) open(v *Value) []*Value {
	if v.opened || v.IsScalar() {
		return v.children
	}
	w.spend(len(v.text) / bytesPerStep)
	var block []Value
	gjson.Parse(v.text).ForEach(func(key, element gjson.Result) bool {
		w.hold(1)
		block = append(block, fromResult(element))
		block[len(block)-1].key, block[len(block)-1].compact = key.Str, v.compact
		return true
	})
	v.children = make([]*Value, len(block))
	for i := range block {
		v.children[i] = &block[i]
	}
	if v.opened, v.text = true, ""; v.kind == kindObject {
		v.children = lastOfEachKey(v.children)
	}
	return v.children
}

// lastOfEachKey settles repeated keys: the last value wins, in the first one's place.
func lastOfEachKey(members []*Value) []*Value {
	places := make(map[string]int, len(members))
	kept := members[:0]
	for _, member := range members {
		if place, repeated := places[member.key]; repeated {
			kept[place] = member
		} else {
			places[member.key] = len(kept)
			kept = append(kept, member)
		}
	}
	return kept
}

func (w *work) member(object *Value, key string) *Value {
	if object.kind != kindObject {
		return nil
	}
	members := w.open(object)
	w.spend(len(members) * (1 + len(key)/bytesPerStep) / 8)
	if i := slices.IndexFunc(members, func(m *Value) bool { return m.key == key }); i >= 0 {
		return members[i]
	}
	return nil
}

// Text returns a string's characters, "" for null, and compact JSON for anything else.
// An array of one element stands for that element, as in NiFi. Text fails with ErrTooLarge
// beyond limit bytes.
func (v *Value) Text(limit int, pacer Pacer) (text string, err error) {
	w := &work{pacer: pacer}
	defer catch(&err)
	for v.kind == kindArray && len(w.open(v)) == 1 {
		v = v.children[0]
	}
	switch {
	case v.IsNull():
		return "", nil
	case v.IsScalar():
		return v.text, nil
	default:
		return string(w.appendJSON(nil, v, limit)), nil
	}
}

// AppendJSON writes v compactly. It fails with ErrTooLarge once dst passes limit bytes.
func (v *Value) AppendJSON(dst []byte, limit int, pacer Pacer) (_ []byte, err error) {
	defer catch(&err)
	return (&work{pacer: pacer}).appendJSON(dst, v, limit), nil
}

func (w *work) appendJSON(dst []byte, v *Value, limit int) []byte {
	w.spend(1)
	switch {
	case v.kind == kindString:
		dst = appendQuoted(dst, v.text)
	case v.IsScalar() || v.compact && !v.opened:
		dst = append(dst, v.text...)
	default:
		brackets := "[]"
		if v.kind == kindObject {
			brackets = "{}"
		}
		dst = append(dst, brackets[0])
		start := len(dst)
		for _, child := range w.open(v) {
			if child.removed {
				continue
			}
			if len(dst) > start {
				dst = append(dst, ',')
			}
			if v.kind == kindObject {
				dst = append(appendQuoted(dst, child.key), ':')
			}
			dst = w.appendJSON(dst, child, limit)
		}
		dst = append(dst, brackets[1])
	}
	if len(dst) > limit {
		stop(ErrTooLarge)
	}
	return dst
}

// appendQuoted escapes only what JSON requires, which Go's encoders cannot be told to do.
func appendQuoted(dst []byte, text string) []byte {
	dst = append(dst, '"')
	for _, c := range []byte(text) {
		if c >= ' ' && c != '"' && c != '\\' {
			dst = append(dst, c)
		} else if short := strings.IndexByte("\"\\\b\f\n\r\t", c); short >= 0 {
			dst = append(dst, '\\', `"\bfnrt`[short])
		} else {
			dst = fmt.Appendf(dst, `\u%04X`, c)
		}
	}
	return append(dst, '"')
}
