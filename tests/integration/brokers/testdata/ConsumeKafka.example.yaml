# Saves each message as a file.
parameters:
  brokers: localhost:9092
  topic: events
services:
  - name: cluster
    type: Kafka3ConnectionService
    properties: {bootstrap.servers: "#{brokers}", security.protocol: PLAINTEXT}
processors:
  - name: consume
    type: ConsumeKafka
    properties:
      Kafka Connection Service: cluster
      Topics: "#{topic}"
      Group ID: "#{topic}-archive"
  - {name: save, type: PutFile, properties: {Directory: inbox}, autoTerminate: [success]}
connections:
  - {from: consume, relationships: [success], to: save}
  - {from: save, relationships: [failure], to: save}
