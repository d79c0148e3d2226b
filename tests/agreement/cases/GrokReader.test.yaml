type: ConvertRecord
properties: {Record Reader: log, Record Writer: json}
services:
  - {name: log, type: GrokReader, properties: {Grok Expressions: '%{LOGLEVEL:level} %{GREEDYDATA:message}'}}
  - {name: json, type: JsonRecordSetWriter}
cases:
  - name: makes a record of each message
    input: ["INFO started\nWARN slow\n  and late\n"]
    expect:
      success:
        - json:
            - {level: INFO, message: started, stackTrace: null, _raw: INFO started}
            - {level: WARN, message: "slow\n  and late", stackTrace: null, _raw: "WARN slow\n  and late"}

  - name: keeps a stack trace apart
    services: [{name: log, type: GrokReader, properties: {Grok Expressions: '^%{LOGLEVEL:level} %{GREEDYDATA:message}'}}]
    input: ["ERROR failed\r\njava.io.IOException: full\r\n\tat a.B.c(B.java:1)\r\nCaused by: x\r\n\t... 3 more\r\nINFO on"]
    expect:
      success:
        - json:
            - level: ERROR
              message: failed
              stackTrace: "java.io.IOException: full\n\tat a.B.c(B.java:1)\nCaused by: x\n\t... 3 more"
              _raw: "ERROR failed\njava.io.IOException: full\n\tat a.B.c(B.java:1)\nCaused by: x\n\t... 3 more"
            - {level: INFO, message: 'on', stackTrace: null, _raw: INFO on}

  - name: skips lines
    services: [{name: log, type: GrokReader, properties: {Grok Expressions: '%{INT:n}', No Match Behavior: skip-line}}]
    input: ["1\nx\n2\n"]
    expect: {success: ['[{"n":"1","stackTrace":null,"_raw":"1"},{"n":"2","stackTrace":null,"_raw":"2"}]']}

  - name: gives raw lines
    services: [{name: log, type: GrokReader, properties: {Grok Expressions: '%{INT:n}', No Match Behavior: raw-line}}]
    input: ["x\n2\n"]
    expect: {success: ['[{"n":null,"stackTrace":null,"_raw":"x"},{"n":"2","stackTrace":null,"_raw":"2"}]']}

  - name: tries several expressions
    services: [{name: log, type: GrokReader, properties: {Grok Expressions: "%{INT:n}\n%{PAIR}", Grok Patterns: 'PAIR %{WORD:key}=%{WORD:value}'}}]
    input: ["1\na=b\n"]
    expect:
      success:
        - json:
            - {n: '1', key: null, value: null, stackTrace: null, _raw: '1'}
            - {n: null, key: a, value: b, stackTrace: null, _raw: a=b}

  - name: converts to a declared schema
    services:
      - name: log
        type: GrokReader
        properties:
          Grok Expressions: '%{WORD:name}:%{DATA:n};'
          Schema Access Strategy: schema-text-property
          Schema Text: '{"type": "record", "name": "r", "fields": [{"name": "n", "type": ["null", "int"]}]}'
    input: ["a:1;\nb:;\n", "a:x;\n"]
    expect: {success: ['[{"n":1},{"n":null}]'], failure: ["a:x;\n"]}

  - name: takes a lone CR as a line ending
    input: ["INFO a\rINFO b\r"]
    expect: {success: [{json: [{level: INFO, message: a, stackTrace: null, _raw: INFO a}, {level: INFO, message: b, stackTrace: null, _raw: INFO b}]}]}

  - name: unlike NiFi, leaves out blank lines after a message
    input: ["INFO a\n\nb\n \n\n"]
    expect: {success: [{json: [{level: INFO, message: "a\n\nb", stackTrace: null, _raw: "INFO a\n\nb"}]}]}

  - name: unlike NiFi, keeps the lines before the first match as lines
    input: ["a title\nINFO started\n"]
    expect: {success: [{json: [{level: INFO, message: started, stackTrace: null, _raw: "a title\nINFO started"}]}]}

  - name: unlike NiFi, fails if no line matches
    input: ["a title\n"]
    expect: {failure: ["a title\n"]}
