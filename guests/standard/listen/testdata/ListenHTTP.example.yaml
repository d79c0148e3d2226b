# Saves what is posted in ./inbox:
#   curl -d hello -H 'filename: a.txt' http://127.0.0.1:8081/contentListener
parameters: {port: "8081"}
processors:
  - {name: listen, type: ListenHTTP, properties: {Listening Port: "#{port}"}}
  - {name: save, type: PutFile, properties: {Directory: ./inbox}, autoTerminate: [success]}
connections:
  - {from: listen, relationships: [success], to: save}
  - {from: save, relationships: [failure], to: save}
