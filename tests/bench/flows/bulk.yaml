processors:
  - {name: get, type: GetFile, properties: {Input Directory: in}}
  - {name: put, type: PutFile, properties: {Directory: out}, autoTerminate: [success, failure]}
connections:
  - {from: get, relationships: [success], to: put}
