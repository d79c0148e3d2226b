package json

import (
	"errors"
	"fmt"
	"slices"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/expr/jsonpath"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/record"
)

// namedPath is a field, and where in an object its value is.
type namedPath struct {
	name string
	path *jsonpath.Path
}

// PathReader is the service JsonPathReader.
func PathReader(schemas record.SchemaSyntax) host.Service {
	return record.NewService(hostabi.Descriptor{
		Type: "JsonPathReader", FormerTypes: []string{"org.apache.nifi.json.JsonPathReader"},
		Summary:    "Makes a record of each JSON object, with a field for each of some JSONPaths.",
		Provides:   []string{record.ReaderInterface},
		Properties: slices.Concat(record.AccessProperties(record.InferSchema), SyntaxProperties(), record.FormatProperties()),
		Dynamic:    &hostabi.Dynamic{Description: "A field's name, and the JSONPath of its value in an object."},
	}, func(settings host.Settings) (any, error) {
		paths, pathsErr := compilePaths(settings)
		syntax, syntaxErr := NewSyntax(settings)
		access, err := record.NewAccess(settings, schemas)
		return &readerService{access: access, syntax: syntax, paths: paths}, errors.Join(pathsErr, syntaxErr, err)
	})
}

// refusedNames are NiFi's settings that would pass for the names of fields.
var refusedNames = []string{"schema-version", "Schema Version", "schema-branch", "Schema Branch", "schema-reference-reader", "Schema Reference Reader"}

func compilePaths(settings host.Settings) (paths []namedPath, problems error) {
	if len(settings.Dynamic) == 0 {
		return nil, errors.New("add a property of your own for each field, such as city: $.address.city")
	}
	for _, name := range settings.Dynamic {
		path, err := jsonpath.Compile(settings.Values[name])
		if slices.Contains(refusedNames, name) {
			err = errors.New("schemas have no versions, branches or references")
		}
		if paths = append(paths, namedPath{name, path}); err != nil {
			problems = errors.Join(problems, fmt.Errorf("property %q: %w", name, err))
		}
	}
	return paths, problems
}

// extract makes a record of what the paths find in an object.
func (r *reader) extract(object *record.Record) (*record.Record, error) {
	document, err := jsonpath.Parse(record.Nested(object).Text())
	if err != nil {
		return nil, record.Malformed(r.Line(), "%v", err)
	}
	fields := r.arena.Record()
	for _, field := range r.service.paths {
		v, err := r.valueAt(field.path, document)
		if err != nil {
			return nil, record.Malformed(r.Line(), "property %q: %v", field.name, err)
		}
		fields.Append(field.name, v)
	}
	return fields, nil
}

func (r *reader) valueAt(path *jsonpath.Path, document *jsonpath.Value) (record.Value, error) {
	found, err := path.Read(document, r.call)
	if errors.Is(err, jsonpath.ErrNotFound) {
		return record.Missing(), nil
	} else if err != nil {
		return record.Null(), err
	}
	var room [128]byte
	text, err := found.AppendJSON(room[:0], record.MaxBytes-r.arena.Size(), r.call)
	if err != nil {
		return record.Null(), err
	}
	return record.ParseJSON(r.arena.Keep(record.View(text)), &r.arena)
}
