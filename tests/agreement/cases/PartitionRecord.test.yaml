type: PartitionRecord
services: [{name: reader, type: JsonTreeReader}, {name: writer, type: JsonRecordSetWriter}]
properties: {Record Reader: reader, Record Writer: writer}
cases:
  - name: groups by a field
    properties: {country: /country}
    input: ['[{"id": 1, "country": "se"}, {"id": 2, "country": "no"}, {"id": 3, "country": "se"}]']
    anyOrder: true
    expect:
      original: [{}]
      success:
        - json: [{id: 1, country: se}, {id: 3, country: se}]
          attributes: {country: se, record.count: 2, fragment.index: {matches: '^[01]$'}}
        - json: [{id: 2, country: "no"}]
          attributes: {country: no, record.count: 1}
  - name: groups by two fields
    properties: {a: /a, b: /inner/b}
    input: ['[{"a": 1, "inner": {"b": true}}, {"a": 1, "inner": {"b": true}}]']
    expect:
      original: ['[{"a": 1, "inner": {"b": true}}, {"a": 1, "inner": {"b": true}}]']
      success:
        - {content: '[{"a":1,"inner":{"b":true}},{"a":1,"inner":{"b":true}}]', attributes: {a: 1, b: true, fragment.count: 1, fragment.index: 0, mime.type: application/json, record.count: 2}}
  - name: sets no attribute for null
    properties: {country: /country}
    input: ['[{"id": 1, "country": null}]']
    expect:
      original: ['[{"id": 1, "country": null}]']
      success:
        - {content: '[{"id":1,"country":null}]', attributes: {fragment.count: 1, fragment.index: 0, mime.type: application/json, record.count: 1}}
  - name: sets no attribute for an array
    properties: {tags: /tags}
    input: ['[{"tags": ["a", "b"]}, {"tags": ["a", "b"]}]']
    expect:
      original: ['[{"tags": ["a", "b"]}, {"tags": ["a", "b"]}]']
      success:
        - {content: '[{"tags":["a","b"]},{"tags":["a","b"]}]', attributes: {fragment.count: 1, fragment.index: 0, mime.type: application/json, record.count: 2}}
  - name: groups by a function
    properties: {initial: 'substring(/name, 0, 1)'}
    input: ['[{"name": "Ada"}, {"name": "Al"}]']
    expect:
      original: ['[{"name": "Ada"}, {"name": "Al"}]']
      success:
        - {content: '[{"name":"Ada"},{"name":"Al"}]', attributes: {fragment.count: 1, fragment.index: 0, initial: A, mime.type: application/json, record.count: 2}}
  - name: makes nothing of an empty set, and fails on what cannot be read
    properties: {a: /a}
    input: ['[]', '[{"a": ']
    expect:
      failure: ['[{"a": ']
      original: ['[]']
  - name: needs a path
    expectInvalid: at least one property
  - name: spells numbers and booleans in attributes
    services: [{name: reader, type: CSVReader}, {name: writer, type: CSVRecordSetWriter}]
    properties: {n: /n, ok: /ok}
    input: ["n,ok\n1.5,true\n"]
    expect:
      original: ["n,ok\n1.5,true\n"]
      success:
        - {content: "n,ok\n1.5,true\n", attributes: {fragment.count: 1, fragment.index: 0, mime.type: text/csv, n: "1.5", ok: true, record.count: 1}}
