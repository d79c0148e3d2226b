type: ConvertRecord
properties: {Record Reader: csv, Record Writer: json}
services:
  - name: schemas
    type: AvroSchemaRegistry
    properties:
      city: '{"type": "record", "name": "city", "fields": [{"name": "zip", "type": "string"}, {"name": "people", "type": "int"}]}'
  - {name: csv, type: CSVReader, properties: {Schema Access Strategy: schema-name, Schema Registry: schemas, Treat First Line as Header: true}}
  - {name: json, type: JsonRecordSetWriter}
cases:
  - name: gives the schema that an attribute names
    input: [{content: "zip,people\n10115,26000\n", attributes: {schema.name: city}}]
    expect: {success: [{json: [{zip: "10115", people: 26000}]}]}
