package flow

import (
	"slices"
	"strings"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/expr"
)

// verdict is a yes or no that an earlier problem can leave open. Nothing is
// reported on the strength of an open one.
type verdict int

const (
	no verdict = iota
	unknown
	yes
)

// slot is one declared property of one component.
type slot struct {
	given    value
	settled  bool
	present  verdict
	property Property
	// kind is the declared one, if that applies.
	kind hostabi.Kind
}

// propertyValues is the properties of a component whose type is known.
type propertyValues struct {
	*part
	slots   []slot
	dynamic []value
}

// readProperties gives nil if the type is unknown.
func (p *part) readProperties() *propertyValues {
	if p.info == nil || !p.spend(p.spec.line, stepCost*len(p.info.Descriptor.Properties)) {
		return nil
	}
	v := &propertyValues{part: p, slots: make([]slot, len(p.info.Descriptor.Properties))}
	p.checkable = p.succeeds(v.readAll) && !p.spec.partial
	return v
}

func (v *propertyValues) readAll() {
	v.assign()
	for i := range v.slots {
		if v.settle(i) == yes {
			v.Properties = append(v.Properties, v.slots[i].property)
		}
	}
	for _, given := range v.dynamic {
		dynamic := v.info.Descriptor.Dynamic
		property, present := v.read(given, &hostabi.Property{Name: given.key, Kind: dynamic.Kind, Expressions: dynamic.Expressions, Exposed: dynamic.Exposed})
		if property.Dynamic = true; present == yes {
			v.Properties = append(v.Properties, property)
			v.grantPlace(property, dynamic.Kind, nil)
		}
	}
	v.grantPlaces()
}

// assign sorts the file's properties into declared and user-named ones.
func (v *propertyValues) assign() {
	var undeclared []value
	for _, given := range v.spec.properties {
		if i, declared := v.info.properties.find(given.key); !declared {
			undeclared = append(undeclared, given)
		} else if first := v.slots[i].given; first.key != "" {
			v.fail(given.line, "%s and %s on line %d are the same property", quote(given.key), quote(first.key), first.line)
		} else {
			v.slots[i].given = given
		}
	}
	for _, given := range undeclared {
		v.assignUndeclared(given)
	}
}

func (v *propertyValues) assignUndeclared(given value) {
	descriptor := v.info.Descriptor
	i, meant := v.types.misspelt(v.info, given.key)
	isFree := meant != nil && v.slots[i].given.key == ""
	switch {
	case descriptor.Dynamic == nil || isFree && (meant.Sensitive || meant.Required && meant.Default == ""):
		nearest := ""
		if meant != nil {
			nearest = meant.Name
		}
		v.fail(given.line, "%s has no property %s%s", descriptor.Type, quote(given.key), advice(nearest, v.info.propertyNames))
		if isFree {
			v.slots[i].settled, v.slots[i].present = true, unknown
		}
	case strings.TrimSpace(given.key) == "":
		v.fail(given.line, "a property needs a name")
	default:
		if isFree {
			v.warn(given.line, "%s is taken as a user-named property%s", quote(given.key), advice(meant.Name, nil))
		}
		if given.isSet() || given.unreadable {
			v.dynamic = append(v.dynamic, given)
		} else {
			v.fail(given.line, `property %s has no value; write "" for empty text`, quote(given.key))
		}
	}
}

// settle works out a declared property, after those that it depends on.
func (v *propertyValues) settle(i int) verdict {
	s, declared := &v.slots[i], &v.info.Descriptor.Properties[i]
	if s.settled {
		return s.present
	}
	s.settled = true
	applies, unmet := v.holds(declared.When)
	if applies == no {
		if s.given.isSet() {
			v.warn(s.given.line, "property %s has no effect unless %s", quote(declared.Name), describeCondition(unmet))
		}
		return no
	}
	if hasKind, _ := v.holds(declared.KindWhen); hasKind != yes {
		declared = new(*declared)
		declared.Kind = ""
	}
	s.kind = declared.Kind
	if s.property, s.present = v.read(s.given, declared); s.present == no && declared.Default != "" {
		s.property, s.present = v.readDefault(i)
	}
	if applies == unknown || v.spec.partial {
		s.present = unknown
	} else if s.present == no && declared.Required {
		s.present = unknown
		v.reportMissing(s.given, declared)
	}
	return s.present
}

func (v *propertyValues) reportMissing(given value, declared *hostabi.Property) {
	if given.key == "" {
		v.fail(v.spec.line, "property %s is required", quote(declared.Name))
	} else if match := soleParameter.FindStringSubmatch(given.text); match != nil {
		v.fail(given.line, "property %s is required, but the parameter %s has no value", quote(declared.Name), quote(match[1]))
	} else {
		v.fail(given.line, "property %s is required, but has no value", quote(declared.Name))
	}
}

// holds tests conditions, and gives the first that fails.
func (v *propertyValues) holds(conditions []hostabi.Condition) (verdict, hostabi.Condition) {
	all := yes
	for _, condition := range conditions {
		i, declared := v.info.properties.find(condition.Property)
		if !declared || !v.spend(v.spec.line, 1+len(condition.Values)) {
			return no, condition
		}
		present := v.settle(i)
		// An expression could give any of the values.
		if value := v.slots[i].property.Value; present == no || present == yes && value.IsConstant() &&
			len(condition.Values) > 0 && !slices.Contains(condition.Values, value.Prefix()) {
			return no, condition
		}
		all = min(all, present)
	}
	return all, hostabi.Condition{}
}

func describeCondition(condition hostabi.Condition) string {
	if len(condition.Values) == 0 {
		return quote(condition.Property) + " is set"
	}
	return quote(condition.Property) + " is " + list(condition.Values, "or")
}

func (v *propertyValues) readDefault(i int) (Property, verdict) {
	declared := &v.info.Descriptor.Properties[i]
	property := Property{Name: declared.Name, Value: v.info.defaults[i], Sensitive: declared.Sensitive}
	if property.Value == nil {
		template, err := expr.Compile(declared.Default, expr.Options{Expressions: declared.Expressions != ""})
		if err != nil {
			v.fail(v.spec.line, "the default of property %s is wrong: %v", quote(declared.Name), err)
			return property, unknown
		}
		property.Value, v.info.defaults[i] = template, template
	}
	if !v.spend(v.spec.line, len(declared.Default)) {
		return property, unknown
	} else if declared.Service != "" {
		return v.referToService(property, v.spec.line, declared.Service)
	}
	return property, yes
}

// read opens, compiles and checks a value from the file.
func (v *propertyValues) read(given value, declared *hostabi.Property) (Property, verdict) {
	property := Property{Name: declared.Name, Sensitive: declared.Sensitive || v.spec.sensitive[given.key] || IsSealed(given.text)}
	if given.unreadable {
		v.failures++
		return property, unknown
	} else if !given.isSet() {
		return property, no
	}
	if property.Given = true; !property.Sensitive {
		property.Written = given.text
	}
	use := usage{label: "property " + quote(declared.Name), expressions: declared.Expressions != "", sensitive: property.Sensitive}
	if declared.Exposed && v.spec.sensitive[given.key] {
		v.fail(given.line, "%s cannot be sensitive: it is copied into FlowFiles, which are stored and shown as they are; "+
			"give the secret to the component that needs it", use.label)
		return property, unknown
	}
	if IsSealed(given.text) && !declared.Sensitive && !v.spec.sensitive[given.key] {
		use.label += " (sealed until it is entered again)"
	}
	var ok bool
	if property.Value, ok = v.compileValue(given, use); !ok {
		return property, unknown
	}
	text, isConstant := property.Value.Prefix(), property.Value.IsConstant()
	takesAnyText := declared.Kind == "" && declared.Allowed == nil && declared.Service == ""
	switch {
	case property.Value.Unset(), isConstant && text == "" && !takesAnyText && declared.Kind != hostabi.KindRegex:
		return property, no
	case declared.Service != "":
		return v.referToService(property, given.line, declared.Service)
	case !isConstant:
		return property, yes
	}
	normal, err := v.checkValue(text, declared)
	if err != nil {
		if property.Sensitive {
			v.fail(given.line, "%s: %s", use.label, describeHidden(declared))
		} else {
			v.fail(given.line, "%s: %s", use.label, describe(text, err))
		}
		return property, unknown
	} else if normal != text {
		property.Value = expr.Constant(normal)
	}
	return property, yes
}

func (v *propertyValues) compileValue(given value, use usage) (*expr.Template, bool) {
	if !use.sensitive {
		if given.text == Masked {
			v.warn(given.line, "%s holds the mask that exports use; if that stands for a value, enter it again", use.label)
		}
		return v.template(given, use)
	}
	var err error
	if given.text, err = v.open(given); err != nil {
		v.fail(given.line, "%s: %v", use.label, err)
		return nil, false
	}
	template, ok := v.template(given, use)
	if !isReference(given.text, use.expressions) {
		v.reveal(given.text)
	}
	if ok && template.IsConstant() {
		v.reveal(template.Prefix())
	}
	return template, ok
}

// lineAbout gives the line of the property that a message names, or else the
// component's own.
func (p *part) lineAbout(message string) int {
	line, longest := p.spec.line, 0
	for _, given := range p.spec.properties {
		if p.spend(line, 1) && len(given.key) > longest && strings.Contains(message, given.key) {
			line, longest = given.line, len(given.key)
		}
	}
	return line
}
