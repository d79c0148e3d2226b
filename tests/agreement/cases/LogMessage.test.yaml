type: LogMessage
cases:
  - name: logs a message, and passes the FlowFile on
    properties: {Log Message: 'got ${filename}'}
    input: [{content: a, attributes: {filename: a.txt}}]
    expect:
      success: [a]
    expectLogs: [got a.txt]
  - name: puts a prefix first
    properties: {Log Prefix: 'shop: ', Log Message: sold}
    input: [a]
    expect:
      success: [a]
    expectLogs: ['shop: sold']
  - name: takes the level from an attribute
    properties: {Log Level: '${level}', Log Message: careful}
    input: [{attributes: {level: WARN}}]
    expect:
      success: [""]
    expectLogs: [{level: warn, contains: careful}]
  - name: needs no message
    input: [a]
    expect:
      success: [a]
  - name: logs an error
    properties: {Log Level: error, Log Message: broken}
    input: [a]
    expect:
      success: [a]
    expectLogs: [{level: error, contains: broken}]
  - name: unlike NiFi, takes an unknown level for info
    properties: {Log Level: '${level}', Log Message: careful}
    input: [{content: a, attributes: {level: loud}}]
    expect:
      success: [a]
    expectLogs: [{level: info, contains: careful}]
