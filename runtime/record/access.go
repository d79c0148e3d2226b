package record

import (
	"fmt"
	"slices"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/internal/tab"
)

// SchemaSyntax reads and writes Avro's schema text. It is handed to each
// format, so that none depends on the package for Avro.
type SchemaSyntax struct {
	Parse  func(text string) (*Schema, error)
	Format func(*Schema) string
}

// The values of Schema Access Strategy that formats share.
const (
	InferSchema   = "infer-schema"
	InheritSchema = "inherit-record-schema"
	SchemaByName  = "schema-name"
	SchemaByText  = "schema-text-property"
)

// The values of Schema Write Strategy that formats share.
const (
	WriteNoSchema   = "no-schema"
	WriteSchemaName = "schema-name"
	WriteSchemaText = "full-schema-attribute"
)

// The properties that choose between those values.
const (
	AccessStrategy = "Schema Access Strategy"
	WriteStrategy  = "Schema Write Strategy"
)

const (
	registryProperty = "Schema Registry"
	nameProperty     = "Schema Name"
	textProperty     = "Schema Text"
)

// When makes the condition that a property has one of the values.
func When(property string, values ...string) []hostabi.Condition {
	return []hostabi.Condition{{Property: property, Values: values}}
}

// AccessProperties declares how a service finds its schema: by name, by text,
// or by one of its own strategies, of which the first is the default.
func AccessProperties(own ...string) []hostabi.Property {
	return []hostabi.Property{
		{
			Name: AccessStrategy, FormerNames: []string{"schema-access-strategy"}, Description: "Where the schema comes from.",
			Default: own[0], Allowed: append(slices.Clone(own), SchemaByName, SchemaByText),
		},
		{
			Name: registryProperty, FormerNames: []string{"schema-registry"}, Description: "The registry that has the schema.",
			Required: true, Service: RegistryInterface, When: When(AccessStrategy, SchemaByName),
		},
		{
			Name: nameProperty, FormerNames: []string{"schema-name"}, Description: "The schema's name in the registry.",
			Default: "${schema.name}", Expressions: hostabi.ScopeFlowFile, When: When(AccessStrategy, SchemaByName),
		},
		{
			Name: textProperty, FormerNames: []string{"schema-text"}, Description: "An Avro schema.",
			Default: "${avro.schema}", Expressions: hostabi.ScopeFlowFile, When: When(AccessStrategy, SchemaByText),
		},
	}
}

// WriterProperties is [AccessProperties] for a writer, with Schema Write
// Strategy. The first of the writer's own write strategies, if it has any, is
// the default.
func WriterProperties(own ...string) []hostabi.Property {
	allowed := append(slices.Clone(own), WriteNoSchema, WriteSchemaName, WriteSchemaText)
	return append(AccessProperties(InheritSchema), hostabi.Property{
		Name: WriteStrategy, Description: "How the schema is passed on with the FlowFile.", Default: allowed[0], Allowed: allowed,
	})
}

// Setting gives the value of a service's property for a FlowFile.
func Setting(settings host.Settings, property string, call host.Call, file hostabi.Handle) (string, error) {
	if template := settings.Templates[property]; template != nil {
		return call.Evaluate(template, file)
	}
	return settings.Values[property], nil
}

// Access is a service's properties for schemas and times. Tasks share it.
type Access struct {
	// Strategy is the value of Schema Access Strategy.
	Strategy string
	Formats  Formats

	settings host.Settings
	syntax   SchemaSyntax
	constant *Schema
	parsed   *lru.Cache[string, *Schema]
}

// The bounds of the cache of schemas that come in attributes.
const (
	cachedSchemas   = 32
	cachedTextBytes = 64 << 10
)

// NewAccess reads the properties of [AccessProperties] or [WriterProperties],
// and of [FormatProperties]. It needs no other service, so it also validates.
func NewAccess(settings host.Settings, syntax SchemaSyntax) (*Access, error) {
	formats, err := NewFormats(settings)
	if err != nil {
		return nil, err
	}
	a := &Access{Strategy: settings.Values[AccessStrategy], Formats: formats, settings: settings, syntax: syntax}
	if a.Strategy == SchemaByText && settings.Templates[textProperty] == nil {
		a.constant, err = a.parse(settings.Values[textProperty])
	} else if a.Strategy == SchemaByText {
		a.parsed, err = lru.New[string, *Schema](cachedSchemas)
	}
	return a, err
}

// MaxSchemaBytes bounds the text of a schema.
const MaxSchemaBytes = 4 << 20

// SchemaWeight is about the memory that parsing a schema takes.
func SchemaWeight(text string) int {
	const perByte = 32
	return perByte * min(len(text), MaxSchemaBytes)
}

func (a *Access) parse(text string) (*Schema, error) {
	if strings.TrimSpace(text) == "" {
		return nil, invalid("property %q is empty", textProperty)
	}
	schema, err := a.syntax.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("property %q: %w", textProperty, err)
	} else if schema.Type != TypeRecord {
		return nil, invalid("property %q must describe a record, not the type %s", textProperty, schema.Type)
	}
	return schema, nil
}

// Declared gives the schema that the properties name or spell out for a
// FlowFile. It is nil under the service's own strategies.
func (a *Access) Declared(call host.Call, file hostabi.Handle) (*Schema, error) {
	if a.Strategy == SchemaByName {
		return a.lookUp(call, file)
	} else if a.parsed == nil {
		return a.constant, nil
	}
	text, err := Setting(a.settings, textProperty, call, file)
	if err != nil {
		return nil, err
	} else if schema, found := a.parsed.Get(text); found {
		return schema, nil
	}
	parsing := tab.Tab{Payer: call}
	defer parsing.Close()
	parsing.Add(SchemaWeight(text))
	schema, err := a.parse(text)
	if err == nil && len(text) <= cachedTextBytes {
		a.parsed.Add(text, schema)
	}
	return schema, err
}

func (a *Access) lookUp(call host.Call, file hostabi.Handle) (*Schema, error) {
	name, err := Setting(a.settings, nameProperty, call, file)
	if err != nil {
		return nil, err
	} else if name == "" {
		return nil, invalid("property %q is empty for this FlowFile", nameProperty)
	}
	service, err := a.settings.Service(registryProperty)
	if err != nil {
		return nil, err
	}
	registry, ok := service.(Registry)
	if !ok {
		return nil, invalid("property %q does not name a schema registry", registryProperty)
	}
	return registry.Schema(name)
}

// NeedsSchema tells whether [Access.Attributes] will ask for the schema.
func (a *Access) NeedsSchema() bool {
	strategy := a.settings.Values[WriteStrategy]
	return strategy == WriteSchemaText || strategy == WriteSchemaName && a.Strategy != SchemaByName
}

// Attributes gives what Schema Write Strategy puts on a written FlowFile.
func (a *Access) Attributes(call host.Call, file hostabi.Handle, written SchemaSource) (map[string]string, error) {
	strategy := a.settings.Values[WriteStrategy]
	if strategy == WriteSchemaName && a.Strategy == SchemaByName {
		name, err := Setting(a.settings, nameProperty, call, file)
		return map[string]string{"schema.name": name}, err
	} else if !a.NeedsSchema() {
		return nil, nil
	}
	schema, err := written()
	switch {
	case err != nil:
		return nil, err
	case strategy == WriteSchemaText:
		return map[string]string{"avro.schema": a.syntax.Format(schema)}, nil
	case schema.Inferred || schema.Name == "":
		return nil, invalid("an inferred schema has no name; choose another %q", WriteStrategy)
	}
	return map[string]string{"schema.name": schema.Name}, nil
}
