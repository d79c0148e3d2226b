package jsondoc

import (
	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

const (
	schemaStrategy = "Schema Access Strategy"
	schemaName     = "Schema Name"
	schemaRegistry = "JSON Schema Registry"
	schemaContent  = "JSON Schema"
	schemaVersion  = "JSON Schema Version"
	inputFormat    = "Input Format"

	byContent = "SCHEMA_CONTENT_PROPERTY"
	byName    = "SCHEMA_NAME_PROPERTY"

	validationErrors = "json.validation.errors"
)

func validateJSON() sdk.Processor {
	return sdk.Processor{
		Descriptor: sdk.Descriptor{
			Type: "ValidateJson", FormerTypes: kit.NiFiClass("ValidateJson"),
			Summary: "Routes JSON by whether it fits a JSON Schema.",
			Properties: []sdk.Property{
				{Name: schemaStrategy, Default: byContent, Allowed: []string{byContent, byName}, Description: "Where the schema comes from."},
				{
					Name: schemaName, Default: "${schema.name}", Expressions: hostabi.ScopeFlowFile, When: kit.When(schemaStrategy, byName),
					Description: "The schema's name in the registry.",
				},
				{
					Name: schemaRegistry, Required: true, Service: "JsonSchemaRegistry", When: kit.When(schemaStrategy, byName),
					Description: "The registry that has the schema.",
				},
				{
					Name: schemaContent, Required: true, Kind: hostabi.KindResource, Exposed: true, When: kit.When(schemaStrategy, byContent),
					Description: "The schema, or the path of a file with it. A $ref must stay inside it.",
				},
				{
					Name: schemaVersion, FormerNames: []string{"Schema Version"}, Default: "DRAFT_2020_12", When: kit.When(schemaStrategy, byContent),
					Allowed:     []string{"DRAFT_4", "DRAFT_6", "DRAFT_7", "DRAFT_2019_09", "DRAFT_2020_12"},
					Description: "The draft of a schema without $schema. Formats such as email are checked only up to draft 7.",
				},
				{
					Name: inputFormat, Default: wholeFlowFile, Allowed: []string{wholeFlowFile, jsonLines},
					Description: "Whether the content is one document, or has one on each line. The first line that does not fit decides.",
				},
				maxStringProperty(),
			},
			Relationships: []sdk.Relationship{
				{Name: "valid", Description: "A FlowFile that fits."},
				{Name: "invalid", Description: "A FlowFile that does not."},
				{Name: sdk.Failure, Description: "A FlowFile that is not JSON, or whose schema is not found."},
			},
			Writes: []sdk.Attribute{{Name: validationErrors, Description: "If it is invalid, the first mistakes with their places."}},
		},
		Validate: func(c sdk.Context) error {
			if c.Property(schemaStrategy).Text == byName {
				return nil
			}
			version := c.Property(schemaVersion).Text
			_, err := sdk.Call("jsonschema.check", sdk.Arguments().Text(schemaContent).Text(version))
			return err
		},
		Start: startValidation,
	}
}

func startValidation(c sdk.Context) (sdk.Trigger, error) {
	isNamed, version := c.Property(schemaStrategy).Text == byName, c.Property(schemaVersion).Text
	lines, maxString := c.Property(inputFormat).Text == jsonLines, c.Property(maxStringLength).Size()
	return sdk.Each(func(s sdk.Session, file sdk.FlowFile) (string, error) {
		operation, property, choice := "jsonschema.validate", schemaContent, version
		if isNamed {
			name, err := kit.Text(file, schemaName)
			if err != nil {
				return "", err
			}
			operation, property, choice = "jsonschema.validate_named", schemaRegistry, string(name)
		}
		answer, err := sdk.Call(operation, sdk.Arguments().Text(property).Text(choice).Int(int64(file)).Bool(lines).Int(maxString))
		if err != nil || !answer.More() {
			return "valid", err
		}
		mistakes := answer.Text()
		file.SetAttribute(validationErrors, mistakes)
		s.Warn("FlowFile " + file.Attribute("uuid") + " is invalid: " + mistakes)
		return "invalid", nil
	}), nil
}
