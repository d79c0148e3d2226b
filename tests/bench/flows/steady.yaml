processors:
  - {name: generate, type: GenerateFlowFile, schedule: {period: 0 sec}, properties: {File Size: 1 KB, Batch Size: 1000}}
  - {name: upper, type: Upper, module: upper, autoTerminate: [success]}
connections:
  - {from: generate, relationships: [success], to: upper}
