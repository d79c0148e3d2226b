// Package jsonschema checks JSON against JSON Schema for guests.
package jsonschema

import (
	"errors"
	"maps"
	"slices"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/host/jsondoc"
	"github.com/weirflow/weir/runtime/host/resource"
	"github.com/weirflow/weir/runtime/record"
)

// Operations returns the service.
func Operations() host.Operations {
	return host.Operations{
		"jsonschema.check":          check,
		"jsonschema.validate":       jsondoc.Holding(validating(fromProperty)),
		"jsonschema.validate_named": jsondoc.Holding(validating(fromRegistry)),
	}
}

func invalid(format string, values ...any) error {
	return host.Errorf(hostabi.Invalid, format, values...)
}

func load(call host.Call, property, version string) (*schema, error) {
	text, err := resource.Value(call, property)
	if err == nil {
		text, err = resource.Read(call.Component().Access(), text)
	}
	if err != nil {
		return nil, resource.About(property, err)
	}
	s, err := newSchema(call, text, version)
	return s, resource.About(property, err)
}

func check(call host.Call, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
	_, err := load(call, arguments.Text(), arguments.Text())
	return answer, err
}

func fromProperty(call host.Call, property, version string) (*schema, error) {
	const cached = 16
	return resource.Cached(call, cached, [2]string{property, version}, func() (*schema, int, error) {
		s, err := load(call, property, version)
		if err != nil {
			return nil, 0, err
		}
		return s, s.weight(), nil
	})
}

func fromRegistry(call host.Call, property, name string) (*schema, error) {
	service, err := call.Component().Service(property)
	if err != nil {
		return nil, err
	}
	schemas, _ := service.(registry)
	if s := schemas[name]; s != nil {
		return s, nil
	}
	return nil, host.Errorf(hostabi.NotFound, "the registry of property %q has no schema %s", property, record.Quote(name))
}

func validating(find func(call host.Call, property, choice string) (*schema, error)) host.Operation {
	return func(call host.Call, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
		property, choice, file := arguments.Text(), arguments.Text(), arguments.Handle()
		documents := jsondoc.Documents{Lines: arguments.Bool(), MaxString: arguments.Int()}
		if err := arguments.Err(); err != nil {
			return nil, err
		}
		s, err := find(call, property, choice)
		if err != nil {
			return nil, err
		}
		v, err := s.borrow(call)
		if err != nil {
			return nil, err
		}
		defer s.giveBack(v)
		err = documents.Each(call, call.Content(file), func(document record.Value, _ string) error { return v.validate(document) })
		if _, isMisfit := errors.AsType[misfitError](err); isMisfit {
			return answer.Text(err.Error()), nil
		}
		return answer, err
	}
}

// registry is an enabled StandardJsonSchemaRegistry.
type registry map[string]*schema

// Registry is the service StandardJsonSchemaRegistry.
func Registry() host.Service {
	const version = "JSON Schema Version"
	return record.NewService(hostabi.Descriptor{
		Type: "StandardJsonSchemaRegistry", FormerTypes: []string{"org.apache.nifi.schemaregistry.services.StandardJsonSchemaRegistry"},
		Summary:  "Holds JSON Schemas by name, for ValidateJson.",
		Provides: []string{"JsonSchemaRegistry"},
		Properties: []hostabi.Property{{
			Name: version, Default: "DRAFT_2020_12", Allowed: slices.Sorted(maps.Keys(drafts)), Description: "The draft of a schema without $schema.",
		}},
		Dynamic: &hostabi.Dynamic{Description: "A schema under its name. A $ref must stay inside it.", Exposed: true},
	}, func(settings host.Settings) (any, error) {
		if len(settings.Dynamic) == 0 {
			return nil, errors.New("add at least one property of your own, with a schema under its name")
		}
		schemas := registry{}
		var problems []error
		for _, name := range settings.Dynamic {
			s, err := newSchema(nil, settings.Values[name], settings.Values[version])
			schemas[name], problems = s, append(problems, resource.About(name, err))
		}
		return schemas, errors.Join(problems...)
	})
}
