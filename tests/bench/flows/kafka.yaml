services:
  - {name: cluster, type: Kafka3ConnectionService, properties: {bootstrap.servers: BROKER, security.protocol: PLAINTEXT}}
outputPorts: [{name: out}]
processors:
  - {name: get, type: GetFile, properties: {Input Directory: in}}
  - {name: split, type: SplitText, properties: {Line Split Count: 1}, autoTerminate: [failure]}
  - name: publish-lines
    type: PublishKafka
    properties: {Kafka Connection Service: cluster, Topic Name: lines, Message Demarcator: "\n"}
    autoTerminate: [success, failure]
  - name: publish-singly
    type: PublishKafka
    properties: {Kafka Connection Service: cluster, Topic Name: singly}
    autoTerminate: [success, failure]
  - name: consume-lines
    type: ConsumeKafka
    properties: {Kafka Connection Service: cluster, Topics: lines, Group ID: lines, Processing Strategy: DEMARCATOR, Message Demarcator: "\n"}
  - name: consume-singly
    type: ConsumeKafka
    properties: {Kafka Connection Service: cluster, Topics: singly, Group ID: singly}
connections:
  - {from: get, relationships: [success], to: split}
  - {from: split, relationships: [original], to: publish-lines, backPressure: {count: 0, size: 0 B}}
  - {from: split, relationships: [splits], to: publish-singly, backPressure: {count: 0, size: 0 B}}
  - {from: consume-lines, relationships: [success], to: out, backPressure: {count: 0, size: 0 B}}
  - {from: consume-singly, relationships: [success], to: out, backPressure: {count: 0, size: 0 B}}
