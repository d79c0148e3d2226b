type: GenerateFlowFile
cases:
  - name: makes a FlowFile of given text
    properties: {Custom Text: hello, Mime Type: text/plain}
    expect:
      success: [{content: hello, attributes: {mime.type: text/plain}}]
  - name: makes an empty FlowFile by default
    expect:
      success: [""]
  - name: makes a batch, with attributes
    properties: {Custom Text: "${literal(2):multiply(3)}", Batch Size: 2, source: "${literal('x'):toUpper()}"}
    expect:
      success: [{content: 6, attributes: {source: X}}, {content: 6, attributes: {source: X}}]
  - name: writes another character set
    properties: {Custom Text: é, Character Set: ISO-8859-1}
    expect:
      success: [{base64: 6Q==}]
  - name: makes random text of a size
    properties: {File Size: 20 B, Unique FlowFiles: true}
    expect:
      success: [{matches: '(?s)^.{20}$'}]
  - name: refuses given text as binary data
    properties: {Custom Text: hello, Data Format: Binary}
    expectInvalid: Custom Text
