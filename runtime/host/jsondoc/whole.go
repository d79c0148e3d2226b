package jsondoc

import (
	"errors"
	"io"
	"strings"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/record"
	"github.com/weirflow/weir/runtime/record/json"
)

const sizeAdvice = "split the document, or process it as records or JSON Lines"

// Holding makes an operation that uses [Documents] fail with hostabi.Limit for
// a document that does not fit in the session's memory.
func Holding(operation host.Operation) host.Operation {
	return func(call host.Call, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
		err := host.WithinMemory(call, sizeAdvice, func(call host.Call) (err error) {
			answer, err = operation(call, arguments, answer)
			return err
		})
		return answer, err
	}
}

// Documents reads JSON values that are each held whole. They may have comments.
type Documents struct {
	// Lines makes each line that is not blank a document.
	Lines bool
	// MaxString is the most bytes in a string, or -1.
	MaxString int64
	// Arena holds the document at hand.
	Arena record.Arena
}

// Each visits the documents with their text, which are stale afterwards. With
// Lines, a visit's error gets the number of the line.
func (d *Documents) Each(call host.Call, content *io.SectionReader, visit func(v record.Value, text string) error) error {
	if !d.Lines && content.Size() > record.MaxBytes {
		return host.Errorf(hostabi.Limit, "the document is larger than the limit of %d MiB; %s", record.MaxBytes>>20, sizeAdvice)
	}
	in := record.NewInput(call, record.Decode(content, nil))
	defer in.Close()
	d.Arena.Tab = &in.Tab
	for line := 1; ; {
		text, ended := in.Rest(), false
		if d.Lines {
			text, _, ended = strings.Cut(text, "\n")
		}
		if !ended && !in.Ended() {
			if err := in.More(); err != nil {
				return err
			}
			continue
		} else if !d.Lines {
			return d.parse(text, visit)
		}
		if strings.TrimSpace(text) != "" {
			err := d.parse(text, visit)
			if located, ok := errors.AsType[*record.Error](err); ok {
				err = located.Err
			}
			if err != nil {
				return record.AtLine(line, err)
			}
		}
		if !ended {
			return nil
		} else if line++; line%64 == 0 {
			call.Checkpoint()
		}
		in.Pass(len(text) + 1)
	}
}

func (d *Documents) parse(text string, visit func(record.Value, string) error) error {
	if strings.TrimSpace(text) == "" {
		return errEmpty
	}
	d.Arena.Reset()
	v, err := record.ParseCommentedJSON(text, &d.Arena)
	if err != nil {
		return err
	} else if d.MaxString >= 0 && int64(len(text)) > d.MaxString && json.LongestString(v) > d.MaxString {
		return host.Errorf(hostabi.Limit, "a string is longer than the limit of %d bytes", d.MaxString)
	}
	return visit(v, text)
}
