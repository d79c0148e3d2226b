# Uploads a file each hour, and tries again after a failure.
parameters:
  host: 127.0.0.1
  port: "22"
  user: weir
  key: ./id_ed25519
  passphrase: {value: secret, sensitive: true}
  hostKey: "" # the first attempt to connect names it
processors:
  - name: make
    type: GenerateFlowFile
    schedule: {strategy: timer, period: 1 hour}
    properties: {Custom Text: hello, filename: hello.txt}
  - name: upload
    type: PutSFTP
    properties:
      Hostname: "#{host}"
      Port: "#{port}"
      Username: "#{user}"
      Private Key Path: "#{key}"
      Private Key Passphrase: "#{passphrase}"
      Host Key: "#{hostKey}"
      Conflict Resolution: REPLACE
    autoTerminate: [success, reject]
connections:
  - {from: make, relationships: [success], to: upload}
  - {from: upload, relationships: [failure], to: upload}
