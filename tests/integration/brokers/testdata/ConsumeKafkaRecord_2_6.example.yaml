# Saves JSON messages as tables, and any others as they are.
parameters:
  brokers: localhost:9092
  topic: events
services:
  - {name: reader, type: JsonTreeReader}
  - {name: writer, type: CSVRecordSetWriter}
processors:
  - name: consume
    type: ConsumeKafkaRecord_2_6
    properties:
      bootstrap.servers: "#{brokers}"
      Topics: "#{topic}"
      Group ID: "#{topic}-archive"
      Record Reader: reader
      Record Writer: writer
  - {name: save, type: PutFile, properties: {Directory: inbox}, autoTerminate: [success]}
connections:
  - {from: consume, relationships: [success, parse.failure], to: save}
  - {from: save, relationships: [failure], to: save}
