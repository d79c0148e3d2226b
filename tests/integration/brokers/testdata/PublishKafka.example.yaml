# Sends a message each hour, and tries again after a failure.
parameters:
  brokers: localhost:9092
  topic: events
services:
  - name: cluster
    type: Kafka3ConnectionService
    properties: {bootstrap.servers: "#{brokers}", security.protocol: PLAINTEXT}
processors:
  - name: make
    type: GenerateFlowFile
    schedule: {strategy: timer, period: 1 hour}
    properties: {Custom Text: hello}
  - name: publish
    type: PublishKafka
    properties:
      Kafka Connection Service: cluster
      Topic Name: "#{topic}"
    autoTerminate: [success]
connections:
  - {from: make, relationships: [success], to: publish}
  - {from: publish, relationships: [failure], to: publish}
