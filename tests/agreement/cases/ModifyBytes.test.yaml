type: ModifyBytes
cases:
  - name: cuts both ends
    properties: {Start Offset: 1 B, End Offset: 2 B}
    input: ['[text];']
    expect:
      success: [text]
  - name: changes nothing by default
    input: [text, ""]
    expect:
      success: [text, ""]
  - name: empties content that is shorter than the offsets
    properties: {Start Offset: 3 B, End Offset: 3 B}
    input: [abcde, abcdef, abcdefg]
    expect:
      success: ["", "", d]
  - name: removes all
    properties: {Remove All Content: true, Start Offset: 1 B}
    input: [text]
    expect:
      success: [""]
  - name: takes an offset from an attribute
    properties: {Start Offset: '${skip} B'}
    input: [{content: éa, attributes: {skip: 1}}]
    expect:
      success: [{base64: qWE=}]
  - name: refuses an offset that is no size
    properties: {End Offset: some}
    expectInvalid: End Offset
