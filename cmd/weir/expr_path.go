package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"golang.org/x/term"

	"github.com/weirflow/weir/runtime/record"
	"github.com/weirflow/weir/runtime/record/recordpath"
)

var (
	errNoRecord = errors.New(`a RecordPath needs a record; give it with --record '{"name": "value"}' or on standard input`)

	startOfPath = regexp.MustCompile(`^\s*(\.{0,2}/|\w+\()`)
	// printed shows text the same however it was escaped.
	printed = record.JSONStyle{Respell: true}
)

// looksLikePath holds of text that starts as a RecordPath does, and has no expression or parameter.
func looksLikePath(text string) bool {
	return startOfPath.MatchString(text) && !strings.Contains(text, "${") && !strings.Contains(text, "#{")
}

// evaluatePath prints each value that a path selects as a line of JSON. The records are JSON objects,
// one after another or in an array.
func evaluatePath(text string, maps []string, in io.Reader, out io.Writer) error {
	path, err := recordpath.Compile(text)
	if err != nil {
		return err
	}
	if file, isFile := in.(*os.File); isFile && term.IsTerminal(int(file.Fd())) {
		return errNoRecord
	}
	decoder := json.NewDecoder(withoutByteOrderMark(in))
	for first := true; ; first = false {
		objects, err := nextObjects(decoder)
		switch {
		case errors.Is(err, io.EOF) && first:
			return errNoRecord
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return fmt.Errorf("the record is not JSON: %w", err)
		}
		for _, object := range objects {
			if err := printSelected(out, path, string(object), maps); err != nil {
				return err
			}
		}
	}
}

func nextObjects(decoder *json.Decoder) ([]json.RawMessage, error) {
	objects := make([]json.RawMessage, 1)
	err := decoder.Decode(&objects[0])
	if err == nil && objects[0][0] == '[' {
		array := objects[0]
		objects = nil
		err = json.Unmarshal(array, &objects)
	}
	return objects, err
}

func printSelected(out io.Writer, path *recordpath.Path, object string, maps []string) error {
	values, err := path.SelectJSON(object, maps)
	for i := 0; err == nil && i < values.Len(); i++ {
		_, err = out.Write(append(printed.Append(nil, values.At(i), 0), '\n'))
	}
	return err
}

// answerPath gives the result for a line of a batch: a list of the values selected.
func answerPath(text string, object json.RawMessage, maps []string) (json.RawMessage, error) {
	path, err := recordpath.Cached(text)
	if err != nil {
		return nil, err
	}
	values, err := path.SelectJSON(string(object), maps)
	if err != nil {
		return nil, err
	}
	return printed.Append(nil, record.Array(values), 0), nil
}
