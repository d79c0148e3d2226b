package sandbox

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/hostabi/units"
)

const (
	maxManifestBytes    = 1 << 20
	maxNameBytes        = 256
	maxManifestProblems = 10
)

// lookupCacheProperties are the engine's, which caches for every lookup service.
var lookupCacheProperties = []hostabi.Property{
	{Name: hostabi.LookupCacheSize, FormerNames: []string{"dbrecord-lookup-cache-size"}, Extension: true, Kind: hostabi.KindCount, Default: "0", Description: "How many results to remember, misses included. 0 turns the cache off."},
	{Name: hostabi.LookupCacheExpiration, Extension: true, Kind: hostabi.KindDuration, Default: "5 min", Description: "How long a result is remembered. With 0 sec it does not expire."},
}

// AddHostProperties completes a module's descriptor, as loading the module does.
func AddHostProperties(descriptor *hostabi.Descriptor) {
	if slices.Contains(descriptor.Provides, hostabi.LookupService) {
		descriptor.Properties = append(descriptor.Properties, lookupCacheProperties...)
	}
}

// parseManifest decodes a module's answer to weir_describe and checks it,
// against itself and against the module's exports.
func parseManifest(encoded []byte, exports []string) (*hostabi.Manifest, error) {
	if len(encoded) == 0 {
		return nil, refuse("%s did not pass a manifest to reply", hostabi.ExportDescribe)
	}
	if len(encoded) > maxManifestBytes {
		return nil, refuse("its manifest is larger than the limit of %s", units.FormatSize(maxManifestBytes))
	}
	var manifest hostabi.Manifest
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.DisallowUnknownFields() // a misspelt "sensitive" must not pass
	if err := decoder.Decode(&manifest); err != nil {
		return nil, refuse("its manifest cannot be read: %.300s", strings.TrimPrefix(err.Error(), "json: "))
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return nil, refuse("its manifest cannot be read: more follows the JSON object, such as a C string's final zero")
	}

	check := manifestCheck{exports: exports}
	if len(manifest.Components) == 0 {
		check.report("it declares no components (in Go, call sdk.Export from init, not from main)")
	}
	types := map[string]bool{}
	for i := range manifest.Components {
		descriptor := &manifest.Components[i]
		AddHostProperties(descriptor)
		check.where = ""
		check.names(types, "component type", descriptor.Type, descriptor.FormerTypes...)
		check.component(descriptor)
	}
	if len(check.problems) > 0 {
		return nil, refuse("its manifest is wrong: %s", strings.Join(check.problems, "; "))
	}
	return &manifest, nil
}

type manifestCheck struct {
	exports  []string
	where    string
	problems []string
}

func (c *manifestCheck) report(format string, arguments ...any) {
	if len(c.problems) < maxManifestProblems {
		c.problems = append(c.problems, c.where+fmt.Sprintf(format, arguments...))
	}
}

// names checks a name and its former ones, and adds them to those taken.
func (c *manifestCheck) names(taken map[string]bool, what, current string, former ...string) {
	for _, name := range append([]string{current}, former...) {
		switch {
		case strings.TrimSpace(name) == "":
			c.report("a %s has no name", what)
		case len(name) > maxNameBytes:
			c.report("the %s %.40q… is longer than %d bytes", what, name, maxNameBytes)
		case name != strings.TrimSpace(name) || strings.ContainsFunc(name, unicode.IsControl):
			c.report("the %s %q has a control character or a space at one end", what, name)
		case taken[name]:
			c.report("the %s %q is declared twice", what, name)
		}
		taken[name] = true
	}
}

func oneOf[T ~string](c *manifestCheck, what string, value T, allowed ...T) {
	if value != "" && !slices.Contains(allowed, value) {
		c.report("%s is %.40q, not one of %q", what, value, allowed)
	}
}

func (c *manifestCheck) component(d *hostabi.Descriptor) {
	component := fmt.Sprintf("in %.60q", d.Type)
	c.where = component + ", "
	switch {
	case !d.IsService() && !slices.Contains(c.exports, hostabi.ExportTrigger):
		c.report("a processor needs the export %s", hostabi.ExportTrigger)
	case slices.Contains(d.Provides, hostabi.LookupService) && !slices.Contains(c.exports, hostabi.ExportLookup):
		c.report("a lookup service needs the export %s", hostabi.ExportLookup)
	case d.IsService() && len(d.Relationships) > 0:
		c.report("a service cannot have relationships")
	}
	oneOf(c, "input", d.Input, hostabi.InputRequired, hostabi.InputAllowed, hostabi.InputForbidden)
	for _, need := range d.Needs {
		oneOf(c, "a need", need, hostabi.NeedFiles, hostabi.NeedSockets, hostabi.NeedHTTP, hostabi.NeedListen)
	}
	if d.Period != "" {
		if _, err := units.ParseDuration(d.Period); err != nil {
			c.report("the period is wrong: %.200s", err)
		}
	}

	taken, properties := map[string]bool{}, map[string]bool{}
	for _, property := range d.Properties {
		c.names(taken, "property", property.Name, property.FormerNames...)
		properties[property.Name] = true
	}
	clear(taken)
	for _, relationship := range d.Relationships {
		c.names(taken, "relationship", relationship.Name)
		c.conditions(relationship.When, properties)
	}
	c.conditions(d.AnyDestinationWhen, properties)
	if d.Numbered != "" && !slices.ContainsFunc(d.Properties, func(p hostabi.Property) bool {
		return p.Name == d.Numbered && p.Kind == hostabi.KindPositive && p.Expressions == ""
	}) {
		c.report("numbered must name a property of the kind %q, without expressions", hostabi.KindPositive)
	}
	if dynamic := d.Dynamic; dynamic != nil {
		c.where = component + ", for dynamic properties, "
		c.value(dynamic.Kind, dynamic.Expressions)
		c.conditions(dynamic.RoutesWhen, properties)
	}
	for _, property := range d.Properties {
		c.where = fmt.Sprintf("%s, property %.60q, ", component, property.Name)
		c.value(property.Kind, property.Expressions)
		c.conditions(property.When, properties)
		c.conditions(property.KindWhen, properties)
		if property.Default != "" && len(property.Allowed) > 0 && !slices.Contains(property.Allowed, property.Default) {
			c.report("the default %.40q is not an allowed value", property.Default)
		}
	}
}

func (c *manifestCheck) value(kind hostabi.Kind, scope hostabi.Scope) {
	oneOf(c, "kind", kind,
		hostabi.KindInteger, hostabi.KindCount, hostabi.KindPositive, hostabi.KindBoolean,
		hostabi.KindDuration, hostabi.KindSize, hostabi.KindRegex, hostabi.KindCharset, hostabi.KindResource,
		hostabi.KindDirectory, hostabi.KindFile, hostabi.KindLog, hostabi.KindDatabase, hostabi.KindHost, hostabi.KindAddress, hostabi.KindBrokers, hostabi.KindPort, hostabi.KindURL)
	oneOf(c, "expressions", scope, hostabi.ScopeEnvironment, hostabi.ScopeFlowFile)
}

func (c *manifestCheck) conditions(conditions []hostabi.Condition, properties map[string]bool) {
	for _, condition := range conditions {
		if !properties[condition.Property] {
			c.report("a condition names the undeclared property %.60q", condition.Property)
		}
	}
}
