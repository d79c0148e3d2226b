services:
  - {name: reader, type: CSVReader}
  - {name: writer, type: JsonRecordSetWriter, properties: {Output Grouping: output-oneline}}
processors:
  - {name: get, type: GetFile, properties: {Input Directory: in}}
  - {name: convert, type: ConvertRecord, properties: {Record Reader: reader, Record Writer: writer}, autoTerminate: [failure]}
  - {name: put, type: PutFile, properties: {Directory: out}, autoTerminate: [success, failure]}
connections:
  - {from: get, relationships: [success], to: convert}
  - {from: convert, relationships: [success], to: put}
