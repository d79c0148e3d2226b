services:
  - {name: reader, type: JsonTreeReader}
  - {name: writer, type: JsonRecordSetWriter, properties: {Output Grouping: output-oneline}}
processors:
  - {name: get, type: GetFile, properties: {Input Directory: in}}
  - name: query
    type: QueryRecord
    properties:
      Record Reader: reader
      Record Writer: writer
      kept: SELECT *, "value" * 1.8 + 32 AS fahrenheit FROM FLOWFILE WHERE level IN ('warn', 'error')
    autoTerminate: [original, failure]
  - {name: put, type: PutFile, properties: {Directory: out}, autoTerminate: [success, failure]}
connections:
  - {from: get, relationships: [success], to: query}
  - {from: query, relationships: [kept], to: put}
