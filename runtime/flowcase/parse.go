package flowcase

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/weirflow/weir/hostabi/units"
	"github.com/weirflow/weir/runtime/flow"
)

// FileError lists the mistakes in a file, each with its line.
type FileError struct {
	Path     string
	Problems flow.Problems
}

func (e *FileError) Error() string {
	lines := make([]string, len(e.Problems))
	for i, problem := range e.Problems {
		lines[i] = place(e.Path, problem.Line) + ": " + problem.String()
	}
	return strings.Join(lines, "\n")
}

func place(path string, line int) string {
	if line == 0 {
		return path
	}
	return path + ":" + strconv.Itoa(line)
}

func (s *Suite) mistake(line int, format string, values ...any) error {
	return &FileError{s.Path, flow.Problems{{Line: line, Message: fmt.Sprintf(format, values...)}}}
}

// Load reads a case file. Its mistakes are a *FileError.
func Load(path string) (*Suite, error) {
	source, err := readSource(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, source)
}

// readSource reads just enough of a file that is too large for the parser to say so.
func readSource(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, flow.MaxFileBytes+1))
}

// Parse is Load for a file that is in memory.
func Parse(path string, source []byte) (*Suite, error) {
	reader, root := flow.NewReader(source, "a case file")
	suite, d := &Suite{Path: path}, decoder{reader}
	d.decode(root, reflect.ValueOf(suite).Elem())
	if len(reader.Problems()) == 0 { // or a mistake would be reported again as its effects
		d.checkSuite(suite)
	}
	if problems := reader.Problems(); len(problems) > 0 {
		return nil, &FileError{path, problems}
	}
	return suite, nil
}

// decoder fills the types of suite.go by their key tags. Unlike the YAML
// library's, it keeps values as typed and lines, and suggests misspelt keys.
type decoder struct{ *flow.Reader }

// selfDecoding is a type that is not read field by field.
type selfDecoding interface{ decode(decoder, flow.Entry) }

// abbreviated is a mapping that may be written as plain text.
type abbreviated interface{ setText(string) }

// constrained is a mapping with rules beyond those of its values.
type constrained interface{ check() error }

var nouns = map[reflect.Type]string{
	reflect.TypeFor[Suite](): "a case file", reflect.TypeFor[Case](): "a case", reflect.TypeFor[Step](): "a step",
	reflect.TypeFor[Input](): "an input", reflect.TypeFor[Expected](): "an expected FlowFile",
}

func (d decoder) decode(e flow.Entry, into reflect.Value) {
	if e.Node() == nil {
		return
	}
	var err error
	switch target := into.Addr().Interface().(type) {
	case selfDecoding:
		target.decode(d, e)
	case **yaml.Node:
		*target = e.Node()
	case *string:
		*target = d.Text(e)
	case *bool:
		*target = d.Bool(e)
	case *int:
		if *target, err = strconv.Atoi(d.Text(e)); err != nil || *target < 0 || *target > mostFlowFiles {
			err = fmt.Errorf("%q is not a number from 0 to %d", d.Text(e), mostFlowFiles)
		}
	case *time.Duration:
		*target, err = units.ParseDuration(d.Text(e))
	case *time.Time:
		if e.Node().Decode(target) != nil && target.UnmarshalText([]byte(d.Text(e))) != nil {
			err = fmt.Errorf("%q is not a time such as 2026-01-31T12:00:00Z", d.Text(e))
		}
	default:
		d.decodeComposite(e, into)
	}
	if err != nil {
		d.Reject(e.Line(), "%s: %v", e.Key(), err)
	}
}

func (d decoder) decodeComposite(e flow.Entry, into reflect.Value) {
	switch into.Kind() {
	case reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		d.decode(e, into.Elem())
	case reflect.Slice:
		items := d.Items(e)
		if node := e.Node(); node.Kind == yaml.SequenceNode && len(items) < len(node.Content) {
			d.Reject(e.Line(), `%s has an empty entry; write "" for empty text`, e.Key())
		}
		into.Set(reflect.MakeSlice(into.Type(), len(items), len(items)))
		for i, item := range items {
			d.decode(item, into.Index(i))
		}
	default:
		d.decodeStruct(e, into)
	}
}

func (d decoder) decodeStruct(e flow.Entry, into reflect.Value) {
	if line := into.FieldByName("Line"); line.IsValid() {
		line.SetInt(int64(e.Line()))
	}
	if short, ok := into.Addr().Interface().(abbreviated); ok && e.Node().Kind == yaml.ScalarNode {
		short.setText(d.Text(e))
		return
	}
	keys, fields := keyedFields(into)
	found := d.Fields(e, cmp.Or(nouns[into.Type()], e.Key()), keys)
	for i, key := range keys {
		member, given := found[key]
		field := fields[i]
		if given && member.Node() == nil && needsValue(field) {
			d.Reject(member.Line(), `%s has no value; put text in quotes if it is empty or starts with #, or leave the key out`, key)
		}
		if d.decode(member, field); key == "file" && member.Node() != nil && field.IsZero() {
			d.Reject(member.Line(), "file needs a path")
		}
	}
	if rules, ok := into.Addr().Interface().(constrained); ok {
		if err := rules.check(); err != nil {
			d.Reject(e.Line(), "%v", err)
		}
	}
}

// needsValue tells where taking null as left out would switch a check off unnoticed.
func needsValue(field reflect.Value) bool {
	switch field.Interface().(type) {
	case Texts, []ExpectedLog, Map[*Value], Map[*Pattern], []Answer:
		return true
	}
	return field.Kind() == reflect.Pointer || field.Kind() == reflect.String
}

// keyedFields lists a struct's fields that have a key, those of embedded structs included.
func keyedFields(value reflect.Value) (keys []string, fields []reflect.Value) {
	for _, field := range reflect.VisibleFields(value.Type()) {
		if key := field.Tag.Get("key"); key != "" {
			keys, fields = append(keys, key), append(fields, value.FieldByIndex(field.Index))
		}
	}
	return keys, fields
}

func (m *Map[T]) decode(d decoder, e flow.Entry) {
	for _, member := range d.Entries(e) {
		entry := Named[T]{Name: member.Key(), Line: member.Line()}
		d.decode(member, reflect.ValueOf(&entry.Value).Elem())
		*m = append(*m, entry)
	}
}

func (q *Queued) decode(d decoder, e flow.Entry) {
	if e.Node().ShortTag() == "!!int" {
		*q = Queued{{Line: e.Line()}}
		d.decode(e, reflect.ValueOf(&(*q)[0].Repeat).Elem())
		return
	}
	d.decodeComposite(e, reflect.ValueOf(q).Elem())
}

func (r *Regexp) decode(d decoder, e flow.Entry) {
	*r = Regexp(d.Text(e))
	if _, err := regexp.Compile(string(*r)); err != nil {
		d.Reject(e.Line(), "%s: %v", e.Key(), err)
	}
}

func (j *JSON) decode(d decoder, e flow.Entry) {
	if e.Node().Kind != yaml.ScalarNode {
		*j = JSON(d.appendJSON(nil, e.Node()))
		return
	}
	*j = JSON(d.Text(e))
	if err := json.Unmarshal([]byte(*j), new(json.RawMessage)); err != nil {
		d.Reject(e.Line(), "%s: the text is not JSON: %v", e.Key(), err)
	}
}

// appendJSON keeps the order of keys, and numbers as they were typed.
func (d decoder) appendJSON(text []byte, node *yaml.Node) []byte {
	switch tag := node.ShortTag(); {
	case node.Kind == yaml.AliasNode:
		return d.appendJSON(text, node.Alias)
	case node.Kind == yaml.SequenceNode:
		text = append(text, '[')
		for _, item := range node.Content {
			text = append(d.appendJSON(text, item), ',')
		}
		return append(bytes.TrimSuffix(text, []byte(",")), ']')
	case node.Kind == yaml.MappingNode:
		text = append(text, '{')
		for i := 0; i+1 < len(node.Content); i += 2 {
			if key := node.Content[i]; key.Kind != yaml.ScalarNode || key.Tag == "!!merge" {
				d.Reject(key.Line, "a key in JSON must be plain text")
			}
			text = append(d.appendJSON(append(appendString(text, node.Content[i].Value), ':'), node.Content[i+1]), ',')
		}
		return append(bytes.TrimSuffix(text, []byte(",")), '}')
	case tag == "!!null":
		return append(text, "null"...)
	case node.Style == 0 && json.Valid([]byte(node.Value)):
		return append(text, node.Value...)
	}
	return appendString(text, node.Value)
}

func appendString(text []byte, value string) []byte {
	buffer := bytes.NewBuffer(text)
	encoder := json.NewEncoder(buffer)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // a string always can be
	return bytes.TrimSuffix(buffer.Bytes(), []byte("\n"))
}

func (c *Content) setText(text string)     { c.Text = &text }
func (v *Value) setText(text string)       { v.Equals = &text }
func (l *ExpectedLog) setText(text string) { l.Contains = text }
