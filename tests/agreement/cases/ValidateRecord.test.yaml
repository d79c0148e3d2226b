type: ValidateRecord
services: [{name: reader, type: JsonTreeReader}, {name: writer, type: JsonRecordSetWriter}]
properties:
  Record Reader: reader
  Record Writer: writer
  Schema Access Strategy: schema-text-property
  Schema Text: '{"type": "record", "name": "r", "fields": [{"name": "id", "type": "int"}, {"name": "note", "type": ["null", "string"]}]}'
cases:
  - name: parts the records that lack a field
    input: ['[{"id": 1, "note": "a"}, {"note": "b"}]']
    expect:
      invalid: [{content: '[{"note":"b"}]', attributes: {mime.type: application/json, record.count: 1}}]
      valid: [{content: '[{"id":1,"note":"a"}]', attributes: {mime.type: application/json, record.count: 1}}]
  - name: refuses a wrong type
    input: ['[{"id": "x", "note": "a"}]']
    expect:
      invalid: [{content: '[{"id":"x","note":"a"}]', attributes: {mime.type: application/json, record.count: 1}}]
  - name: refuses a number as text, when strict
    input: ['[{"id": "1", "note": "a"}]']
    expect:
      invalid: [{content: '[{"id":"1","note":"a"}]', attributes: {mime.type: application/json, record.count: 1}}]
  - name: takes a number as text, when lenient
    properties: {Strict Type Checking: false}
    input: ['[{"id": "1", "note": "a"}]']
    expect:
      valid: [{content: '[{"id":"1","note":"a"}]', attributes: {mime.type: application/json, record.count: 1}}]
  - name: allows an extra field
    input: ['[{"id": 1, "note": "a", "extra": true}]']
    expect:
      valid:
        - {content: '[{"id":1,"note":"a","extra":true}]', attributes: {mime.type: application/json, record.count: 1}}
  - name: refuses an extra field, if told to
    properties: {Allow Extra Fields: false}
    input: ['[{"id": 1, "note": "a", "extra": true}]']
    expect:
      invalid:
        - {content: '[{"id":1,"note":"a","extra":true}]', attributes: {mime.type: application/json, record.count: 1}}
  - name: makes nothing of an empty set, and fails on what cannot be read
    input: ['[]', '[{"id": ']
    expect:
      failure: ['[{"id": ']
  - name: explains in an attribute
    properties: {Validation Details Attribute Name: why}
    input: ['[{"note": "b"}]']
    expect:
      invalid: [{content: '[{"note":"b"}]', attributes: {why: {matches: /id}}}]
  - name: writes invalid records in another format
    services: [{name: table, type: CSVRecordSetWriter}]
    properties: {Record Writer for Invalid Records: table}
    input: ['[{"id": null, "note": "a"}]']
    expect:
      invalid: [{content: "id,note\n,a\n", attributes: {mime.type: text/csv, record.count: 1}}]
  - name: unlike NiFi, checks CSV by converting its cells
    services: [{name: reader, type: CSVReader}]
    input: ["id,note\n1,a\nx,b\n"]
    expect:
      invalid: [{content: '[{"id":"x","note":"b"}]', attributes: {mime.type: application/json, record.count: 1}}]
      valid: [{content: '[{"id":1,"note":"a"}]', attributes: {mime.type: application/json, record.count: 1}}]
