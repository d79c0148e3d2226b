parameters:
  out: /srv/out
  password: {env: FTP_PASSWORD, sensitive: true}
services:
  - {name: names, type: SimpleCsvFileLookupService, properties: {CSV File: /etc/names.csv, Lookup Key Column: id, Lookup Value Column: name}}
inputPorts: [{name: in}]
outputPorts: [{name: out}]
processors:
  - {name: name, type: LookupAttribute, properties: {Lookup Service: names, who: "${id}"}, autoTerminate: [unmatched, failure]}
  - {name: save, type: PutFile, schedule: 10 min, properties: {Directory: "#{out}"}, autoTerminate: [failure]}
  - name: upload
    type: PutFTP
    properties: {Hostname: ftp.example.com, Username: weir, Password: "#{password}"}
    autoTerminate: [reject]
connections:
  - {from: in, to: name}
  - {from: name, relationships: [matched], to: greet/in}
  - {from: greet/out, to: save}
  - {from: save, relationships: [success], to: upload}
  - {from: upload, relationships: [success], to: out}
  - {from: upload, relationships: [failure], to: upload}
groups:
  - name: greet
    flowFileConcurrency: singleFlowFile
    inputPorts: [{name: in}]
    outputPorts: [{name: out}]
    processors:
      - {name: write, type: ReplaceText, properties: {Replacement Strategy: Prepend, Evaluation Mode: Entire text, Replacement Value: "${who}: "}, autoTerminate: [failure]}
    connections:
      - {from: in, to: write}
      - {from: write, relationships: [success], to: out}
