# Saves the new rows of the table items (id integer primary key, name text) as Avro.
parameters: {url: "jdbc:sqlite:shop.db"}
services:
  - {name: db, type: DBCPConnectionPool, properties: {Database Connection URL: "#{url}"}}
processors:
  - name: read
    type: QueryDatabaseTable
    properties:
      Database Connection Pooling Service: db
      Table Name: items
      Maximum-value Columns: id
  - {name: save, type: PutFile, properties: {Directory: ./out}, autoTerminate: [success]}
connections:
  - {from: read, relationships: [success], to: save}
  - {from: save, relationships: [failure], to: save}
