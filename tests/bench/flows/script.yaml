services:
  - {name: reader, type: JsonTreeReader}
  - {name: writer, type: JsonRecordSetWriter, properties: {Output Grouping: output-oneline}}
processors:
  - {name: get, type: GetFile, properties: {Input Directory: in}}
  - name: transform
    type: ScriptedTransformRecord
    properties:
      Record Reader: reader
      Record Writer: writer
      Script Body: record.label = record.site.toUpperCase() + "-" + record.id
    autoTerminate: [failure]
  - {name: put, type: PutFile, properties: {Directory: out}, autoTerminate: [success, failure]}
connections:
  - {from: get, relationships: [success], to: transform}
  - {from: transform, relationships: [success], to: put}
