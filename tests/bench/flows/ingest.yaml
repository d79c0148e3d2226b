inputPorts: [{name: in}]
processors:
  - {name: upper, type: Upper, module: upper-c, autoTerminate: [success]}
connections:
  - {from: in, to: upper}
