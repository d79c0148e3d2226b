# Runs a FlowFile's statement on the table items (id integer primary key, name text).
parameters: {url: "jdbc:sqlite:shop.db"}
services:
  - {name: db, type: DBCPConnectionPool, properties: {Database Connection URL: "#{url}"}}
processors:
  - {name: make, type: GenerateFlowFile, schedule: {period: 1 hour}, properties: {Custom Text: "INSERT INTO items VALUES (2, 'pear')"}}
  - name: put
    type: PutSQL
    properties:
      JDBC Connection Pool: db
  - {name: save, type: PutFile, properties: {Directory: ./out}, autoTerminate: [success]}
  - {name: failed, type: PutFile, properties: {Directory: ./failed}, autoTerminate: [success]}
connections:
  - {from: make, relationships: [success], to: put}
  - {from: put, relationships: [retry], to: put}
  - {from: put, relationships: [failure], to: failed}
  - {from: put, relationships: [success], to: save}
  - {from: failed, relationships: [failure], to: failed}
  - {from: save, relationships: [failure], to: save}
