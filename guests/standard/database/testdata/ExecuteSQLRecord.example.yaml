# Saves a row of the table items (id integer primary key, name text) as JSON.
parameters: {url: "jdbc:sqlite:shop.db"}
services:
  - {name: db, type: DBCPConnectionPool, properties: {Database Connection URL: "#{url}"}}
  - {name: json, type: JsonRecordSetWriter}
processors:
  - name: read
    type: ExecuteSQLRecord
    schedule: {period: 1 min}
    properties:
      Database Connection Pooling Service: db
      Record Writer: json
      SQL Query: SELECT name FROM items WHERE id = ?
      sql.args.1.type: 4
      sql.args.1.value: 1
  - {name: save, type: PutFile, properties: {Directory: ./out}, autoTerminate: [success]}
  - {name: failed, type: PutFile, properties: {Directory: ./failed}, autoTerminate: [success]}
connections:
  - {from: read, relationships: [failure], to: failed}
  - {from: read, relationships: [success], to: save}
  - {from: failed, relationships: [failure], to: failed}
  - {from: save, relationships: [failure], to: save}
