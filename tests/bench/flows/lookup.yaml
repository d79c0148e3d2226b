processors:
  - {name: get, type: GetFile, properties: {Input Directory: in}}
  - name: lookup
    type: LookupRecord
    properties: {Record Reader: reader, Record Writer: writer, Lookup Service: owners, key: /device, Result RecordPath: /owner}
    autoTerminate: [failure]
  - {name: put, type: PutFile, properties: {Directory: out}, autoTerminate: [success, failure]}
connections:
  - {from: get, relationships: [success], to: lookup}
  - {from: lookup, relationships: [success], to: put}
services:
  - {name: reader, type: JsonTreeReader}
  - {name: writer, type: JsonRecordSetWriter, properties: {Output Grouping: output-oneline}}
  - name: owners
    type: SimpleKeyValueLookupService
    properties: # the benchmark adds a line for each device
