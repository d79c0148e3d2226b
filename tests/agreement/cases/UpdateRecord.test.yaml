type: UpdateRecord
services: [{name: reader, type: JsonTreeReader}, {name: writer, type: JsonRecordSetWriter}]
properties: {Record Reader: reader, Record Writer: writer}
cases:
  - name: sets a field from its value
    properties: {/name: '${field.value:toUpper()}'}
    input: ['[{"id": 1, "name": "Ada"}, {"id": 2, "name": "Bo"}]']
    expect:
      success:
        - {content: '[{"id":1,"name":"ADA"},{"id":2,"name":"BO"}]', attributes: {mime.type: application/json, record.count: 2}}
  - name: adds a field from an attribute
    properties: {/source: '${shop}'}
    input: [{content: '[{"id": 1}]', attributes: {shop: north}}]
    expect:
      success: [{content: '[{"id":1,"source":"north"}]', attributes: {mime.type: application/json, record.count: 1}}]
  - name: computes a field by a path
    properties: {Replacement Value Strategy: record-path-value, /full: "concat(/first, ' ', /last)"}
    input: ['[{"first": "Ada", "last": "L"}]']
    expect:
      success:
        - {content: '[{"first":"Ada","last":"L","full":"Ada L"}]', attributes: {mime.type: application/json, record.count: 1}}
  - name: changes the elements that a filter picks
    properties: {"/items[*][./n > 1]/tag": many}
    input: ['[{"items": [{"n": 1, "tag": "a"}, {"n": 2, "tag": "b"}]}]']
    expect:
      success:
        - {content: '[{"items":[{"n":1,"tag":"a"},{"n":2,"tag":"many"}]}]', attributes: {mime.type: application/json, record.count: 1}}
  - name: knows the field's name and the record's place
    properties: {/a: '${field.name} ${record.index} ${field.type}'}
    input: ['[{"a": "x"}, {"a": "y"}]']
    expect:
      success:
        - {content: '[{"a":"a 1 STRING"},{"a":"a 2 STRING"}]', attributes: {mime.type: application/json, record.count: 2}}
  - name: replaces the record with a child
    properties: {Replacement Value Strategy: record-path-value, /: /inner}
    input: ['[{"inner": {"a": 1}}]']
    expect:
      success: [{content: '[{"a":1}]', attributes: {mime.type: application/json, record.count: 1}}]
  - name: keeps a number a number
    properties: {/n: '${field.value:plus(1)}'}
    input: ['[{"n": 1}]']
    expect:
      success: [{content: '[{"n":2}]', attributes: {mime.type: application/json, record.count: 1}}]
  - name: passes on an empty set, and fails on what cannot be read
    properties: {/a: b}
    input: ['[]', '[{"a": ']
    expect:
      failure: ['[{"a": ']
      success: [{content: '[]', attributes: {mime.type: application/json, record.count: 0}}]
  - name: refuses a bad path
    properties: {'/a[': b}
    expectInvalid: /a[
  - name: edits text by functions
    properties: {Replacement Value Strategy: record-path-value, /a: "replaceRegex(/a, '(\\d+)', '<$1>')", /b: "padLeft(/b, 4, '0')", /c: 'coalesce(/c, /a)'}
    input: ['[{"a": "x", "b": "7", "c": null}]']
    expect:
      success:
        - {content: '[{"a":"x","b":"0007","c":"x"}]', attributes: {mime.type: application/json, record.count: 1}}
  - name: changes every field of a name
    properties: {//name: hidden}
    input: ['[{"name": "a", "boss": {"name": "b"}}]']
    expect:
      success:
        - {content: '[{"name":"hidden","boss":{"name":"hidden"}}]', attributes: {mime.type: application/json, record.count: 1}}
  - name: adds a field inside a record
    properties: {/address/country: se}
    input: ['[{"address": {"city": "Umeå"}}]']
    expect:
      success:
        - {content: '[{"address":{"city":"Umeå","country":"se"}}]', attributes: {mime.type: application/json, record.count: 1}}
  - name: sets null from a path that finds nothing
    properties: {Replacement Value Strategy: record-path-value, /a: /missing}
    input: ['[{"a": "x"}]']
    expect:
      success: [{content: '[{"a":null}]', attributes: {mime.type: application/json, record.count: 1}}]
  - name: parses and formats a date
    properties: {Replacement Value Strategy: record-path-value, /day: "format(toDate(/day, 'dd.MM.yyyy'), 'yyyy-MM-dd')"}
    input: ['[{"day": "24.12.2030"}]']
    expect:
      success: [{content: '[{"day":"2030-12-24"}]', attributes: {mime.type: application/json, record.count: 1}}]
  - name: adds a column to CSV
    services: [{name: reader, type: CSVReader}, {name: writer, type: CSVRecordSetWriter}]
    properties: {/b: new}
    input: ["a\n1\n2\n"]
    expect:
      success: [{content: "a,b\n1,new\n2,new\n", attributes: {mime.type: text/csv, record.count: 2}}]
