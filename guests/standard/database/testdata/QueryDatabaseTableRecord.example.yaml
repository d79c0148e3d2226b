# Saves the new rows of the table items (id integer primary key, name text) as JSON.
parameters: {url: "jdbc:sqlite:shop.db"}
services:
  - {name: db, type: DBCPConnectionPool, properties: {Database Connection URL: "#{url}"}}
  - {name: json, type: JsonRecordSetWriter}
processors:
  - name: read
    type: QueryDatabaseTableRecord
    properties:
      Database Connection Pooling Service: db
      Record Writer: json
      Table Name: items
      Maximum-value Columns: id
  - {name: save, type: PutFile, properties: {Directory: ./out}, autoTerminate: [success]}
connections:
  - {from: read, relationships: [success], to: save}
  - {from: save, relationships: [failure], to: save}
