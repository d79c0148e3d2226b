type: MergeRecord
services: [{name: reader, type: JsonTreeReader}, {name: writer, type: JsonRecordSetWriter}]
properties: {Record Reader: reader, Record Writer: writer}
cases:
  - name: joins sets
    properties: {Minimum Number of Records: 3, Maximum Number of Records: 3}
    input: ['[{"id": 1}, {"id": 2}]', '[{"id": 3}]']
    expect:
      merged:
        - {content: '[{"id":1},{"id":2},{"id":3}]', attributes: {merge.completion.reason: Bin is full, merge.count: 2, mime.type: application/json, record.count: 3}}
      original: ['[{"id": 1}, {"id": 2}]', '[{"id": 3}]']
  - name: writes one header, and keeps the common attributes
    services: [{name: reader, type: CSVReader}, {name: writer, type: CSVRecordSetWriter}]
    properties: {Minimum Number of Records: 2, Maximum Number of Records: 2}
    input: [{content: "id\n1\n", attributes: {shop: x, n: 1}}, {content: "id\n2\n", attributes: {shop: x, n: 2, only: y}}]
    expect:
      merged:
        - {content: "id\n1\n2\n", attributes: {merge.completion.reason: Bin is full, merge.count: 2, mime.type: text/csv, record.count: 2}}
      original: [{content: "id\n1\n", attributes: {n: 1}}, {content: "id\n2\n", attributes: {n: 2, only: y}}]
  - name: keeps all attributes that do not clash
    properties: {Minimum Number of Records: 2, Maximum Number of Records: 2, Attribute Strategy: Keep All Unique Attributes}
    input: [{content: '{"id": 1}', attributes: {n: 1}}, {content: '{"id": 2}', attributes: {n: 2, only: y}}]
    expect:
      merged:
        - {content: '[{"id":1},{"id":2}]', attributes: {merge.completion.reason: Bin is full, merge.count: 2, mime.type: application/json, only: y, record.count: 2}}
      original: [{content: '{"id": 1}', attributes: {n: 1}}, {content: '{"id": 2}', attributes: {n: 2, only: y}}]
  - name: bins by an attribute
    properties: {Minimum Number of Records: 2, Maximum Number of Records: 2, Correlation Attribute Name: shop}
    input:
      - {content: '{"id": 1}', attributes: {shop: x}}
      - {content: '{"id": 2}', attributes: {shop: y}}
      - {content: '{"id": 3}', attributes: {shop: x}}
      - {content: '{"id": 4}', attributes: {shop: y}}
    anyOrder: true
    expect:
      merged:
        - {content: '[{"id":1},{"id":3}]', attributes: {merge.completion.reason: Bin is full, merge.count: 2, mime.type: application/json, record.count: 2, shop: x}}
        - {content: '[{"id":2},{"id":4}]', attributes: {merge.completion.reason: Bin is full, merge.count: 2, mime.type: application/json, record.count: 2, shop: y}}
      original:
        - {content: '{"id": 1}', attributes: {shop: x}}
        - {content: '{"id": 3}', attributes: {shop: x}}
        - {content: '{"id": 2}', attributes: {shop: y}}
        - {content: '{"id": 4}', attributes: {shop: y}}
  - name: puts fragments together
    properties: {Merge Strategy: Defragment}
    input:
      - {content: '{"id": 1}', attributes: {fragment.identifier: a, fragment.index: 0, fragment.count: 2}}
      - {content: '{"id": 2}', attributes: {fragment.identifier: a, fragment.index: 1, fragment.count: 2}}
    expect:
      merged:
        - {content: '[{"id":1},{"id":2}]', attributes: {merge.completion.reason: Bin is full, merge.count: 2, mime.type: application/json, record.count: 2}}
      original:
        - {content: '{"id": 1}', attributes: {fragment.index: 0}}
        - {content: '{"id": 2}', attributes: {fragment.index: 1}}
  - name: fails on what cannot be read
    input: ['[{"id": ']
    expect:
      failure: ['[{"id": ']
  - name: refuses a maximum below the minimum
    properties: {Minimum Number of Records: 3, Maximum Number of Records: 2}
    expectInvalid: Maximum Number of Records
