package records

import (
	"fmt"
	"io"
	"slices"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/record"
)

// serviceOf finds what a guest defined under a name, or else what the property
// of that name refers to.
func serviceOf[T any](s *session, name, role string) (found T, err error) {
	service := s.defined[name]
	if service == nil {
		if service, err = s.call.Component().Service(name); err != nil {
			return found, err
		}
	}
	found, ok := service.(T)
	if !ok {
		return found, invalid("property %s does not name a %s", record.Quote(name), role)
	}
	return found, nil
}

func (s *session) defineService(in arguments, out answer) (answer, error) {
	name, kind, values := in.Text(), in.Text(), map[string]string{}
	size := len(name)
	for in.More() {
		key, value := in.Text(), in.Text()
		values[key], size = value, size+len(key)+len(value)
	}
	const mostBytes = 1 << 20
	index := slices.IndexFunc(s.services, func(service host.Service) bool {
		provides := service.Descriptor.Provides
		return service.Descriptor.Type == kind && (slices.Contains(provides, record.ReaderInterface) || slices.Contains(provides, record.WriterInterface))
	})
	switch {
	case in.Err() != nil:
		return nil, in.Err()
	case index < 0:
		return nil, invalid("%s is not a type of record reader or writer", record.Quote(kind))
	case size > mostBytes || len(s.defined) == mostServices && s.defined[name] == nil:
		return nil, host.Errorf(hostabi.Limit, "a session can define %d record services, each with up to 1 MiB of properties", mostServices)
	}
	const weightPerByte = 32 // as for a schema
	s.tab.Reach(&s.largestService, size*weightPerByte*(len(s.defined)+1))
	service, err := Inline(s.services[index], s.call.Component(), values)
	if err != nil {
		return nil, err
	}
	if s.defined == nil {
		s.defined = map[string]any{}
	}
	closeService(s.defined[name])
	s.defined[name] = service
	return out, nil
}

func closeService(service any) {
	if closer, ok := service.(io.Closer); ok {
		_ = closer.Close()
	}
}

// Inline enables a service that is no part of a flow. Values have no
// expressions, and must be of properties that the service declares.
func Inline(service host.Service, owner host.Component, values map[string]string) (any, error) {
	settings := host.Settings{Component: owner, Values: map[string]string{}}
	properties := service.Descriptor.Properties
	for name := range values {
		if !slices.ContainsFunc(properties, func(p hostabi.Property) bool { return p.Name == name }) {
			return nil, invalid("%s has no property %s", service.Descriptor.Type, record.Quote(name))
		}
	}
	for _, property := range properties {
		value, given := values[property.Name]
		if !given {
			value = property.Default
		}
		switch {
		case !applies(property, settings.Values):
		case value == "" && property.Required:
			return nil, invalid("%s needs the property %q", service.Descriptor.Type, property.Name)
		case value == "":
		case len(property.Allowed) > 0 && !slices.Contains(property.Allowed, value):
			return nil, invalid("property %q must be one of %q", property.Name, property.Allowed)
		default:
			settings.Values[property.Name] = value
		}
	}
	if service.Validate != nil {
		if err := service.Validate(settings); err != nil {
			return nil, fmt.Errorf("%s: %w", service.Descriptor.Type, err)
		}
	}
	return service.Enable(settings)
}

// applies checks a property's conditions against the properties before it.
func applies(property hostabi.Property, values map[string]string) bool {
	return !slices.ContainsFunc(property.When, func(condition hostabi.Condition) bool {
		value, set := values[condition.Property]
		return !set || len(condition.Values) > 0 && !slices.Contains(condition.Values, value)
	})
}
