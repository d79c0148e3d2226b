# Takes posts over TLS. key.pem holds the server's certificate and its key.
parameters: {port: "8443"}
services:
  - {name: tls, type: StandardSSLContextService, properties: {Keystore Filename: key.pem}}
processors:
  - {name: listen, type: ListenHTTP, properties: {Listening Port: "#{port}", SSL Context Service: tls}}
  - {name: save, type: PutFile, properties: {Directory: ./inbox}, autoTerminate: [success]}
connections:
  - {from: listen, relationships: [success], to: save}
  - {from: save, relationships: [failure], to: save}
