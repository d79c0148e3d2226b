# Saves the table items (id integer primary key, name text) as Avro.
parameters: {url: "jdbc:sqlite:shop.db"}
services:
  - {name: db, type: DBCPConnectionPool, properties: {Database Connection URL: "#{url}"}}
processors:
  - name: read
    type: ExecuteSQL
    schedule: {period: 1 min}
    properties:
      Database Connection Pooling Service: db
      SQL Query: SELECT * FROM items
  - {name: save, type: PutFile, properties: {Directory: ./out}, autoTerminate: [success]}
  - {name: failed, type: PutFile, properties: {Directory: ./failed}, autoTerminate: [success]}
connections:
  - {from: read, relationships: [failure], to: failed}
  - {from: read, relationships: [success], to: save}
  - {from: failed, relationships: [failure], to: failed}
  - {from: save, relationships: [failure], to: save}
