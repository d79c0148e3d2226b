# Saves the new rows of the table items (id integer primary key, name text), 1,000 to a file.
parameters: {url: "jdbc:sqlite:shop.db"}
services:
  - {name: db, type: DBCPConnectionPool, properties: {Database Connection URL: "#{url}"}}
  - {name: json, type: JsonRecordSetWriter}
processors:
  - name: plan
    type: GenerateTableFetch
    schedule: {period: 1 min}
    properties:
      Database Connection Pooling Service: db
      Table Name: items
      Maximum-value Columns: id
      Partition Size: 1000
  - name: read
    type: ExecuteSQLRecord
    properties:
      Database Connection Pooling Service: db
      Record Writer: json
  - {name: save, type: PutFile, properties: {Directory: ./out}, autoTerminate: [success]}
  - {name: failed, type: PutFile, properties: {Directory: ./failed}, autoTerminate: [success]}
connections:
  - {from: plan, relationships: [failure], to: failed}
  - {from: plan, relationships: [success], to: read}
  - {from: read, relationships: [failure], to: failed}
  - {from: read, relationships: [success], to: save}
  - {from: failed, relationships: [failure], to: failed}
  - {from: save, relationships: [failure], to: save}
