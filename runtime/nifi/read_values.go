package nifi

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/weirflow/weir/runtime/flow"
	"github.com/weirflow/weir/runtime/flow/outline"
)

var (
	encrypted     = regexp.MustCompile(`^enc\{.*\}$`)
	parameterSign = regexp.MustCompile(`#+\{[^}]*\}`)
)

// A secret that the file does not give in the clear is masked, so that nothing
// runs without it.
func (r *reader) readProperties(c *outline.Component, config *element) {
	from := r.origins[c]
	from.declared, from.sensitive = map[string]bool{}, map[string]bool{}
	for _, descriptor := range config.pairs("propertyDescriptors", "descriptors") {
		if value := descriptor.value.raw("defaultValue"); value != "" {
			from.defaults = append(from.defaults, outline.Property{Name: descriptor.key, Value: value})
		}
		from.declared[descriptor.key], from.sensitive[descriptor.key] = descriptor.value.is("dynamic", "false"), descriptor.value.is("sensitive", "true")
		r.marksDynamic = r.marksDynamic || descriptor.value.is("dynamic", "true")
	}
	places := map[string]int{}
	for _, property := range config.pairs("properties", "property") {
		value := flow.Masked
		switch given := property.value; {
		case given == nil && (!r.isExport || !from.sensitive[property.key]):
			continue
		case given == nil:
		case encrypted.MatchString(given.text):
			from.sensitive[property.key] = true
			r.keepSecret(given.text)
			r.warn(&c.Identity, "property %q is encrypted with NiFi's own key, so it is masked; enter it again", property.key)
		case r.predatesParameters:
			value = escapeParameters(given.text)
		default:
			value = cmp.Or(given.raw("value"), given.text)
		}
		// MiNiFi gives some properties a list of values.
		if i, repeated := places[property.key]; repeated {
			r.fail(&c.Identity, "property %q has more than one value, and only the last is kept", property.key)
			c.Properties[i].Value = value
			continue
		}
		places[property.key] = len(c.Properties)
		c.Properties = append(c.Properties, outline.Property{Name: property.key, Value: value})
	}
}

// escapeParameters keeps "#{" as plain text.
func escapeParameters(text string) string {
	return parameterSign.ReplaceAllStringFunc(text, func(reference string) string {
		return reference[:strings.IndexByte(reference, '{')] + reference
	})
}

func (r *reader) readContexts() {
	elements := r.listed(r.top, "parameterContexts", "parameterContext")
	if r.format == Definition || r.format == Snapshot { // These keep them by name.
		if len(elements) == 1 && !elements[0].listed {
			elements = elements[0].children
		}
	}
	// flow.xml refers to a context by its id, and the others by its name.
	names := map[string]string{}
	for _, e := range slices.Concat(elements, r.top.all("Parameter Contexts")) {
		context := r.readContext(e)
		if names[context.Name] != context.Name {
			names[idOf(e)], names[context.Name] = context.Name, context.Name
			r.flow.Contexts = append(r.flow.Contexts, context)
		}
	}
	resolve := func(reference string) string {
		if names[reference] == "" {
			names[reference] = reference
			r.flow.Contexts = append(r.flow.Contexts, &outline.Context{Name: reference})
			r.warn(&r.flow.Identity, "the parameter context %q is not in the file, so it is empty; add its parameters", reference)
		}
		return names[reference]
	}
	for _, context := range r.flow.Contexts {
		for i, inherited := range context.Inherits {
			context.Inherits[i] = resolve(oneLine(inherited))
		}
	}
	for g := range r.flow.All() {
		if g.Context != "" {
			g.Context = resolve(g.Context)
		}
	}
}

func (r *reader) readContext(e *element) *outline.Context {
	context := &outline.Context{
		Name: oneLine(cmp.Or(e.get("name"), e.name)), Comments: outline.Text(e.raw("description")),
		Inherits: e.texts("inheritedParameterContexts", "inheritedParameterContextId"),
	}
	place := &outline.Identity{Line: e.line}
	if e.get("parameterProvider", "parameterProviderId") != "" {
		r.warn(place, "the parameter context %q is no longer updated by its provider; take its values from env or file", context.Name)
	}
	seen := map[string]bool{}
	for _, member := range e.all("parameters", "parameter") {
		parameter := outline.Parameter{Name: member.raw("name"), Sensitive: member.is("sensitive", "true"), Comments: outline.Text(member.raw("description"))}
		place := &outline.Identity{Line: member.line}
		if seen[parameter.Name] || !flow.IsParameterName(parameter.Name) {
			r.warn(place, "the parameter %q is left out, since its name is repeated or is not one that #{…} can refer to", parameter.Name)
			continue
		}
		seen[parameter.Name] = true
		value := member.child("value")
		if value != nil {
			parameter.Value = new(outline.Text(value.text))
			parameter.Sensitive = parameter.Sensitive || encrypted.MatchString(value.text)
		}
		if parameter.Sensitive {
			r.keepSecret(member.raw("value"))
			if value == nil || encrypted.MatchString(value.text) {
				parameter.Value = new(outline.Text(flow.Masked))
			}
		}
		if member.child("referencedAssets") != nil {
			r.warn(place, "the parameter %q stands for files that NiFi keeps; copy them, and set it to their paths", parameter.Name)
		}
		context.Parameters = append(context.Parameters, parameter)
	}
	return context
}
