# Copies each new file in the server's outbox to ./inbox, and leaves it there.
parameters:
  host: 127.0.0.1
  port: "22"
  user: weir
  key: ./id_ed25519
  passphrase: {value: secret, sensitive: true}
  hostKey: "" # the first attempt to connect names it
  settle: 10 sec # how long a file must stay the same to count as whole
processors:
  - name: list
    type: ListSFTP
    properties:
      Hostname: "#{host}"
      Port: "#{port}"
      Username: "#{user}"
      Private Key Path: "#{key}"
      Private Key Passphrase: "#{passphrase}"
      Host Key: "#{hostKey}"
      Remote Path: outbox
      Settle Time: "#{settle}"
  - name: fetch
    type: FetchSFTP
    properties:
      Hostname: "#{host}"
      Port: "#{port}"
      Username: "#{user}"
      Private Key Path: "#{key}"
      Private Key Passphrase: "#{passphrase}"
      Host Key: "#{hostKey}"
      Remote File: ${path}/${filename}
    autoTerminate: [not.found]
  - {name: save, type: PutFile, properties: {Directory: ./inbox}, autoTerminate: [success]}
connections:
  - {from: list, relationships: [success], to: fetch}
  - {from: fetch, relationships: [comms.failure, permission.denied], to: fetch}
  - {from: fetch, relationships: [success], to: save}
  - {from: save, relationships: [failure], to: save}
