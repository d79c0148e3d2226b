# Copies each new file in the server's outbox to ./inbox, and leaves it there.
parameters:
  host: 127.0.0.1
  port: "21"
  user: anonymous
  password: {value: guest, sensitive: true}
  settle: 10 sec # how long a file must stay the same to count as whole
processors:
  - name: list
    type: ListFTP
    properties:
      Hostname: "#{host}"
      Port: "#{port}"
      Username: "#{user}"
      Password: "#{password}"
      Remote Path: outbox
      Settle Time: "#{settle}"
  - name: fetch
    type: FetchFTP
    properties:
      Hostname: "#{host}"
      Port: "#{port}"
      Username: "#{user}"
      Password: "#{password}"
      Remote File: ${path}/${filename}
    autoTerminate: [not.found]
  - {name: save, type: PutFile, properties: {Directory: ./inbox}, autoTerminate: [success]}
connections:
  - {from: list, relationships: [success], to: fetch}
  - {from: fetch, relationships: [comms.failure, permission.denied], to: fetch}
  - {from: fetch, relationships: [success], to: save}
  - {from: save, relationships: [failure], to: save}
