package jsondoc

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/flow"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/record"
)

// maxKeyBytes bounds a flat key, which is written out for each value below it.
const maxKeyBytes = 64 << 10

var errLongKey = host.Errorf(hostabi.Limit, "a flat key is longer than the limit of %d KiB", maxKeyBytes>>10)

// keyStyle says how a flat key spells the way to a value.
type keyStyle struct {
	mode      hostabi.FlattenMode
	separator string
	// bare leaves a name as it is even if it has the separator or a bracket.
	bare bool
}

// reshaping makes an operation that rewrites a document. Open gives readers of it.
func reshaping(reshape func(style keyStyle, r *reader, open func() *reader, out *sink)) host.Operation {
	return func(call host.Call, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
		file, charsetName, pretty := arguments.Handle(), arguments.Text(), arguments.Bool()
		style := keyStyle{hostabi.FlattenMode(arguments.Int()), arguments.Text(), arguments.Bool()}
		charset, known := flow.FindCharset(charsetName)
		c, size := utf8.DecodeRuneInString(style.separator)
		switch {
		case arguments.Err() != nil:
			return nil, arguments.Err()
		case !known:
			return nil, invalid("%s is not a known character set", record.Quote(charsetName))
		case style.mode < 0 || style.mode > hostabi.FlattenDotted:
			return nil, invalid("%d is not a mode", style.mode)
		case size != len(style.separator) || c == utf8.RuneError || c == ' ' || unicode.IsControl(c) || strings.ContainsRune(`"\[]`, c):
			return nil, invalid("the separator %s must be one character, and no space, quote, backslash or square bracket", record.Quote(style.separator))
		case file == 0:
			return answer, nil
		}
		open := func() *reader { return newReader(call, record.Decode(call.Content(file), charset), -1) }
		r := open()
		defer r.close()
		out := contentSink(call, file)
		defer out.output.Close()
		if out.output.Encode(charset); pretty {
			out.indent()
		}
		r.begin()
		if reshape(style, r, open, &out); r.end() != nil {
			return nil, r.err
		}
		return answer, out.end()
	}
}

type flattener struct {
	keyStyle
	*reader
	out *sink
	// ahead looks into arrays before the reader does.
	ahead *reader
	// key leads to the value at hand, as it is spelt between quotes. A kept array's objects add theirs to it.
	key []byte
}

func flatten(style keyStyle, r *reader, open func() *reader, out *sink) {
	f := flattener{keyStyle: style, reader: r, out: out}
	if style.mode == hostabi.FlattenKeepScalarArrays {
		f.ahead = open()
		defer f.ahead.close()
	}
	f.value()
}

// flatObject is an object that is being written.
type flatObject struct {
	// keyStart is where its keys begin in the flattener's.
	keyStart int
	members  int
}

// dissolves reports whether the next value gives way to those inside it.
func (f *flattener) dissolves() bool {
	switch c := f.peek(); {
	case c != '[':
		return c == '{'
	case f.mode == hostabi.FlattenKeepScalarArrays:
		f.ahead.fail(f.ahead.in.PassTo(f.in.Offset()))
		f.ahead.depth = 0
		for l := f.ahead.enter(); f.ahead.next(&l); f.ahead.scalar() {
			if f.ahead.kind() >= hostabi.JSONArray {
				return true
			}
		}
		return false // the reader will meet any fault too
	}
	return f.mode != hostabi.FlattenKeepArrays
}

// value writes a document, or an element of an array that is kept.
func (f *flattener) value() {
	if !f.dissolves() {
		f.keep()
		return
	}
	o := flatObject{keyStart: len(f.key)}
	if closer := f.dissolve(&o); o.members == 0 {
		f.out.bytes = append(f.out.bytes, closer-2, closer)
	} else {
		f.out.add('}')
	}
	f.fail(f.out.settle())
}

func (f *flattener) keep() {
	if f.peek() != '[' {
		_, spelling := f.scalar()
		f.out.bytes = append(f.out.bytes, spelling...)
	} else {
		l := f.enter()
		for f.out.add('['); f.next(&l); f.value() {
			if l.count > 1 {
				f.out.add(',')
			}
		}
		f.out.add(']')
	}
	f.fail(f.out.settle())
}

// dissolve writes the members for an array or object, and gives its closing bracket.
func (f *flattener) dissolve(o *flatObject) byte {
	l, outer := f.enter(), len(f.key)
	for f.next(&l) {
		f.extendKey(&l, outer > o.keyStart)
		if before := o.members; !f.dissolves() {
			f.writeKey(o)
			f.keep()
		} else if closer := f.dissolve(o); o.members == before {
			f.writeKey(o)
			f.out.bytes = append(f.out.bytes, closer-2, closer)
			f.fail(f.out.settle())
		}
		f.key = f.key[:outer]
	}
	return l.closer
}

func (f *flattener) writeKey(o *flatObject) {
	before := byte(',')
	if o.members++; o.members == 1 {
		before = '{'
	}
	f.out.bytes = append(append(append(f.out.bytes, before, '"'), f.key[o.keyStart:]...), '"', ':')
}

func (f *flattener) extendKey(l *level, follows bool) {
	separator := ""
	if follows {
		separator = f.separator
	}
	switch {
	case !l.isObject() && f.mode == hostabi.FlattenDotted:
		f.key = strconv.AppendInt(append(f.key, separator...), int64(l.count-1), 10)
	case !l.isObject():
		f.key = append(strconv.AppendInt(append(f.key, '['), int64(l.count-1), 10), ']')
	case len(f.key)+len(f.name) > maxKeyBytes:
		f.failAt(0, errLongKey)
	case f.bare || !f.isReserved(f.nameText()):
		f.key = append(append(f.key, separator...), f.name[1:len(f.name)-1]...)
	default:
		f.key = append(append(append(f.key, `[\"`...), f.name[1:len(f.name)-1]...), `\"]`...)
	}
}

func (f *flattener) isReserved(name string) bool {
	if !strings.Contains(name, f.separator) {
		return name == "" || strings.IndexByte(name, '[') >= 0 || strings.IndexByte(name, ']') >= 0
	} else if f.mode == hostabi.FlattenDotted {
		f.failAt(0, invalid("the name %s has the separator in it, which dot notation cannot express", record.Quote(name)))
	}
	return true
}
