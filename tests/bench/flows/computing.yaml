# Two tasks, so that alone it keeps two cores busy.
processors:
  - {name: generate, type: GenerateFlowFile, schedule: {period: 0 sec}, properties: {File Size: 4 KB, Batch Size: 200}}
  - {name: upper, type: Upper, module: upper, concurrentTasks: 2, autoTerminate: [success]}
connections:
  - {from: generate, relationships: [success], to: upper, backPressure: {count: 2000}}
