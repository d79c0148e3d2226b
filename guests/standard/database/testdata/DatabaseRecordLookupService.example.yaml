# Adds to an order its row of the table items (id integer primary key, name text).
parameters: {url: "jdbc:sqlite:shop.db"}
services:
  - {name: db, type: DBCPConnectionPool, properties: {Database Connection URL: "#{url}"}}
  - {name: reader, type: JsonTreeReader}
  - {name: json, type: JsonRecordSetWriter}
  - name: items
    type: DatabaseRecordLookupService
    properties: {Database Connection Pooling Service: db, Table Name: items, Lookup Key Column: id, Cache Size: 1000}
processors:
  - {name: make, type: GenerateFlowFile, schedule: {period: 1 hour}, properties: {Custom Text: '{"item": 1}'}}
  - name: look
    type: LookupRecord
    properties:
      Record Reader: reader
      Record Writer: json
      Lookup Service: items
      key: /item
      Result RecordPath: /details
  - {name: save, type: PutFile, properties: {Directory: ./out}, autoTerminate: [success]}
  - {name: failed, type: PutFile, properties: {Directory: ./failed}, autoTerminate: [success]}
connections:
  - {from: make, relationships: [success], to: look}
  - {from: look, relationships: [failure], to: failed}
  - {from: look, relationships: [success], to: save}
  - {from: failed, relationships: [failure], to: failed}
  - {from: save, relationships: [failure], to: save}
