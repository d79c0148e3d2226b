# Adds or updates a row of the table items (id integer primary key, name text).
parameters: {url: "jdbc:sqlite:shop.db"}
services:
  - {name: db, type: DBCPConnectionPool, properties: {Database Connection URL: "#{url}"}}
  - {name: reader, type: JsonTreeReader}
processors:
  - {name: make, type: GenerateFlowFile, schedule: {period: 1 hour}, properties: {Custom Text: '{"id": 2, "name": "pear"}'}}
  - name: put
    type: PutDatabaseRecord
    properties:
      Database Connection Pooling Service: db
      Record Reader: reader
      Statement Type: UPSERT
      Table Name: items
  - {name: save, type: PutFile, properties: {Directory: ./out}, autoTerminate: [success]}
  - {name: failed, type: PutFile, properties: {Directory: ./failed}, autoTerminate: [success]}
connections:
  - {from: make, relationships: [success], to: put}
  - {from: put, relationships: [retry], to: put}
  - {from: put, relationships: [failure], to: failed}
  - {from: put, relationships: [success], to: save}
  - {from: failed, relationships: [failure], to: failed}
  - {from: save, relationships: [failure], to: save}
