type: ValidateJson
cases:
  - name: routes by a schema
    properties:
      JSON Schema: '{"required": ["id"], "properties": {"id": {"type": "integer"}}}'
    input: ['{"id": 7}', '{"id": "seven"}', 'not JSON']
    expect:
      valid: ['{"id": 7}']
      invalid: [{content: '{"id": "seven"}', attributes: {json.validation.errors: {matches: 'id.*integer'}}}]
      failure: [not JSON]

  - name: follows references inside the schema
    properties:
      JSON Schema: |
        {"$ref": "#/$defs/node", "$defs": {"node": {
          "properties": {"next": {"$ref": "#/$defs/node"}, "n": {"minimum": 1}}, "unevaluatedProperties": false}}}
    input: ['{"next":{"n":1}}', '{"next":{"n":0}}', '{"next":{"m":1}}']
    expect:
      valid: ['{"next":{"n":1}}']
      invalid:
        - {content: '{"next":{"n":0}}', attributes: {json.validation.errors: {matches: next.n}}}
        - {content: '{"next":{"m":1}}', attributes: {json.validation.errors: {matches: next}}}

  - name: reads the schema by the chosen draft
    properties: {JSON Schema Version: DRAFT_4, JSON Schema: '{"maximum": 5, "exclusiveMaximum": true}'}
    input: ['4', '5']
    expect: {valid: ['4'], invalid: [{content: '5', attributes: {json.validation.errors: {matches: '5'}}}]}

  - name: checks formats in draft 7, which the schema names
    properties: {JSON Schema: '{"$schema": "http://json-schema.org/draft-07/schema#", "format": "date"}'}
    input: ['"2026-02-28"', '"2026-02-30"']
    expect: {valid: ['"2026-02-28"'], invalid: [{attributes: {json.validation.errors: {matches: date}}}]}

  - name: takes formats as notes in later drafts
    properties: {JSON Schema: '{"format": "date"}'}
    input: ['"soon"']
    expect: {valid: ['"soon"']}

  - name: takes Java's patterns, and comments in the content
    properties: {JSON Schema: '{"items": {"pattern": "^(?!tmp)\\p{Lower}+$"}}'}
    input: ['["log"] // fine', '["tmpa"]']
    expect: {valid: ['["log"] // fine'], invalid: [{attributes: {json.validation.errors: {matches: pattern}}}]}

  - name: reads the schema from a file
    properties: {JSON Schema: '#{dir}/list.json'}
    files: {list.json: '{"type": "array"}'}
    input: ['[]', '{}']
    expect: {valid: ['[]'], invalid: [{attributes: {json.validation.errors: {matches: array}}}]}

  - name: checks each line
    properties: {JSON Schema: '{"type": "object"}', Input Format: JSON_LINES}
    input: ["{}\n\n{}\n", "{}\n\n[]\n"]
    expect: {valid: ["{}\n\n{}\n"], invalid: [{attributes: {json.validation.errors: {matches: line 3}}}]}

  - name: takes the schema from a registry
    services: [{name: schemas, type: StandardJsonSchemaRegistry, properties: {list: '{"type": "array"}'}}]
    properties: {Schema Access Strategy: SCHEMA_NAME_PROPERTY, JSON Schema Registry: schemas}
    input:
      - {content: '[]', attributes: {schema.name: list}}
      - {content: '1', attributes: {schema.name: list}}
      - {content: '2', attributes: {schema.name: other}}
    expect: {valid: ['[]'], invalid: [{content: '1', attributes: {json.validation.errors: {matches: array}}}], failure: ['2']}

  - name: unlike NiFi, refuses a reference to a file
    properties: {JSON Schema: '{"$ref": "file://#{dir}/other.json"}'}
    files: {other.json: '{}'}
    expectInvalid: nothing is loaded from outside it

  - name: unlike NiFi, refuses a schema with a mistake
    properties: {JSON Schema: '{"properties": {"a": {"required": true}}}'}
    expectInvalid: "at '/properties/a/required'"

  - name: unlike NiFi, fails for a second document
    properties: {JSON Schema: '{"type": "object"}'}
    input: ["{}\n[]"]
    expect: {failure: ["{}\n[]"]}
