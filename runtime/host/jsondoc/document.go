package jsondoc

import (
	"bytes"
	"errors"
	"io"
	"strconv"
	"strings"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/expr/jsonpath"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/internal/recent"
	"github.com/weirflow/weir/runtime/internal/tab"
	"github.com/weirflow/weir/runtime/record"
)

// query is a JSONPath, divided into what a stream can follow and the rest.
type query struct {
	text  string
	turns []jsonpath.Turn
	rest  *jsonpath.Path
}

var compile = recent.Cache(maxPaths, 1024, func(text string) (*query, error) {
	if strings.TrimSpace(text) == "" {
		return nil, invalid("the JSONPath is empty")
	}
	path, err := jsonpath.Compile(text)
	if err != nil {
		return nil, invalid("%v", err)
	}
	turns, rest := path.Divide()
	return &query{text, turns, rest}, nil
})

// place is the value that a query's turns lead to.
type place struct {
	*query
	found, isArray bool
	offset         int64
	elements       int
}

// isResult reports whether the value is what the whole path gives.
func (p *place) isResult() bool { return p.rest.IsRoot() || p.isArray && p.rest.IsEveryChild() }

// document is content that is read once to check it and to find each query's
// place, and again from there for the result.
type document struct {
	call      host.Call
	file      hostabi.Handle
	maxString int64
	tab       tab.Tab

	places []place
	// followed has, for each open level in turn, the places that lie inside it.
	followed []*place
	// content stays open if all of it fits in its window, and result is what a path made of it.
	content, result *reader
	fits            bool
	// subject is what the rest of a path works on, and text is for the document's user.
	subject, text sink
	matches       []byte
	matchBytes    int
}

var errLargeSubject = host.Errorf(hostabi.Limit, "the JSONPath needs more than %d MiB of the document in memory", record.MaxBytes>>20)

func newDocument(call host.Call, file hostabi.Handle, maxString int64) *document {
	d := &document{call: call, file: file, maxString: maxString, tab: tab.Tab{Payer: call}}
	d.subject.tab, d.text.tab = &d.tab, &d.tab
	return d
}

func (d *document) close() {
	d.content.close()
	d.result.close()
	d.tab.Close()
}

func (d *document) rewind() *reader {
	d.content.close()
	d.content = newReader(d.call, record.Decode(d.call.Content(d.file), nil), d.maxString)
	return d.content
}

// survey checks the content, and finds the place of each path that is left in the arguments.
func (d *document) survey(arguments *hostabi.FieldReader) error {
	for arguments.More() {
		if len(d.places) == maxPaths {
			return host.Errorf(hostabi.Limit, "one call may have at most %d JSONPaths", maxPaths)
		}
		d.call.Checkpoint()
		q, err := compile(record.View(arguments.Bytes()))
		if err != nil {
			return err
		}
		const compiledPerByte = 64
		d.tab.Add(compiledPerByte * len(q.text))
		d.places = append(d.places, place{query: q})
	}
	if err := arguments.Err(); err != nil {
		return err
	}
	d.followed = make([]*place, len(d.places), 4*len(d.places))
	for i := range d.places {
		d.followed[i] = &d.places[i]
	}
	r := d.rewind()
	r.more()
	d.fits = r.in.Ended()
	r.begin()
	d.follow(r, d.followed, 0)
	return r.end()
}

// follow reads a value that the first turns of some places lead to.
func (d *document) follow(r *reader, places []*place, turn int) {
	c, enters := r.peek(), false
	for _, p := range places {
		// Of members with one name the last counts, so earlier finds are forgotten.
		p.found, p.offset, p.isArray = len(p.turns) == turn, r.in.Offset(), c == '['
		enters = enters || c == '[' || c == '{' && !p.found
	}
	if !enters {
		r.skip()
		return
	}
	l, outer := r.enter(), len(d.followed)
	for r.next(&l) {
		next := jsonpath.Turn{Index: l.count - 1}
		if l.isObject() {
			next = jsonpath.Turn{Name: r.nameText(), Index: -1}
		}
		for _, p := range places {
			if turn < len(p.turns) && p.turns[turn] == next {
				d.followed = append(d.followed, p)
			}
		}
		d.follow(r, d.followed[outer:], turn+1)
		d.followed = d.followed[:outer]
	}
	for _, p := range places {
		if len(p.turns) == turn {
			p.elements = l.count
		}
	}
}

// open gives a reader that is at a path's result, or nil if it has none. The one before is stale.
func (d *document) open(p *place) (*reader, error) {
	if !p.found {
		return nil, nil
	}
	r := d.content
	if d.fits {
		r.in.Pass(int(p.offset - r.in.Offset()))
		r.depth = 0
	} else {
		r = d.rewind()
		r.fail(r.in.PassTo(p.offset))
	}
	if p.isResult() {
		return r, nil
	}
	var result io.Reader
	switch {
	case p.isArray && p.rest.IsLength():
		result = strings.NewReader(strconv.Itoa(p.elements))
	case p.isArray && p.rest.IsElementwise():
		result = &elementwise{document: d, query: p.query, level: r.enter(), ready: []byte("[")}
	default:
		d.subject.reset(record.MaxBytes, errLargeSubject)
		r.copy(&d.subject)
		if err := d.evaluate(p.query); errors.Is(err, jsonpath.ErrNotFound) {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		result = bytes.NewReader(d.matches)
	}
	d.result.close()
	d.result = newReader(d.call, result, -1)
	return d.result, nil
}

// evaluate sets matches to the JSON that the rest of a path gives for the subject.
func (d *document) evaluate(q *query) error {
	if d.content.err != nil {
		return d.content.err
	}
	value, err := q.rest.Read(jsonpath.Compact(record.View(d.subject.bytes)), d.call)
	// A scan can repeat the subject many times, so room is paid for as it proves needed.
	for room := smallBytes; err == nil; room = min(4*room, record.MaxBytes) {
		d.tab.Reach(&d.matchBytes, room)
		if d.matches, err = value.AppendJSON(d.matches[:0], room, d.call); err == nil {
			return nil
		} else if errors.Is(err, jsonpath.ErrTooLarge) && room < record.MaxBytes {
			err = nil
		}
	}
	switch {
	case errors.Is(err, jsonpath.ErrNotFound):
		return err
	case errors.Is(err, jsonpath.ErrWrongType):
		return invalid("%s: %v", record.Quote(q.text), err)
	}
	return host.Errorf(hostabi.Limit, "%s: %v", record.Quote(q.text), err)
}

// elementwise is the JSON of a path's matches in an array, made from a few elements at a time.
type elementwise struct {
	*document
	query          *query
	level          level
	ready          []byte
	matched, ended bool
}

func (e *elementwise) Read(into []byte) (int, error) {
	for len(e.ready) == 0 {
		if e.ended {
			return 0, io.EOF
		} else if err := e.refill(); err != nil {
			return 0, err
		}
	}
	n := copy(into, e.ready)
	e.ready = e.ready[n:]
	return n, nil
}

func (e *elementwise) refill() error {
	e.subject.reset(record.MaxBytes, errLargeSubject)
	for e.subject.add('['); len(e.subject.bytes) < smallBytes; e.content.copy(&e.subject) {
		if e.ended = !e.content.next(&e.level); e.ended {
			break
		} else if len(e.subject.bytes) > 1 {
			e.subject.add(',')
		}
	}
	e.subject.add(']')
	if err := e.evaluate(e.query); err != nil {
		return err
	}
	// The brackets go, but for the last, and the first makes way for a comma.
	first, end := 1, len(e.matches)-1
	if end > first {
		if e.matched {
			first, e.matches[0] = 0, ','
		}
		e.matched = true
	}
	if e.ended {
		end++
	}
	e.ready = e.matches[first:end]
	return nil
}
