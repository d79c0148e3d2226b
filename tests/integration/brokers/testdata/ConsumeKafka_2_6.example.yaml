# Saves the messages that arrive together as the lines of a file.
parameters:
  brokers: localhost:9092
  topic: events
processors:
  - name: consume
    type: ConsumeKafka_2_6
    properties:
      bootstrap.servers: "#{brokers}"
      Topics: "#{topic}"
      Group ID: "#{topic}-archive"
      Message Demarcator: "\n"
      Max Uncommitted Time: 1 sec
  - {name: save, type: PutFile, properties: {Directory: inbox}, autoTerminate: [success]}
connections:
  - {from: consume, relationships: [success], to: save}
  - {from: save, relationships: [failure], to: save}
