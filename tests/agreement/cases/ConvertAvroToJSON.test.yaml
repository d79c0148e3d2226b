type: ConvertAvroToJSON
x-one: &one T2JqAQIWYXZyby5zY2hlbWHcAXsidHlwZSI6InJlY29yZCIsIm5hbWUiOiJ1c2VyIiwiZmllbGRzIjpbeyJuYW1lIjoiaWQiLCJ0eXBlIjoiaW50In0seyJuYW1lIjoibmFtZSIsInR5cGUiOlsibnVsbCIsInN0cmluZyJdfV19ADAxMjM0NTY3ODlhYmNkZWYCDAICBkFkYTAxMjM0NTY3ODlhYmNkZWY=
x-two: &two T2JqAQIWYXZyby5zY2hlbWHcAXsidHlwZSI6InJlY29yZCIsIm5hbWUiOiJ1c2VyIiwiZmllbGRzIjpbeyJuYW1lIjoiaWQiLCJ0eXBlIjoiaW50In0seyJuYW1lIjoibmFtZSIsInR5cGUiOlsibnVsbCIsInN0cmluZyJdfV19ADAxMjM0NTY3ODlhYmNkZWYEEAICBkFkYQQAMDEyMzQ1Njc4OWFiY2RlZg==
cases:
  - name: converts bare Avro data by its schema
    properties: {Avro schema: '{"type": "record", "name": "user", "fields": [{"name": "name", "type": "string"}]}'}
    input: [{base64: BkFkYQ==}]
    expect:
      success: [{json: {name: Ada}, attributes: {mime.type: application/json}}]
  - name: writes a container's records as an array
    input: [{base64: *two}]
    expect:
      success: [{json: [{id: 1, name: Ada}, {id: 2, name: null}]}]
  - name: writes a record on each line
    properties: {JSON container options: none}
    input: [{base64: *two}]
    expect:
      success: [{jsonLines: [{id: 1, name: Ada}, {id: 2, name: null}]}]
  - name: writes a single record bare
    input: [{base64: *one}]
    expect:
      success: [{json: {id: 1, name: Ada}}]
  - name: wraps a single record, if told to
    properties: {Wrap Single Record: true}
    input: [{base64: *one}]
    expect:
      success: [{json: [{id: 1, name: Ada}]}]
  - name: fails on what is not Avro
    input: [plain text]
    expect:
      failure: [plain text]
