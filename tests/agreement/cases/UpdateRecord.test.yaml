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
