package jsondoc

import (
	"errors"
	"io"
	"strings"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/internal/javatext"
	"github.com/weirflow/weir/runtime/record"
)

// smallBytes is the size up to which an array or object is scanned at one go,
// which is much quicker than stepping through it.
const smallBytes = 64 << 10

var errEmpty = invalid("the content is empty, which is not JSON")

// reader steps through JSON of any size. After a fault it finds nothing more,
// and err has the cause. The text that it gives is stale after its next step.
type reader struct {
	call host.Call
	in   *record.Input
	err  error
	// name is that of the last member, in its quotes.
	name []byte

	arena            record.Arena
	maxString        int
	depth, nameBytes int
}

func newReader(call host.Call, text io.Reader, maxString int64) *reader {
	r := &reader{call: call, in: record.NewInput(call, text), maxString: record.MaxBytes}
	if maxString >= 0 {
		r.maxString = int(min(maxString, record.MaxBytes))
	}
	r.arena.Tab = &r.in.Tab
	return r
}

func (r *reader) close() {
	if r != nil {
		r.in.Close()
	}
}

func (r *reader) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

func (r *reader) failAt(offset int, err error) { r.fail(record.AtLine(r.in.Line(offset), err)) }

func (r *reader) expected(what string) {
	if rest := r.in.Rest(); rest == "" {
		r.failAt(0, record.ErrIncomplete)
	} else {
		found, _, _ := strings.Cut(rest, "\n")
		r.failAt(0, invalid("expected %s, but found %s", what, record.Quote(found)))
	}
}

// more reports whether it could try for more text.
func (r *reader) more() bool {
	if r.in.Ended() || r.err != nil {
		return false
	} else if err := r.in.More(); err != nil {
		r.fail(errors.Unwrap(err)) // the line would be that of a result, not of the content
	}
	return r.err == nil
}

// peek passes white space and gives the byte after it, or 0 at the end.
func (r *reader) peek() byte {
	for r.err == nil {
		rest := r.in.Rest()
		for i := range len(rest) {
			if c := rest[i]; c > ' ' || c != ' ' && c != '\n' && c != '\r' && c != '\t' {
				r.in.Pass(i)
				return c
			}
		}
		if r.in.Pass(len(rest)); !r.more() {
			break
		}
	}
	return 0
}

func (r *reader) kind() hostabi.JSONKind {
	switch r.peek() {
	case 'n':
		return hostabi.JSONNull
	case 't', 'f':
		return hostabi.JSONBoolean
	case '"':
		return hostabi.JSONString
	case '[':
		return hostabi.JSONArray
	case '{':
		return hostabi.JSONObject
	}
	return hostabi.JSONNumber
}

// begin and end go around a whole document.
func (r *reader) begin() {
	if r.peek(); r.in.Rest() == "" {
		r.fail(errEmpty)
	}
}

func (r *reader) end() error {
	if r.peek(); r.in.Rest() != "" {
		r.expected("the end after one JSON value (split JSON Lines into lines first)")
	}
	return r.err
}

// scalar reads what is neither an array nor an object, and also gives its spelling.
func (r *reader) scalar() (record.Value, string) {
	for r.err == nil {
		rest := r.in.Rest()
		v, end, err := record.ScanJSON(rest, nil)
		switch {
		case err == nil:
			if end > r.maxString && v.Kind() == record.KindString && javatext.Length(v.Text()) > r.maxString {
				r.failAt(0, host.Errorf(hostabi.Limit, "a string is longer than the limit of %d characters", r.maxString))
			}
			r.in.Pass(end)
			return v, rest[:end]
		case !errors.Is(err, record.ErrIncomplete):
			r.failAt(end, err)
		case len(rest) > record.MaxBytes:
			r.failAt(0, host.Errorf(hostabi.Limit, "a value is longer than the limit of %d MiB", record.MaxBytes>>20))
		case !r.more():
			if number, isNumber := record.Number(rest); isNumber {
				r.in.Pass(len(rest))
				return number, rest
			}
			r.failAt(0, err)
		}
	}
	return record.Value{}, ""
}

// whole reads the next value, unless that has to be entered.
func (r *reader) whole() (v record.Value, spelling string, ok bool) {
	if c := r.peek(); c != '[' && c != '{' {
		v, spelling = r.scalar()
		return v, spelling, true
	} else if len(r.in.Rest()) < smallBytes {
		r.more()
	}
	rest := r.in.Rest()
	r.arena.Reset()
	v, end, err := record.ScanJSON(rest[:min(len(rest), smallBytes, r.maxString)], &r.arena)
	if errors.Is(err, record.ErrIncomplete) {
		r.call.Checkpoint()
		return v, "", false
	} else if err != nil {
		r.failAt(end, err)
		return record.Value{}, "", true
	}
	r.in.Pass(end)
	return v, rest[:end], true
}

// level is an array or object that was entered.
type level struct {
	closer byte
	// count includes the value at hand.
	count int
}

func (l *level) isObject() bool { return l.closer == '}' }

// enter passes the bracket that comes next.
func (r *reader) enter() level {
	opener := r.peek()
	if r.depth++; r.depth > record.MaxDepth {
		r.failAt(0, record.ErrTooDeep)
	} else if r.err == nil {
		r.in.Pass(1)
	}
	return level{closer: opener + 2} // ] and } are two after [ and {
}

// next moves to a level's next value, which the caller must read, or past its end.
func (r *reader) next(l *level) bool {
	switch c := r.peek(); {
	case r.err != nil:
		return false
	case c == l.closer:
		r.in.Pass(1)
		r.depth--
		return false
	case l.count > 0:
		r.pass(',', "a comma or a closing bracket")
	}
	if l.count++; l.isObject() {
		if r.peek() != '"' {
			r.expected("a name in double quotes")
		}
		_, name := r.scalar()
		r.in.Tab.Reach(&r.nameBytes, len(name))
		r.name = append(r.name[:0], name...)
		r.pass(':', "a colon")
	}
	return r.err == nil
}

func (r *reader) pass(c byte, what string) {
	if r.peek() == c {
		r.in.Pass(1)
	} else {
		r.expected(what)
	}
}

// nameText is the last member's name without quotes and escapes.
func (r *reader) nameText() string {
	name := record.View(r.name)
	if !strings.Contains(name, `\`) {
		return name[1 : len(name)-1]
	}
	v, _, _ := record.ScanJSON(name, nil)
	return v.Text()
}

// skip checks a value.
func (r *reader) skip() {
	if _, _, ok := r.whole(); !ok {
		r.skipElements()
	}
}

// skipElements checks an array or object, and counts what it has.
func (r *reader) skipElements() int {
	l := r.enter()
	for r.next(&l) {
		r.skip()
	}
	return l.count
}

// copy writes a value without white space or needless escapes.
func (r *reader) copy(out *sink) {
	if v, spelling, ok := r.whole(); ok {
		style := record.JSONStyle{Respell: strings.Contains(spelling, `\`)}
		out.bytes = style.Append(out.bytes, v, 0)
		r.fail(out.settle())
		return
	}
	l := r.enter()
	for out.add(l.closer - 2); r.next(&l); r.copy(out) {
		if l.count > 1 {
			out.add(',')
		}
		if l.isObject() {
			out.bytes = append(record.AppendJSONString(out.bytes, r.nameText()), ':')
		}
	}
	out.add(l.closer)
}

// copyText is copy, but gives a string's characters and nothing for null.
func (r *reader) copyText(out *sink) {
	if c := r.peek(); c == '[' || c == '{' {
		r.copy(out)
		return
	}
	v, _ := r.scalar()
	out.bytes = v.AppendText(out.bytes)
	r.fail(out.settle())
}
