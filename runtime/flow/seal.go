package flow

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Seal rewrites each sensitive value of a flow file by seal, and keeps the rest
// of the file, its line numbers included. The result is UTF-8.
//
// seal also gets the values that are already sealed or Masked, wherever they
// stand, and every property that the catalog, which may be nil, does not know.
// It does not get a value that only refers to a parameter or an attribute. where
// names the value's place, and changes only with the names and ids that it holds.
//
// If Parse finds problems, they are the error: a secret could then be anywhere.
func Seal(source []byte, catalog Catalog, seal func(where, plain string) (string, error)) ([]byte, error) {
	return rewrite(source, func(d *Document) []value { return d.sensitiveValues(newTypeIndex(catalog, new(report))) }, seal)
}

// SealKnown is Seal for the parameters and properties that hold one of the
// secrets in the clear, whether or not they are sensitive.
func SealKnown(source []byte, secrets []string, seal func(where, plain string) (string, error)) ([]byte, error) {
	return rewrite(source, func(d *Document) []value {
		var values []value
		for _, parameter := range d.parameters {
			values = append(values, parameter.value)
		}
		for _, component := range d.components {
			values = append(values, component.properties...)
		}
		return slices.DeleteFunc(values, func(v value) bool {
			return IsSealed(v.text) || !slices.ContainsFunc(secrets, func(secret string) bool { return holds(v.text, secret) })
		})
	}, seal)
}

// SharedSecrets gives, for each place that has a sealed value through an alias,
// the place that the value was sealed for.
func SharedSecrets(source []byte) map[string]string {
	origins := map[string]string{}
	if !bytes.Contains(source, []byte("&")) {
		return origins
	}
	if document, _ := Parse(source); document != nil {
		for where, first := range document.shared {
			origins[where.String()] = first.String()
		}
	}
	return origins
}

// holds takes a short secret inside other text for chance.
func holds(text, secret string) bool {
	const short = 8
	return text == secret || len(secret) >= short && strings.Contains(text, secret)
}

func rewrite(source []byte, choose func(*Document) []value, seal func(where, plain string) (string, error)) ([]byte, error) {
	document, problems := Parse(source)
	if problems.Invalid() {
		return nil, problems
	}
	replacements := map[*yaml.Node]string{}
	for _, v := range choose(document) {
		if _, done := replacements[v.node]; done || v.text == "" {
			continue
		}
		text, err := seal(document.places[v.node].String(), v.text)
		if err != nil {
			return nil, err
		}
		replacements[v.node] = text
	}
	return document.replace(replacements)
}

func (d *Document) sensitiveValues(types *typeIndex) []value {
	var values []value
	for _, parameter := range d.parameters {
		if parameter.sensitive || parameter.value.text == Masked {
			values = append(values, parameter.value)
		}
	}
	for _, component := range d.components {
		if len(component.properties) == 0 {
			continue
		}
		info := types.find(component)
		for _, given := range component.properties {
			sensitive, expressions := types.sensitivity(info, given.key)
			if (sensitive || component.sensitive[given.key]) && !isReference(given.text, expressions) || IsSealed(given.text) || given.text == Masked {
				values = append(values, given)
			}
		}
	}
	return values
}

// sensitivity errs toward secrecy, since a flow with invalid components can be stored.
func (t *typeIndex) sensitivity(info *typeInfo, name string) (sensitive, expressions bool) {
	if info == nil {
		return true, false
	}
	if i, declared := info.properties.find(name); declared {
		property := info.Descriptor.Properties[i]
		return property.Sensitive, property.Expressions != ""
	}
	if info.Descriptor.Dynamic == nil {
		return true, false
	}
	_, meant := t.misspelt(info, name)
	return meant != nil && meant.Sensitive, info.Descriptor.Dynamic.Expressions != ""
}

var soleAttribute = regexp.MustCompile(`^\$\{[\pL\pN._-]+\}$`)

// isReference reports whether a sensitive value only says where its secret is.
func isReference(text string, expressions bool) bool {
	return soleParameter.MatchString(text) || expressions && soleAttribute.MatchString(text)
}
