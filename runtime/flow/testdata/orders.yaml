name: orders
parameters:
  out: ./out
  password: {value: hunter2, sensitive: true}
parameterContexts:
  - name: base
    parameters: {limit: 100}
services:
  - name: prices
    type: Table
    properties:
      File: prices.csv
      Key: |
        first-secret-line
        second-secret-line
inputPorts: [{name: in}]
processors:
  - name: save
    type: PutFile
    comments: Größe zählt
    position: {x: 1.5, y: -2}
    properties:
      Directory: "#{out}/${path}"
      Conflict Resolution: replace
    concurrentTasks: 4
    penaltyDuration: 5 sec
    yieldDuration: 5m
    bulletinLevel: error
    autoTerminate: [success]
    retry: {relationships: [failure], count: 3, backoff: yield, maxBackoff: 1 min}
  - name: send
    type: Send
    schedule: {cron: "0 0 9 ? * MON-FRI", timeZone: Europe/Berlin}
    properties:
      Hostname: ftp.example.com
      Password: "#{password}"
      PIN: 90817263 # from the bank
      Lookup: prices
connections:
  - {from: in, to: sort/in}
  - {from: sort/out, to: save}
  - name: again
    backPressure: {count: 5, size: 1 MB}
    expiration: 1 hour
    prioritizers: [org.apache.nifi.prioritizer.PriorityAttributePrioritizer, FirstInFirstOut]
    <<: {from: save, relationships: [failure], to: save}
groups:
  - name: sort
    parameterContext: base
    flowFileConcurrency: SINGLE_FLOWFILE_PER_NODE
    outboundPolicy: batch
    maxTasks: 2
    penalizeNoCompletion: true
    labels: [{text: Sorting, width: 200}]
    inputPorts: [{name: in}]
    outputPorts: [{name: out}]
    funnels: [{name: join}]
    processors:
      - name: route
        type: Route
        properties: {large: "${fileSize:gt(#{limit})}"}
    connections:
      - {from: in, to: route}
      - {from: route, relationships: [large, unmatched], to: join}
      - {from: join, to: out}
