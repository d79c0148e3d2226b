name: orders
services:
  - id: s
    name: table
    type: Table
processors:
  - id: a
    name: make
    position: {x: 10.5, y: 20}
    type: Make
    schedule: {cron: '0 0 6 ? * MON-FRI'}
    yieldDuration: 2 sec
    properties:
      Text: " a < b"
      Table: table
connections:
  - id: c
    from: make
    relationships: [success]
    to: store/in
    backPressure: {count: 5}
    expiration: 1 min
    prioritizers: [PriorityAttribute]
groups:
  - id: g
    name: store
    inputPorts:
      - id: p
        name: in
    processors:
      - id: b
        name: keep
        type: Keep
        concurrentTasks: 2
        properties:
          Conflict: replace
          Settle: 0 sec
        autoTerminate: [success]
    connections:
      - id: d
        from: in
        to: keep
