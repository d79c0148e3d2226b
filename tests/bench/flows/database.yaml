parameters: {url: "jdbc:sqlite:events.db", user: "", password: {value: unset, sensitive: true}}
services:
  - {name: db, type: DBCPConnectionPool, properties: {Database Connection URL: "#{url}", Database User: "#{user}", Password: "#{password}"}}
  - {name: reader, type: JsonTreeReader}
processors:
  - {name: get, type: GetFile, properties: {Input Directory: in}}
  - name: put
    type: PutDatabaseRecord
    properties: {Database Connection Pooling Service: db, Record Reader: reader, Statement Type: INSERT, Table Name: events}
    autoTerminate: [success, failure, retry]
connections:
  - {from: get, relationships: [success], to: put}
