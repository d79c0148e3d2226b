# Passes standard input through a processor that is built from Go source.
#
#   echo hello | weir run examples/shout/flow.yaml --until-idle --send in=- --receive out
name: shout
inputPorts: [{name: in}]
outputPorts: [{name: out}]
processors:
  - {name: upper, type: Upper, module: ../../guests/examples/upper}
connections:
  - {from: in, to: upper}
  - {from: upper, relationships: [success], to: out}
