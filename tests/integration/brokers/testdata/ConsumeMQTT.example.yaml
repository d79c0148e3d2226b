# Saves each message below sensors as a file.
parameters:
  broker: tcp://localhost:1883
  user: weir
  password: {value: secret, sensitive: true}
processors:
  - name: consume
    type: ConsumeMQTT
    properties:
      Broker URI: "#{broker}"
      Username: "#{user}"
      Password: "#{password}"
      Topic Filter: "sensors/#"
  - {name: save, type: PutFile, properties: {Directory: inbox}, autoTerminate: [success]}
connections:
  - {from: consume, relationships: [Message], to: save}
  - {from: save, relationships: [failure], to: save}
