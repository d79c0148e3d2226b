# Three sources feed one PutFTP, which takes its settings from each FlowFile's
# attributes. One source is fine, one repeats a filename and one names a host
# that does not exist. docs/penalize-and-yield.md says what happens to each.
name: penalize-and-yield

parameters:
  host: 127.0.0.1
  port: "2121"
  user: anonymous
  password: {value: guest, sensitive: true}
  directory: .
  wrongHost: unknown.invalid

processors:
  - name: good
    type: GenerateFlowFile
    comments: Every file has a new name, so every upload works.
    schedule: {strategy: timer, period: 1 min}
    properties:
      Custom Text: A file with a name of its own
      filename: ${UUID()}.txt
      ftp.host: "#{host}"
      ftp.port: "#{port}"
      ftp.user: "#{user}"
      ftp.directory: "#{directory}"

  - name: wrong name
    type: GenerateFlowFile
    comments: Once report.txt is on the server, each of these is penalized.
    schedule: {strategy: timer, period: 1 min}
    properties:
      Custom Text: A file whose name is taken
      filename: report.txt
      ftp.host: "#{host}"
      ftp.port: "#{port}"
      ftp.user: "#{user}"
      ftp.directory: "#{directory}"

  - name: wrong host
    type: GenerateFlowFile
    comments: Each of these makes the upload yield.
    schedule: {strategy: timer, period: 1 hour}
    properties:
      Custom Text: A file for a host that nobody knows
      filename: ${UUID()}.txt
      ftp.host: "#{wrongHost}"
      ftp.port: "#{port}"
      ftp.user: "#{user}"
      ftp.directory: "#{directory}"

  - name: upload
    type: PutFTP
    penaltyDuration: 30 sec
    yieldDuration: 5 min
    properties:
      Hostname: ${ftp.host}
      Port: ${ftp.port}
      Username: ${ftp.user}
      Password: "#{password}"
      Remote Path: ${ftp.directory}
      Conflict Resolution: FAIL

  - name: log
    type: LogAttribute
    autoTerminate: [success]

funnels:
  - name: sources

connections:
  - {from: good, relationships: [success], to: sources}
  - {from: wrong name, relationships: [success], to: sources}
  - {from: wrong host, relationships: [success], to: sources}
  - {name: waiting, from: sources, to: upload}
  - {name: retry, from: upload, relationships: [failure], to: upload}
  - {name: done, from: upload, relationships: [success, reject], to: log}
