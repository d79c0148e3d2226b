MiNiFi Config Version: 3
Flow Controller: {name: orders}
Controller Services:
- {id: s, name: table, class: Table}
Processors:
- id: a
  name: make
  class: org.apache.nifi.Make
  position: {x: 10.5, y: 20}
  scheduling strategy: CRON_DRIVEN
  scheduling period: 0 0 6 ? * MON-FRI
  yield period: 2 sec
  Properties: {make-text: " a < b", Table: table, Unset: }
Connections:
- id: c
  source name: make
  source relationship name: success
  destination id: p
  max work queue size: 5
  flowfile expiration: 1 min
  queue prioritizer class: org.apache.nifi.prioritizer.PriorityAttributePrioritizer
Process Groups:
- id: g
  name: store
  Input Ports: [{id: p, name: in}]
  Processors:
  - id: b
    name: keep
    class: Keep
    max concurrent tasks: 2
    scheduling strategy: EVENT_DRIVEN
    scheduling period: 1 sec
    auto-terminated relationships list: [success]
  Connections: [{id: d, source id: p, destination id: b}]
