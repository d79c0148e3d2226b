# Logs a greeting every second.
#
#   weir run examples/hello/flow.yaml --param who=you
name: hello
parameters: {who: world}
processors:
  - name: tick
    type: GenerateFlowFile
    schedule: 1 sec
    properties: {who: "#{who}"}
  - name: greet
    type: LogMessage
    properties: {Log Message: "Hello, ${who:toUpper()}!"}
    autoTerminate: [success]
connections:
  - {from: tick, relationships: [success], to: greet}
