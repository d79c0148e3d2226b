# Without back pressure, only the disk limits what is queued.
inputPorts: [{name: in}]
outputPorts: [{name: out}]
connections:
  - {from: in, to: out, backPressure: {count: 0, size: 0 B}}
