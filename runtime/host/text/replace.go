package text

import (
	"bufio"
	"io"
	"math"
	"strings"
	"sync"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/internal/tab"
)

// An edit writes what becomes of a span. The writer keeps its first error.
type edit func(out *bufio.Writer, text span) error

// chosenLines says which lines are edited.
var chosenLines = map[string]func(span) bool{
	"all":          func(span) bool { return true },
	"first":        func(line span) bool { return line.first },
	"last":         func(line span) bool { return line.last },
	"except first": func(line span) bool { return !line.first },
	"except last":  func(line span) bool { return !line.last },
}

var outputs = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, windowSize) }}

// pacedWriter lets a stop end an edit that writes far more than it reads.
type pacedWriter struct {
	call host.Call
	to   io.Writer
}

func (w pacedWriter) Write(data []byte) (int, error) {
	w.call.Checkpoint()
	return w.to.Write(data)
}

func replace(call host.Call, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
	file, charsetName, lines, most, kind := arguments.Handle(), arguments.Text(), arguments.Text(), arguments.Int(), arguments.Text()
	memory := tab.Tab{Payer: call}
	defer memory.Close()
	change, err := readEdit(call, &memory, file, kind, arguments)
	if err != nil {
		return nil, err
	}
	if err := arguments.Err(); err != nil {
		return nil, err
	}
	chosen := chosenLines[lines]
	if chosen == nil && lines != "" {
		return nil, host.Errorf(hostabi.Invalid, "%q is not a choice of lines", lines)
	}
	set, err := findCharset(charsetName)
	if err != nil {
		return nil, err
	}
	from := openSource(call, file, set, math.MaxInt64)
	defer from.close()
	encoder, out := set.writer(call.Writer(file)), outputs.Get().(*bufio.Writer)
	out.Reset(pacedWriter{call, encoder})
	defer func() {
		out.Reset(nil)
		outputs.Put(out)
	}()
	switch {
	case chosen != nil:
		err = editLines(out, from, most, chosen, change)
	case kind == "set":
		err = change(out, span{})
	case kind == "surround":
		err = editBlocks(out, from, change)
	default:
		err = editWhole(out, from, most, change)
	}
	if err == nil && (out.Flush() != nil || encoder.Close() != nil) {
		err = set.lacksCharacter()
	}
	return answer, err
}

func editLines(out *bufio.Writer, from *source, most int64, chosen func(span) bool, change edit) error {
	for {
		line, err := from.line(most)
		if line.text == "" {
			return err
		}
		if !chosen(line) {
			put(out, line.text)
			continue
		}
		// Each line is a whole text to the edit.
		if err := change(out, span{line.text, line.ending, true, true}); err != nil {
			return err
		}
	}
}

func editBlocks(out *bufio.Writer, from *source, change edit) error {
	for first := true; !from.ended; first = false {
		text, err := from.block()
		if err == nil {
			err = change(out, span{text: text, first: first, last: from.ended})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func editWhole(out *bufio.Writer, from *source, most int64, change edit) error {
	if from.size > most {
		return host.Errorf(hostabi.Limit, "the content is larger than %d bytes", most)
	}
	text, err := from.whole()
	if err != nil {
		return err
	}
	return change(out, span{text: text, first: true, last: true})
}

// put leaves an error to the writer's Flush.
func put(out *bufio.Writer, text string) { _, _ = out.WriteString(text) }

func readEdit(call host.Call, memory *tab.Tab, file hostabi.Handle, kind string, arguments *hostabi.FieldReader) (edit, error) {
	// The arguments outlive the edit, so they need no copy.
	next := func() string { return view(arguments.Bytes()) }
	switch kind {
	case "set":
		return setText(next()), nil
	case "surround":
		return surround(next(), next()), nil
	case "literal":
		return replaceLiteral(call, next(), next())
	case "pattern":
		return replacePattern(call, memory, file, arguments.Text(), arguments.Text())
	case "variables":
		const entryBytes = 64
		values := map[string]string{}
		for arguments.More() {
			call.Checkpoint()
			memory.Add(entryBytes)
			name := next()
			values[name] = next()
		}
		return substitute(call, values), nil
	}
	return nil, host.Errorf(hostabi.Invalid, "%q is not a kind of edit", kind)
}

func setText(text string) edit {
	return func(out *bufio.Writer, old span) error {
		put(out, text)
		put(out, old.text[len(old.body()):])
		return nil
	}
}

func surround(before, after string) edit {
	return func(out *bufio.Writer, old span) error {
		body := old.body()
		if old.first {
			if rest, marked := strings.CutPrefix(body, byteOrderMark); marked {
				put(out, byteOrderMark)
				body = rest
			}
			put(out, before)
		}
		put(out, body)
		if old.last {
			put(out, after)
		}
		put(out, old.text[len(old.body()):])
		return nil
	}
}

// pacer spaces out the checkpoints of cheap steps.
type pacer struct {
	call  host.Call
	spent int
}

// step counts work on that many bytes.
func (p *pacer) step(bytes int) {
	const overhead = 16
	if p.spent += bytes + overhead; p.spent >= windowSize {
		p.spent = 0
		p.call.Checkpoint()
	}
}

func replaceLiteral(call host.Call, sought, replacement string) (edit, error) {
	if sought == "" {
		return nil, host.Errorf(hostabi.Invalid, "the text to search for is empty")
	}
	pace := pacer{call: call}
	return func(out *bufio.Writer, old span) error {
		for rest, found := old.text, true; found; {
			var before string
			before, rest, found = strings.Cut(rest, sought)
			put(out, before)
			if found {
				put(out, replacement)
				pace.step(len(sought))
			}
		}
		return nil
	}, nil
}

// substitute fills in ${name} and ${name:-default}, and turns $${ into ${.
func substitute(call host.Call, values map[string]string) edit {
	pace := pacer{call: call}
	return func(out *bufio.Writer, old span) error {
		rest := old.text
		for {
			before, after, found := strings.Cut(rest, "${")
			if found && strings.HasSuffix(before, "$") {
				put(out, before)
				put(out, "{")
				rest = after
				continue
			}
			reference, after, closed := strings.Cut(after, "}")
			if !closed {
				put(out, rest)
				return nil
			}
			name, value, hasDefault := strings.Cut(reference, ":-")
			if known, isKnown := values[name]; isKnown {
				value = known
			} else if !hasDefault {
				value = rest[len(before) : len(rest)-len(after)]
			}
			put(out, before)
			put(out, value)
			pace.step(len(reference))
			rest = after
		}
	}
}
