package nifi

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/hostabi/units"
	"github.com/weirflow/weir/runtime/flow"
	"github.com/weirflow/weir/runtime/flow/outline"
)

// adapter fits the outline of a NiFi flow to the types that Weir has.
type adapter struct {
	*reader
	names     flow.Names
	variables *variables
	// serviceNames counts the services that go by each name or id.
	serviceNames map[string]int
	hasInput     map[string]bool
}

func adapt(r *reader, catalog flow.Catalog) {
	a := &adapter{reader: r, names: flow.NewNames(catalog), variables: newVariables(r.flow), serviceNames: map[string]int{}, hasInput: map[string]bool{}}
	for g := range r.flow.All() {
		for _, service := range g.Services {
			a.serviceNames[service.Name]++
			a.serviceNames[service.ID]++
		}
		for _, connection := range g.Connections {
			a.hasInput[connection.To] = a.hasInput[connection.To] || connection.From != connection.To
		}
	}
	for g := range r.flow.All() {
		for _, c := range g.Typed() {
			a.adaptComponent(c)
		}
		processors := map[string]*outline.Component{}
		for _, c := range g.Processors {
			a.adaptSchedule(c)
			processors[c.ID], c.AutoTerminate, c.Retry.Relationships = c, a.existing(c, c.AutoTerminate), a.respell(c, c.Retry.Relationships)
		}
		for _, c := range g.Connections {
			if from := processors[c.From]; from != nil {
				c.Relationships = a.respell(from, c.Relationships)
			}
		}
		if len(g.Parameters) > 0 {
			r.warn(&g.Identity, "its variables are now parameters; an attribute hides one, as in NiFi, only if a processor of the flow has a property of its name")
		}
		nameEnds(g)
	}
	a.warnOfCaveats()
	liftParameters(r.flow)
}

func (a *adapter) adaptComponent(c *outline.Component) {
	from, descriptor := a.origins[c], a.names.Type(c)
	if descriptor == nil {
		a.lackType(c)
		for i, property := range c.Properties {
			c.Properties[i].Value = a.translate(c, property.Value, hostabi.ScopeFlowFile)
			if service := a.findService(from.group, property.Value); service != nil {
				c.Properties[i].Value = service.ID
			}
			a.markSensitive(c, c.Properties[i], from.sensitive[property.Name], nil)
		}
	} else {
		if c.Type = descriptor.Type; strings.Contains(from.class, ".") && !strings.HasPrefix(from.class, "org.apache.nifi.") {
			a.warn(&c.Identity, "%s is not NiFi's own, but is taken for the built-in %s; if it differs, write it as a module", from.class, c.Type)
		}
		if a.isFromMiNiFi(c) {
			a.adaptMiNiFi(c)
		}
		a.adaptProperties(c, descriptor)
	}
	switch {
	case from.annotation == "":
	case c.Type != rulesType:
		a.warn(&c.Identity, "the settings of its Advanced window are left out")
	default:
		rules, err := importRules(from.annotation, func(text string) string { return a.translate(c, text, hostabi.ScopeFlowFile) })
		if c.Properties = append(c.Properties, rules...); err != nil {
			a.fail(&c.Identity, "its advanced rules are left out, since %v; write them under %q", err, rulesProperty)
		}
	}
}

func (a *adapter) translate(c *outline.Component, text string, scope hostabi.Scope) string {
	if scope == "" || !strings.Contains(text, "${") {
		return text
	}
	return a.variables.replace(text, a.origins[c].group, scope)
}

// adaptProperties puts the declared ones first, in the type's order and under their current names.
func (a *adapter) adaptProperties(c *outline.Component, descriptor *hostabi.Descriptor) {
	from, values := a.origins[c], map[string]string{}
	var others outline.Properties
	// A name that is spelled exactly wins over one that only differs in letter case.
	exact := map[*hostabi.Property]string{}
	for _, property := range c.Properties {
		if declared := a.names.Property(c, property.Name); declared != nil && (exact[declared] == "" || declared.Name == property.Name) {
			exact[declared] = property.Name
		}
	}
	for _, property := range c.Properties {
		declared, sensitive := a.names.Property(c, property.Name), from.sensitive[property.Name]
		switch {
		case isHarmless(descriptor, property):
			continue
		case declared != nil && exact[declared] == property.Name:
			property = outline.Property{Name: declared.Name, Value: a.adaptValue(c, declared, property.Value)}
			values[declared.Name] = property.Value
		case declared == nil && (descriptor.Dynamic == nil || a.marksDynamic && from.declared[property.Name]):
			if property.Value == "" {
				continue
			}
			a.lackProperty(c, property.Name)
			others = append(others, property)
		default:
			if descriptor.Dynamic != nil {
				property.Value = a.translate(c, property.Value, descriptor.Dynamic.Expressions)
			}
			others = append(others, property)
		}
		a.markSensitive(c, property, sensitive, declared)
	}
	a.addFormerDefaults(c, values)
	c.Properties = append(a.declaredProperties(c, descriptor, values), others...)
	c.Sensitive = sortedSet(c.Sensitive)
}

// addFormerDefaults sets the unset properties whose default has changed since the file was written.
func (a *adapter) addFormerDefaults(c *outline.Component, values map[string]string) {
	for _, former := range a.origins[c].defaults {
		declared := a.names.Property(c, former.Name)
		if declared == nil || declared.Sensitive || declared.Service != "" {
			continue
		}
		if _, given := values[declared.Name]; !given && !meansTheSame(declared, former.Value, cmp.Or(declared.NiFiDefault, declared.Default)) {
			values[declared.Name] = a.adaptValue(c, declared, former.Value)
		}
	}
}

// declaredProperties adds NiFi's defaults, and leaves out those that have no effect.
func (a *adapter) declaredProperties(c *outline.Component, descriptor *hostabi.Descriptor, values map[string]string) (properties outline.Properties) {
	for _, declared := range descriptor.Properties {
		if _, given := values[declared.Name]; !given && declared.NiFiDefault != "" {
			values[declared.Name] = declared.NiFiDefault
		}
	}
	for _, declared := range descriptor.Properties {
		value, given := values[declared.Name]
		if given && (!isDefault(&declared, value) || applies(descriptor, declared.When, values)) {
			properties = append(properties, outline.Property{Name: declared.Name, Value: value})
		}
		if !given && declared.Kind == hostabi.KindAddress {
			a.warn(&c.Identity, "it listens only on %s, where NiFi listens on every address; to take requests from other machines, set %q to 0.0.0.0", declared.Default, declared.Name)
		}
		user := values[strings.Replace(declared.Name, "Password", "Username", 1)]
		if !given && declared.Sensitive && user != "" && a.format != FlowJSON && a.format != FlowXML {
			a.warn(&c.Identity, "it has a user but no %q, since NiFi leaves secrets out of a download; enter it again", declared.Name)
		}
	}
	return properties
}

func isDefault(declared *hostabi.Property, value string) bool {
	return value == "" || value == declared.NiFiDefault || meansTheSame(declared, value, declared.Default)
}

func meansTheSame(declared *hostabi.Property, a, b string) bool {
	if declared.Kind == hostabi.KindDuration {
		first, firstErr := units.ParseDuration(a)
		second, secondErr := units.ParseDuration(b)
		return firstErr == nil && secondErr == nil && first == second
	}
	return strings.EqualFold(strings.ReplaceAll(a, " ", ""), strings.ReplaceAll(b, " ", ""))
}

// applies reports whether conditions may hold. Only built-in types get here, and
// theirs form no cycle.
func applies(descriptor *hostabi.Descriptor, conditions []hostabi.Condition, values map[string]string) bool {
	return !slices.ContainsFunc(conditions, func(condition hostabi.Condition) bool {
		i := slices.IndexFunc(descriptor.Properties, func(p hostabi.Property) bool { return p.Name == condition.Property })
		if i < 0 || !applies(descriptor, descriptor.Properties[i].When, values) {
			return true
		}
		value := cmp.Or(values[condition.Property], descriptor.Properties[i].Default)
		isOpen := len(condition.Values) == 0 || strings.Contains(value, "#{") || strings.Contains(value, "${")
		return value == "" || !isOpen && !slices.ContainsFunc(condition.Values, func(wanted string) bool { return strings.EqualFold(wanted, value) })
	})
}

func (a *adapter) adaptValue(c *outline.Component, declared *hostabi.Property, value string) string {
	if service := a.findService(a.origins[c].group, value); declared.Service != "" && service != nil {
		if service.Name != "" && a.serviceNames[service.Name] == 1 && !strings.Contains(service.Name, "#{") {
			return service.Name
		}
		return service.ID
	}
	if declared.Kind == hostabi.KindSize {
		value = withUnit(value)
	}
	return a.translate(c, allowedSpelling(declared, value), declared.Expressions)
}

func (a *adapter) markSensitive(c *outline.Component, property outline.Property, marked bool, declared *hostabi.Property) {
	isDeclared := declared != nil && declared.Sensitive
	if marked || isDeclared {
		a.keepSecret(property.Value)
	}
	if marked && !isDeclared && (declared == nil || !isDefault(declared, property.Value)) {
		c.Sensitive = append(c.Sensitive, property.Name)
	}
}

func (a *adapter) adaptSchedule(c *outline.Component) {
	descriptor, usual := a.names.Type(c), noTime
	if descriptor != nil {
		usual = cmp.Or(descriptor.Period, noTime)
	}
	// Without input there are no events, and NiFi stays on the timer.
	if a.origins[c].eventDriven && a.hasInput[c.ID] {
		c.Schedule.Period = noTime
	}
	c.Schedule.Period = unlessTime(usual, c.Schedule.Period)
}

// existing leaves out the relationships that a processor had under earlier
// settings, which NiFi goes on listing as auto-terminated.
func (a *adapter) existing(c *outline.Component, names []string) []string {
	descriptor, values := a.names.Type(c), map[string]string{}
	if descriptor == nil {
		return names
	}
	for _, property := range c.Properties {
		values[property.Name] = property.Value
	}
	routes := descriptor.Dynamic != nil && descriptor.Dynamic.Routes && applies(descriptor, descriptor.Dynamic.RoutesWhen, values)
	return slices.DeleteFunc(a.respell(c, names), func(name string) bool {
		if number, err := strconv.Atoi(name); err == nil && descriptor.Numbered != "" {
			count, err := strconv.Atoi(values[descriptor.Numbered])
			return err == nil && number > count
		}
		_, isProperty := values[name]
		return (!routes || !isProperty) && !slices.ContainsFunc(descriptor.Relationships, func(r hostabi.Relationship) bool {
			return strings.EqualFold(r.Name, name) && applies(descriptor, r.When, values)
		})
	})
}

// respell gives relationships the letter case of their type, which MiNiFi's differs from.
func (a *adapter) respell(c *outline.Component, names []string) []string {
	descriptor := a.names.Type(c)
	if descriptor == nil || descriptor.Dynamic != nil && descriptor.Dynamic.Routes {
		return names
	}
	return sortedSet(each(names, func(name string) string {
		if a.isFromMiNiFi(c) && c.Type == "InvokeHTTP" && name == "success" {
			return "Original"
		}
		if i := slices.IndexFunc(descriptor.Relationships, func(r hostabi.Relationship) bool { return strings.EqualFold(r.Name, name) }); i >= 0 {
			return descriptor.Relationships[i].Name
		}
		return name
	}))
}

// nameEnds makes connections refer to names where those are unambiguous.
func nameEnds(g *outline.Group) {
	names, uses := map[string]string{}, map[string]int{}
	add := func(id, name string) {
		names[id] = name
		uses[id]++
		uses[name]++
	}
	for _, node := range g.Nodes() {
		add(node.ID, node.Name)
	}
	for _, child := range g.Groups {
		for _, port := range slices.Concat(child.InputPorts, child.OutputPorts) {
			add(port.ID, cmp.Or(child.Name, child.ID)+"/"+cmp.Or(port.Name, port.ID))
		}
	}
	for _, connection := range g.Connections {
		for _, end := range []*string{&connection.From, &connection.To} {
			if name := names[*end]; name != "" && uses[name] == 1 {
				*end = name
			}
		}
	}
}
