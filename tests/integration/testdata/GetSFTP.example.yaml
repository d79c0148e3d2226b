# Moves the files in the server's outbox to ./inbox.
parameters:
  host: 127.0.0.1
  port: "22"
  user: weir
  key: ./id_ed25519
  passphrase: {value: secret, sensitive: true}
  hostKey: "" # the first attempt to connect names it
  settle: 10 sec # how long a file must stay the same to count as whole
processors:
  - name: get
    type: GetSFTP
    properties:
      Hostname: "#{host}"
      Port: "#{port}"
      Username: "#{user}"
      Private Key Path: "#{key}"
      Private Key Passphrase: "#{passphrase}"
      Host Key: "#{hostKey}"
      Remote Path: outbox
      Settle Time: "#{settle}"
  - {name: save, type: PutFile, properties: {Directory: ./inbox}, autoTerminate: [success]}
connections:
  - {from: get, relationships: [success], to: save}
  - {from: save, relationships: [failure], to: save}
