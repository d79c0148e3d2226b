# Asks a database the time. For a server, set url to one like jdbc:postgresql://db:5432/shop.
parameters: {url: "jdbc:sqlite:shop.db", password: {value: change-me, sensitive: true}}
services:
  - name: db
    type: DBCPConnectionPool
    properties:
      Database Connection URL: "#{url}"
      Database User: weir
      Password: "#{password}"
      Max Total Connections: 4
  - {name: json, type: JsonRecordSetWriter}
processors:
  - name: ask
    type: ExecuteSQLRecord
    schedule: {period: 1 min}
    properties:
      Database Connection Pooling Service: db
      Record Writer: json
      SQL Query: SELECT CURRENT_TIMESTAMP AS now
  - {name: save, type: PutFile, properties: {Directory: ./out}, autoTerminate: [success]}
  - {name: failed, type: PutFile, properties: {Directory: ./failed}, autoTerminate: [success]}
connections:
  - {from: ask, relationships: [failure], to: failed}
  - {from: ask, relationships: [success], to: save}
  - {from: failed, relationships: [failure], to: failed}
  - {from: save, relationships: [failure], to: save}
