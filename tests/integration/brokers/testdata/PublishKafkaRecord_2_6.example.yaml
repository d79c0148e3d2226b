# Sends each row of a table as a JSON message, with the city as its key.
parameters:
  brokers: localhost:9092
  topic: events
services:
  - {name: reader, type: CSVReader}
  - {name: writer, type: JsonRecordSetWriter}
processors:
  - name: make
    type: GenerateFlowFile
    schedule: {strategy: timer, period: 1 hour}
    properties: {Custom Text: "city,heat\nOslo,4\n"}
  - name: publish
    type: PublishKafkaRecord_2_6
    properties:
      bootstrap.servers: "#{brokers}"
      Topic Name: "#{topic}"
      Record Reader: reader
      Record Writer: writer
      Message Key Field: city
    autoTerminate: [success]
connections:
  - {from: make, relationships: [success], to: publish}
  - {from: publish, relationships: [failure], to: publish}
