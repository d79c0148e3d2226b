//go:build !wasm

package sdktest

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/hostabi"
)

// declaration describes a property, whether the descriptor or the user named it.
func (r *Rig) declaration(name string) (_ sdk.Property, dynamic bool) {
	for _, declared := range r.descriptor.Properties {
		if declared.Name == name {
			return declared, false
		}
	}
	if rules := r.descriptor.Dynamic; rules != nil {
		return sdk.Property{Name: name, Kind: rules.Kind, Expressions: rules.Expressions}, true
	}
	return sdk.Property{Name: name}, true
}

func (r *Rig) property(name string) (value string, set bool) {
	declared, _ := r.declaration(name)
	if !r.holds(declared.When) {
		return "", false
	}
	if value, set = r.Properties[name]; set {
		return value, true
	} else if r.Lookups[name] != nil {
		return name, true
	}
	return declared.Default, declared.Default != ""
}

func (r *Rig) holds(conditions []sdk.Condition) bool {
	return !slices.ContainsFunc(conditions, func(c sdk.Condition) bool {
		value, set := r.property(c.Property)
		return !set || len(c.Values) > 0 && !slices.Contains(c.Values, value)
	})
}

func (r *Rig) isConstant(name string) bool {
	declared, _ := r.declaration(name)
	value, set := r.property(name)
	return set && (declared.Expressions == "" || !strings.Contains(value, "${"))
}

func (r *Rig) dynamicProperties() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(r.Properties)), func(name string) bool {
		_, dynamic := r.declaration(name)
		return !dynamic
	})
}

func (r *Rig) checkProperties() error {
	var problems []error
	for _, name := range r.dynamicProperties() {
		if r.descriptor.Dynamic == nil {
			problems = append(problems, fmt.Errorf("%s has no property %q", r.descriptor.Type, name))
		}
	}
	for _, declared := range r.descriptor.Properties {
		if value, _ := r.property(declared.Name); declared.Required && value == "" && r.holds(declared.When) {
			problems = append(problems, fmt.Errorf("the property %q is required", declared.Name))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(r.Properties)) {
		declared, _ := r.declaration(name)
		if err := checkValue(declared, r.Properties[name]); err != nil && r.isConstant(name) {
			problems = append(problems, fmt.Errorf("property %q: %w", name, err))
		}
	}
	return errors.Join(problems...)
}

// checkValue covers the kinds on whose checking the SDK's accessors rely.
func checkValue(declared sdk.Property, text string) (err error) {
	if len(declared.Allowed) > 0 && !slices.Contains(declared.Allowed, text) {
		return fmt.Errorf("%q is not one of %q", text, declared.Allowed)
	}
	switch value := (sdk.Value{Text: text, IsSet: true}); declared.Kind {
	case hostabi.KindDuration:
		_, err = value.ParseDuration()
	case hostabi.KindSize:
		_, err = value.ParseSize()
	case hostabi.KindBoolean:
		if !value.Bool() && !strings.EqualFold(text, "false") {
			err = fmt.Errorf("%q is not true or false", text)
		}
	case hostabi.KindInteger, hostabi.KindCount, hostabi.KindPositive:
		_, err = value.ParseInt()
		least, bounded := map[hostabi.Kind]int64{hostabi.KindCount: 0, hostabi.KindPositive: 1}[declared.Kind]
		if err == nil && bounded && value.Int() < least {
			err = fmt.Errorf("%s is less than %d", text, least)
		}
	default:
	}
	return err
}

func (r *Rig) checkRelationship(name string) error {
	var names []string
	for _, declared := range r.descriptor.Relationships {
		if r.holds(declared.When) {
			names = append(names, declared.Name)
		}
	}
	if rules := r.descriptor.Dynamic; rules != nil && rules.Routes && r.holds(rules.RoutesWhen) {
		names = append(names, r.dynamicProperties()...)
	}
	count, _ := r.property(r.descriptor.Numbered)
	for i := range min(sdk.Value{Text: count, IsSet: true}.Int(), hostabi.MaxNumbered) {
		names = append(names, strconv.FormatInt(i+1, 10))
	}
	if !slices.Contains(names, name) {
		return fmt.Errorf("%q is not one of the processor's relationships, which are: %s", name, strings.Join(names, ", "))
	}
	return nil
}

var attributeReference = regexp.MustCompile(`\$\{[\w.-]+\}`)

// evaluate fills in each ${attribute}. Extra values hide attributes.
func (h *host) evaluate(text string, handle hostabi.Handle, extra map[string]string, inURL bool) string {
	require(!strings.Contains(attributeReference.ReplaceAllString(text, ""), "${") && !strings.Contains(text, "$${"),
		"%q needs more of Expression Language than ${attribute}; test it with `weir test`", text)
	values := map[string]string{}
	if handle != 0 {
		maps.Copy(values, h.file(handle).Attributes)
	}
	maps.Copy(values, extra)
	leads := strings.HasPrefix(text, "${")
	return attributeReference.ReplaceAllStringFunc(text, func(reference string) string {
		value := values[reference[2:len(reference)-1]]
		if inURL && !leads {
			value = sdk.EscapeURL(value)
		}
		leads = false
		return value
	})
}

func (h *host) property(name string, handle hostabi.Handle, extra map[string]string, inURL bool) (string, error) {
	value, set := h.rig.property(name)
	if !set {
		return "", hostabi.NotFound
	} else if h.rig.isConstant(name) {
		return value, nil
	}
	return h.evaluate(value, handle, extra, inURL), nil
}

func (h *host) Property(name []byte, handle hostabi.Handle, into []byte) int32 {
	value, err := h.property(string(name), handle, nil, false)
	return h.answer([]byte(value), err, into)
}

func (h *host) operateOnProperties(operation string, in *hostabi.FieldReader) (out hostabi.Fields, _ error) {
	switch r, subject := h.rig, in.Text(); operation {
	case hostabi.OpDynamicProperties:
		for _, name := range r.dynamicProperties() {
			out = out.Text(name)
		}
	case hostabi.OpPropertyWith, hostabi.OpPropertyURL:
		handle := in.Handle()
		value, err := h.property(subject, handle, readPairs(*in), operation == hostabi.OpPropertyURL)
		return out.Text(value), err
	case hostabi.OpEvaluate:
		handle := in.Handle()
		return out.Text(h.evaluate(subject, handle, readPairs(*in), false)), nil
	case hostabi.OpConstant:
		return out.Bool(r.isConstant(subject)), nil
	case hostabi.OpSensitive:
		declared, _ := r.declaration(subject)
		_, set := r.property(subject)
		return out.Bool(set && declared.Sensitive), nil
	case hostabi.OpMask:
		for _, declared := range r.descriptor.Properties {
			if secret, _ := r.property(declared.Name); declared.Sensitive && secret != "" {
				subject = strings.ReplaceAll(subject, secret, "********")
			}
		}
		return out.Text(subject), nil
	default:
		require(false, "the test kit lacks the operation %q; add it to the rig's Operations, or test it with `weir test`", operation)
	}
	return out, nil
}
