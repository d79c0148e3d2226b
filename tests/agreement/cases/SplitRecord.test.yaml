type: SplitRecord
services: [{name: reader, type: JsonTreeReader}, {name: writer, type: JsonRecordSetWriter}]
properties: {Record Reader: reader, Record Writer: writer, Records Per Split: 2}
cases:
  - name: cuts into sets of two
    input: [{content: '[{"id": 1}, {"id": 2}, {"id": 3}]', attributes: {filename: ids.json}}]
    expect:
      original: [{content: '[{"id": 1}, {"id": 2}, {"id": 3}]', attributes: {fragment.count: 2}}]
      splits:
        - {content: '[{"id":1},{"id":2}]', attributes: {fragment.count: 2, fragment.index: 0, mime.type: application/json, record.count: 2, segment.original.filename: ids.json}}
        - {content: '[{"id":3}]', attributes: {fragment.count: 2, fragment.index: 1, mime.type: application/json, record.count: 1, segment.original.filename: ids.json}}
  - name: repeats the header of CSV
    services: [{name: reader, type: CSVReader}, {name: writer, type: CSVRecordSetWriter}]
    input: ["id,name\n1,a\n2,b\n3,c\n4,d\n"]
    expect:
      original: [{content: "id,name\n1,a\n2,b\n3,c\n4,d\n", attributes: {fragment.count: 2}}]
      splits:
        - {content: "id,name\n1,a\n2,b\n", attributes: {fragment.count: 2, fragment.index: 0, mime.type: text/csv, record.count: 2}}
        - {content: "id,name\n3,c\n4,d\n", attributes: {fragment.count: 2, fragment.index: 1, mime.type: text/csv, record.count: 2}}
  - name: takes the size from an attribute
    properties: {Records Per Split: '${n}'}
    input: [{content: '[{"id": 1}, {"id": 2}]', attributes: {n: 1}}]
    expect:
      original: [{content: '[{"id": 1}, {"id": 2}]', attributes: {fragment.count: 2}}]
      splits:
        - {content: '{"id":1}', attributes: {fragment.count: 2, fragment.index: 0, mime.type: application/json, record.count: 1}}
        - {content: '{"id":2}', attributes: {fragment.count: 2, fragment.index: 1, mime.type: application/json, record.count: 1}}
  - name: makes nothing of an empty set
    input: ['[]']
    expect:
      original: [{content: '[]', attributes: {fragment.count: 0}}]
  - name: makes no piece of what cannot be read to its end
    input: ['[{"id": 1}, {"id": 2}, {"id": ']
    expect:
      failure: ['[{"id": 1}, {"id": 2}, {"id": ']
  - name: refuses a size of zero
    properties: {Records Per Split: 0}
    expectInvalid: Records Per Split
