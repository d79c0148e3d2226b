type: ConvertCharacterSet
cases:
  - name: converts Latin-1 to UTF-8
    properties: {Input Character Set: ISO-8859-1, Output Character Set: UTF-8}
    input: [{base64: Y2Fm6Q==}]
    expect:
      success: [café]
  - name: writes Windows-1252
    properties: {Input Character Set: UTF-8, Output Character Set: windows-1252}
    input: [5 €, ""]
    expect:
      success: [{base64: NSCA}, ""]
  - name: writes UTF-16 with a byte order mark
    properties: {Input Character Set: UTF-8, Output Character Set: UTF-16}
    input: [a😀, ""]
    expect:
      success: [{base64: /v8AYdg93gA=}, ""]
  - name: follows the byte order mark of UTF-16
    properties: {Input Character Set: UTF-16, Output Character Set: UTF-8}
    input: [{base64: //5hAOkA}, {base64: AGEA6Q==}]
    expect:
      success: [aé, aé]
  - name: takes a character set from an attribute
    properties: {Input Character Set: UTF-8, Output Character Set: '${charset}'}
    input: [{content: 日本, attributes: {charset: Shift_JIS}}]
    expect:
      success: [{base64: k/qWew==}]
  - name: replaces what cannot be written, if told to
    properties: {Input Character Set: UTF-8, Output Character Set: US-ASCII, Bad Character Strategy: replace}
    input: [café, {base64: Yf9i}]
    expect:
      success: ['caf?', 'a?b']
  - name: refuses an unknown character set
    properties: {Input Character Set: runes, Output Character Set: UTF-8}
    expectInvalid: Input Character Set
  - name: unlike NiFi, loses no character by default
    properties: {Input Character Set: UTF-8, Output Character Set: US-ASCII}
    input: [café]
    expectError: line 1
