# Moves the files in the server's outbox to ./inbox.
parameters:
  host: 127.0.0.1
  port: "21"
  user: anonymous
  password: {value: guest, sensitive: true}
  settle: 10 sec # how long a file must stay the same to count as whole
processors:
  - name: get
    type: GetFTP
    properties:
      Hostname: "#{host}"
      Port: "#{port}"
      Username: "#{user}"
      Password: "#{password}"
      Remote Path: outbox
      Settle Time: "#{settle}"
  - {name: save, type: PutFile, properties: {Directory: ./inbox}, autoTerminate: [success]}
connections:
  - {from: get, relationships: [success], to: save}
  - {from: save, relationships: [failure], to: save}
