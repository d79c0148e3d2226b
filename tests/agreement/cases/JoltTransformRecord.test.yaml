type: JoltTransformRecord
services:
  - {name: csv, type: CSVReader}
  - {name: json in, type: JsonTreeReader}
  - {name: json, type: JsonRecordSetWriter}
  - {name: csv out, type: CSVRecordSetWriter}
properties: {Record Reader: csv, Record Writer: json, Jolt Transform: jolt-transform-shift}
cases:
  - name: nests columns
    properties:
      Jolt Specification: '{"lat|lon": "place.&", "*": "&"}'
    input: ["city,lat,lon\nOslo,59.91,10.75\n"]
    expect:
      success:
        - content: '[{"city":"Oslo","place":{"lat":59.91,"lon":10.75}}]'
          attributes: {record.count: 1, mime.type: application/json}
      original: ["city,lat,lon\nOslo,59.91,10.75\n"]

  - name: makes a record of each element, under a new header
    properties:
      Record Reader: json in
      Record Writer: csv out
      Jolt Specification: '{"lines": {"*": {"@(2,id)": "[&1].order", "sku": "[&1].sku"}}}'
    input: ['[{"id":1,"lines":[{"sku":"a"},{"sku":"b"}]},{"id":2,"lines":[{"sku":"c"}]}]']
    expect:
      success: [{content: "order,sku\n1,a\n1,b\n2,c\n", attributes: {record.count: 3}}]
      original: [{}]

  - name: drops a record that gives nothing
    properties: {Jolt Specification: '{"keep": {"yes": {"@(2,id)": "id"}}}'}
    input: ["id,keep\n1,yes\n2,no\n3,yes\n"]
    expect: {success: ['[{"id":1},{"id":3}]'], original: [{}]}

  - name: runs a chain with an expression
    properties:
      Jolt Transform: jolt-transform-chain
      Jolt Specification: |
        [{"operation": "modify-overwrite-beta", "spec": {"name": "=toUpper", "file": "${filename}"}},
         {"operation": "remove", "spec": {"pin": ""}}]
    input: [{content: "name,pin\nada,1\nbob,2\n", attributes: {filename: a.csv}}]
    expect: {success: ['[{"name":"ADA","file":"a.csv"},{"name":"BOB","file":"a.csv"}]'], original: [{}]}

  - name: writes no records for none
    properties: {Record Reader: json in, Jolt Specification: '{"a": "b"}'}
    input: ['[]']
    expect: {success: [{content: '[]', attributes: {record.count: 0}}], original: ['[]']}

  - name: fails if no record gives anything
    properties: {Jolt Specification: '{"other": "b"}'}
    input: ["a\n1\n"]
    expect: {failure: ["a\n1\n"]}

  - name: fails for a result that is no object
    properties: {Jolt Specification: '{"a": ""}'}
    input: ["a\n1\n"]
    expect: {failure: [{content: "a\n1\n", attributes: {record.error.line: 2}}]}

  - name: fails for a damaged record
    properties: {Record Reader: json in, Jolt Specification: '{"a": "b"}'}
    input: ['{"a":1} {"a":']
    expect: {failure: ['{"a":1} {"a":']}
