# Uploads a file each hour, and tries again after a failure.
parameters:
  host: 127.0.0.1
  port: "21"
  user: anonymous
  password: {value: guest, sensitive: true}
processors:
  - name: make
    type: GenerateFlowFile
    schedule: {strategy: timer, period: 1 hour}
    properties: {Custom Text: hello, filename: hello.txt}
  - name: upload
    type: PutFTP
    properties:
      Hostname: "#{host}"
      Port: "#{port}"
      Username: "#{user}"
      Password: "#{password}"
      Conflict Resolution: REPLACE
    autoTerminate: [success, reject]
connections:
  - {from: make, relationships: [success], to: upload}
  - {from: upload, relationships: [failure], to: upload}
