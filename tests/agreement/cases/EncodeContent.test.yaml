type: EncodeContent
cases:
  - name: encodes as Base64
    input: [hello]
    expect:
      success: [{content: aGVsbG8=}]
  - name: encodes as Base32
    properties: {Encoding: base32}
    input: [hello!, ""]
    expect:
      success: [{content: NBSWY3DPEE======}, ""]
  - name: encodes as hexadecimal
    properties: {Encoding: hex}
    input: [é~]
    expect:
      success: [C3A97E]
  - name: breaks Base64 into lines
    properties: {Line Output Mode: MULTIPLE_LINES, Encoded Line Length: 10}
    input: [a somewhat longer text, abcdef, ""]
    expect:
      success: ["YSBzb21l\nd2hhdCBs\nb25nZXIg\ndGV4dA==\n", "YWJjZGVm\n", ""]
  - name: breaks Base32 into lines
    properties: {Encoding: base32, Line Output Mode: MULTIPLE_LINES, Encoded Line Length: 17}
    input: [a somewhat longer text]
    expect:
      success: ["MEQHG33NMV3WQYLU\nEBWG63THMVZCA5DF\nPB2A====\n"]
  - name: decodes Base64 in lines, or without padding
    properties: {Mode: Decode}
    input: ["aGVs\r\nbG8=\n", aGVsbG8, fn5-Pz8_]
    expect:
      success: [hello, hello, '~~~???']
  - name: decodes Base32
    properties: {Mode: Decode, Encoding: base32}
    input: [NBSWY3DPEE======, nbswy3dp]
    expect:
      success: [{content: hello!}, hello]
  - name: decodes hexadecimal in either case
    properties: {Mode: Decode, Encoding: hex}
    input: [4a4B, 4g]
    expect:
      failure: [4g]
      success: [JK]
  - name: fails on what is not Base64
    properties: {Mode: Decode}
    input: ['a*b?']
    expect:
      failure: ['a*b?']
  - name: does not break hexadecimal into lines
    properties: {Encoding: hex, Line Output Mode: MULTIPLE_LINES, Encoded Line Length: 4}
    input: [abcdef]
    expect:
      success: [616263646566]
  - name: decodes empty content
    properties: {Mode: Decode}
    input: [""]
    expect:
      success: [""]
