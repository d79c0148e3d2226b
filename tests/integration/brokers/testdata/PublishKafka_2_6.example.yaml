# Sends each word as a message.
parameters:
  brokers: localhost:9092
  topic: events
processors:
  - name: make
    type: GenerateFlowFile
    schedule: {strategy: timer, period: 1 hour}
    properties: {Custom Text: hello world}
  - name: publish
    type: PublishKafka_2_6
    properties:
      bootstrap.servers: "#{brokers}"
      Topic Name: "#{topic}"
      Message Demarcator: " "
    autoTerminate: [success]
connections:
  - {from: make, relationships: [success], to: publish}
  - {from: publish, relationships: [failure], to: publish}
