module: .
cases:
  - name: an exception has its stack
    input: [bug]
    expect: {failure: [bug]}
    expectLogs: ["TypeError: cannot read property 'price' of null (in bug, main.js:5:"]
  - name: a forgotten FlowFile
    input: [forget]
    expectError: each must return a relationship
  - name: an exception after the transfer rolls back
    input: [late]
    expectError: already transferred
  - name: a rejection is an exception
    input: [reject]
    expect: {failure: [reject]}
    expectLogs: [too late]
  - name: half-written records are not sent on
    properties: {Writer: json}
    services: [{name: json, type: JsonRecordSetWriter}]
    input: [half]
    expect: {failure: [half]}
    expectLogs: [revert or remove it]
  - name: a package must be bundled
    input: [package]
    expect: {failure: [package]}
    expectLogs: [cannot import left-pad]
