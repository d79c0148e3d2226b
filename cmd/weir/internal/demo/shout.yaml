name: shout
inputPorts: [{name: in}]
outputPorts: [{name: out}]
processors:
  - {name: upper, type: Upper, module: upper}
connections:
  - {from: in, to: upper}
  - {from: upper, relationships: [success], to: out}
