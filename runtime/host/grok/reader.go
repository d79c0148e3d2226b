package grok

import (
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/host/regex"
	"github.com/weirflow/weir/runtime/record"
	"github.com/weirflow/weir/runtime/record/grok"
)

// reader makes a record of each line that matches, and of the lines after it that do not.
type reader struct {
	*service
	call     host.Call
	in       *record.Input
	schema   *record.Schema
	converts bool

	// A record ends only at the next one's line, so two are held: each in its arena.
	arenas [2]record.Arena
	turn   int
	ahead  line
	// lines counts those that were read, and began is the last record's.
	lines, began int

	raw, trailing, trace []byte
	charged              int
}

// line has no number after the last, and no fields if nothing matches it.
type line struct {
	number int
	text   string
	fields *record.Record
}

func (r *reader) Schema() (*record.Schema, error) { return r.schema, nil }

func (r *reader) Line() int { return r.began }

func (r *reader) Close() { r.in.Close() }

// readLine gives io.EOF after the last line. LF, CR LF and CR end one.
func (r *reader) readLine() (string, error) {
	for {
		rest := r.in.Rest()
		switch end := strings.IndexAny(rest, "\r\n"); {
		case end >= 0 && (end+1 < len(rest) || r.in.Ended()):
			if r.in.Pass(end + 1); strings.HasPrefix(rest[end:], "\r\n") {
				r.in.Pass(1)
			}
			return rest[:end], nil
		case rest == "" && r.in.Ended():
			return "", io.EOF
		case r.in.Ended():
			r.in.Pass(len(rest))
			return rest, nil
		}
		if err := r.in.More(); err != nil {
			return "", err
		}
	}
}

// advance reads and matches the next line, in place of the one ahead.
func (r *reader) advance() error {
	r.ahead = line{}
	text, err := r.readLine()
	if errors.Is(err, io.EOF) {
		return nil
	} else if err != nil {
		return err
	}
	if r.lines++; !utf8.ValidString(text) {
		text = strings.ToValidUTF8(text, "\uFFFD")
	}
	arena := &r.arenas[r.turn]
	arena.Reset()
	r.ahead = line{number: r.lines, text: arena.Keep(text)}
	for _, expression := range r.expressions {
		r.call.Checkpoint()
		if r.ahead.fields, err = (grok.Search{Pacer: r.call, Arena: arena}).Find(expression, r.ahead.text); err != nil {
			return record.AtLine(r.lines, regex.LimitError(err))
		} else if r.ahead.fields != nil {
			break
		}
	}
	return nil
}

func (r *reader) Next() (*record.Record, error) {
	r.raw, r.trailing, r.trace = r.raw[:0], r.trailing[:0], r.trace[:0]
	if r.lines == 0 {
		if err := r.begin(); err != nil {
			return nil, err
		}
	}
	first, arena := r.ahead, &r.arenas[r.turn]
	if first.number == 0 {
		return nil, io.EOF
	}
	r.began, r.turn, r.raw = first.number, 1-r.turn, append(r.raw, first.text...)
	if err := r.gather(); err != nil {
		return nil, err
	}
	made := r.build(first.fields, arena)
	if !r.converts {
		return made, nil
	}
	made, err := record.Coercion{Arena: arena}.Record(made, r.schema)
	return made, record.AtLine(r.began, err)
}

// begin moves to the first record. The lines before it have no message to be
// appended to, so they go into its _raw.
func (r *reader) begin() error {
	for {
		switch err := r.advance(); {
		case err != nil || r.ahead.fields != nil || r.noMatch == rawLine:
			return err
		case r.ahead.number == 0 && len(r.raw) > 0:
			return record.Malformed(1, "no line matches the property %q", expressionsProperty)
		case r.ahead.number == 0:
			return nil
		case r.noMatch == appendLine && strings.TrimSpace(r.ahead.text) != "":
			r.raw = append(append(r.raw, r.ahead.text...), '\n')
		}
		if err := r.weigh(); err != nil {
			return err
		}
	}
}

func (r *reader) weigh() error {
	if len(r.raw) > record.MaxBytes {
		return record.AtLine(max(r.began, 1), record.ErrTooLarge)
	}
	r.in.Tab.Reach(&r.charged, cap(r.raw)+cap(r.trailing)+cap(r.trace))
	return nil
}

// gather takes the lines that belong to the record, up to the next one's.
// Blank lines at its end only set it apart.
func (r *reader) gather() error {
	rawEnd, trailingEnd := len(r.raw), 0
	defer func() { r.raw, r.trailing = r.raw[:rawEnd], r.trailing[:trailingEnd] }()
	for inTrace := false; ; {
		if err := r.advance(); err != nil || r.ahead.number == 0 || r.noMatch == rawLine {
			return err
		}
		text := r.ahead.text
		switch inTrace = inTrace && continuesTrace(text) || r.ahead.fields == nil && startsTrace(text); {
		case inTrace:
			r.trace = append(append(r.trace, '\n'), text...)
		case r.ahead.fields != nil:
			return nil
		case r.noMatch == appendLine:
			r.trailing = append(append(r.trailing, '\n'), text...)
		default:
			continue
		}
		if r.raw = append(append(r.raw, '\n'), text...); strings.TrimSpace(text) != "" {
			rawEnd, trailingEnd = len(r.raw), len(r.trailing)
		}
		if err := r.weigh(); err != nil {
			return err
		}
	}
}

// startsTrace is true of a line such as "java.io.IOException: no room".
func startsTrace(text string) bool {
	first, _, hasMore := strings.Cut(text, " ")
	return hasMore && (strings.HasSuffix(first, "Exception:") || strings.HasSuffix(first, "Error:"))
}

func continuesTrace(text string) bool {
	bare := strings.TrimLeft(text, " \t")
	for _, start := range [...]string{"at ", "... ", "[CIRCULAR REFERENCE:"} {
		if strings.HasPrefix(bare, start) {
			return len(bare) < len(text)
		}
	}
	return strings.HasPrefix(bare, "Caused by: ") || strings.HasPrefix(bare, "Suppressed: ")
}

// build gives the schema's fields, as text.
func (r *reader) build(captured *record.Record, arena *record.Arena) *record.Record {
	if captured == nil {
		captured = arena.Record()
	}
	// Continued lines belong to the last field that the expressions name.
	for i := len(r.service.schema.Fields) - 1; i >= 0 && len(r.trailing) > 0; i-- {
		name := r.service.schema.Fields[i].Name
		if v, found := captured.Get(name); found && v.List() == nil {
			captured.Set(name, record.String(v.Text()+string(r.trailing)))
			break
		}
	}
	if len(r.trace) > 0 {
		captured.Set(traceField, record.String(record.View(r.trace[1:])))
	}
	captured.Set(rawField, record.String(record.View(r.raw)))
	made := arena.Record()
	for i := range r.schema.Fields {
		field := &r.schema.Fields[i]
		v, found := captured.Get(field.Name)
		for j := 0; !found && j < len(field.Aliases); j++ {
			v, found = captured.Get(field.Aliases[j])
		}
		switch {
		case v.IsNull() || v.List() != nil:
		case v.Text() == "" && field.Schema.NonNull().Type != record.TypeString:
			v = record.Null()
		default:
			v = record.String(v.Text())
		}
		made.Append(field.Name, v)
	}
	return made
}
