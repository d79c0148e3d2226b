type: LogAttribute
cases:
  - name: logs the attributes, and passes the FlowFile on
    input: [{content: a, attributes: {city: Oslo}}]
    expect:
      success: [a]
    expectLogs: [Oslo]
  - name: logs the content at a level
    properties: {Log Payload: true, Log Level: warn}
    input: [some content]
    expect:
      success: [some content]
    expectLogs: [{level: warn, contains: some content}]
  - name: logs the listed attributes under a prefix
    properties: {Attributes to Log: 'city, zip', Log Prefix: arrivals}
    input: [{attributes: {city: Oslo, zip: "0150"}}]
    expect:
      success: [""]
    expectLogs: [arrivals, "0150"]
  - name: logs content in another character set
    properties: {Log Payload: true, Character Set: ISO-8859-1}
    input: [{base64: Y2Fm6Q==}]
    expect:
      success: [{base64: Y2Fm6Q==}]
    expectLogs: [café]
  - name: refuses a bad pattern
    properties: {Attributes to Log Regular Expression: (a}
    expectInvalid: Attributes to Log Regular Expression
