# Adds a row to the table items (id integer primary key, name text).
parameters: {url: "jdbc:sqlite:shop.db"}
services:
  - {name: db, type: DBCPConnectionPool, properties: {Database Connection URL: "#{url}"}}
processors:
  - {name: make, type: GenerateFlowFile, schedule: {period: 1 hour}, properties: {Custom Text: '{"id": 2, "name": "pear"}'}}
  - name: convert
    type: ConvertJSONToSQL
    properties:
      JDBC Connection Pool: db
      Statement Type: INSERT
      Table Name: items
    autoTerminate: [original]
  - name: put
    type: PutSQL
    properties:
      JDBC Connection Pool: db
  - {name: save, type: PutFile, properties: {Directory: ./out}, autoTerminate: [success]}
  - {name: failed, type: PutFile, properties: {Directory: ./failed}, autoTerminate: [success]}
connections:
  - {from: make, relationships: [success], to: convert}
  - {from: convert, relationships: [failure], to: failed}
  - {from: convert, relationships: [sql], to: put}
  - {from: put, relationships: [retry], to: put}
  - {from: put, relationships: [failure], to: failed}
  - {from: put, relationships: [success], to: save}
  - {from: failed, relationships: [failure], to: failed}
  - {from: save, relationships: [failure], to: save}
