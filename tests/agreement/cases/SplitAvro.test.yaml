type: SplitAvro
cases:
  - name: gives each record without a header
    properties: {Output Strategy: Bare Record, Transfer Metadata: false}
    input:
      - {base64: T2JqAQQWYXZyby5zY2hlbWGIAXsidHlwZSI6InJlY29yZCIsIm5hbWUiOiJyIiwiZmllbGRzIjpbeyJuYW1lIjoicyIsInR5cGUiOiJzdHJpbmcifV19FGF2cm8uY29kZWMIbnVsbAAwMTIzNDU2Nzg5YWJjZGVmBBAGYW50BmJlZTAxMjM0NTY3ODlhYmNkZWY=}
    expect:
      split:
        - {content: "\u0006ant", attributes: {fragment.index: 0, fragment.count: 2}}
        - {content: "\u0006bee", attributes: {fragment.index: 1}}
      original: [{attributes: {fragment.count: 2}}]

  - name: fills pieces across blocks
    properties: {Output Strategy: Bare Record, Output Size: 2}
    input:
      - {base64: T2JqAQYWYXZyby5zY2hlbWGIAXsidHlwZSI6InJlY29yZCIsIm5hbWUiOiJyIiwiZmllbGRzIjpbeyJuYW1lIjoicyIsInR5cGUiOiJzdHJpbmcifV19FGF2cm8uY29kZWMOZGVmbGF0ZQxzb3VyY2UGem9vADAxMjM0NTY3ODlhYmNkZWYCDGNLzCsBADAxMjM0NTY3ODlhYmNkZWYGHGNLSk1lS04sYUvJTwcAMDEyMzQ1Njc4OWFiY2RlZgIMY0tNzQEAMDEyMzQ1Njc4OWFiY2RlZg==}
    expect:
      split:
        - {content: "\u0006ant\u0006bee", attributes: {source: zoo, avro.codec: deflate, avro.schema: '{"type":"record","name":"r","fields":[{"name":"s","type":"string"}]}'}}
        - {content: "\u0006cat\u0006dog"}
        - {content: "\u0006eel"}
      original: [{attributes: {source: null}}]

  - name: writes container files with the metadata
    properties: {Output Size: 2}
    input:
      - {base64: T2JqAQYWYXZyby5zY2hlbWGIAXsidHlwZSI6InJlY29yZCIsIm5hbWUiOiJyIiwiZmllbGRzIjpbeyJuYW1lIjoicyIsInR5cGUiOiJzdHJpbmcifV19FGF2cm8uY29kZWMIbnVsbAxzb3VyY2UGem9vADAxMjM0NTY3ODlhYmNkZWYGGAZhbnQGYmVlBmNhdDAxMjM0NTY3ODlhYmNkZWY=, attributes: {filename: a.avro}}
    expect:
      split:
        - {matches: "(?s)^Obj.*source.zoo.*ant.+bee", attributes: {segment.original.filename: a.avro}}
        - {matches: "(?s)^Obj.*source.zoo.*cat", attributes: {source: null}}
      original: [{}]

  - name: makes no pieces of no records
    input:
      - {base64: T2JqAQQWYXZyby5zY2hlbWGIAXsidHlwZSI6InJlY29yZCIsIm5hbWUiOiJyIiwiZmllbGRzIjpbeyJuYW1lIjoicyIsInR5cGUiOiJzdHJpbmcifV19FGF2cm8uY29kZWMIbnVsbAAwMTIzNDU2Nzg5YWJjZGVm}
    expect:
      original: [{attributes: {fragment.count: 0}}]

  - name: fails what is not Avro
    input: [plain text]
    expect:
      failure: [plain text]
    expectLogs: [not an Avro container file]

  - name: unlike NiFi, gives nothing of a file that is cut short
    properties: {Output Strategy: Bare Record}
    input:
      - {base64: T2JqAQQWYXZyby5zY2hlbWGIAXsidHlwZSI6InJlY29yZCIsIm5hbWUiOiJyIiwiZmllbGRzIjpbeyJuYW1lIjoicyIsInR5cGUiOiJzdHJpbmcifV19FGF2cm8uY29kZWMIbnVsbAAwMTIzNDU2Nzg5YWJjZGVmAggGYW50MDEyMzQ1Njc4OWFiY2RlZgIIBmI=}
    expect:
      failure: [{}]
    expectLogs: [ends too soon]

  - name: unlike NiFi, does not let metadata name the file
    properties: {Output Strategy: Bare Record}
    input:
      - {base64: T2JqAQYWYXZyby5zY2hlbWGIAXsidHlwZSI6InJlY29yZCIsIm5hbWUiOiJyIiwiZmllbGRzIjpbeyJuYW1lIjoicyIsInR5cGUiOiJzdHJpbmcifV19FGF2cm8uY29kZWMIbnVsbBBmaWxlbmFtZQguLi94ADAxMjM0NTY3ODlhYmNkZWYCCAZhbnQwMTIzNDU2Nzg5YWJjZGVm, attributes: {filename: a.avro}}
    expect:
      split: [{attributes: {filename: a.avro}}]
      original: [{}]
