# Sends a message each hour, which the broker keeps for later subscribers.
parameters:
  broker: tcp://localhost:1883
  user: weir
  password: {value: secret, sensitive: true}
processors:
  - name: make
    type: GenerateFlowFile
    schedule: {strategy: timer, period: 1 hour}
    properties: {Custom Text: hello}
  - name: publish
    type: PublishMQTT
    properties:
      Broker URI: "#{broker}"
      Username: "#{user}"
      Password: "#{password}"
      Topic: sensors/hall
      Retain Message: true
    autoTerminate: [success]
connections:
  - {from: make, relationships: [success], to: publish}
  - {from: publish, relationships: [failure], to: publish}
