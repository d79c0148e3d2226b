type: Base64EncodeContent
cases:
  - name: encodes
    input: [hello]
    expect:
      success: ["aGVsbG8=\r\n"]

  - name: breaks long lines
    input:
      - xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx
      - xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx
    expect:
      success:
        - "eHh4eHh4eHh4eHh4eHh4eHh4eHh4eHh4eHh4eHh4eHh4eHh4eHh4eHh4eHh4eHh4eHh4eHh4eHh4\r\neHh4\r\n"
        - "eHh4eHh4eHh4eHh4eHh4eHh4eHh4eHh4eHh4eHh4eHh4eHh4eHh4eHh4eHh4eHh4eHh4eHh4eHh4\r\n"

  - name: leaves empty content empty
    input: [""]
    expect:
      success: [""]

  - name: decodes lines
    properties: {Mode: Decode}
    input: ["aGVs\r\nbG8=\r\n"]
    expect:
      success: [hello]

  - name: fails what is not Base64
    properties: {Mode: Decode}
    input: ["a*b!"]
    expect:
      failure: ["a*b!"]
