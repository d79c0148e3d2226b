# Every SDK passes these cases. The folders beside this file hold the same module in
# each language: the property Task picks what the processor does.
module: .
type: Conformance
cases:
  - name: replaces content
    properties: {Task: upper}
    input: [abc, "", {base64: AP9h}]
    expect: {success: [ABC, "", {base64: AP9B}]}

  - name: streams more than a buffer
    properties: {Task: stretch}
    input: [ab]
    expect: {success: [{matches: "^(ab)+$", attributes: {size: 600000, sum: 58500000}}]}

  - name: reads, sets and removes attributes
    properties: {Task: attributes}
    input:
      - attributes: {name: "Zoë \"😀\"\0z", empty: "", old: x}
    expect:
      success:
        - attributes: {copy: "Zoë \"😀\"\0z", old: null, has.empty: true, has.absent: false, count: 6}

  - name: passes an answer that is larger than any buffer
    properties: {Task: long, Label: "${seed:repeat(100000)}"}
    input: [{attributes: {seed: ab}}]
    expect: {success: [{attributes: {length: 200000}}]}

  - name: reads properties of every kind
    properties: {Task: properties, Label: "${name:toUpper()}", Number: " -42", Wait: 1.5 min, Limit: 2 KB, first: a, second: b}
    input: [{attributes: {name: ada}}]
    expect: {success: ["ADA -42 90000 2048 first=a second=b 3"]}

  - name: has defaults
    properties: {Task: properties}
    input: [{attributes: {name: x}}]
    expect: {success: ["none 7 1000 1 1"]}

  - name: declares kinds
    properties: {Task: upper, Wait: soon}
    expectInvalid: Wait

  - name: declares allowed values
    properties: {Task: dance}
    expectInvalid: dance

  - name: validates by itself
    properties: {Task: upper, Number: 13}
    expectInvalid: 13 is unlucky

  - name: sends the unchanged input to failure, and its neighbours on
    properties: {Task: picky}
    input: [a, bad, c]
    expect:
      success: [changed, changed]
      failure: [{content: bad, attributes: {touched: null}}]
    expectLogs: [{level: error, contains: "goes to failure: that is bad"}]

  - name: sends a failed expression to failure
    properties: {Task: long, Label: "${seed:toNumber():divide(0)}"}
    input: [{content: a, attributes: {seed: 1}}]
    expect: {failure: [a]}

  - name: slices and makes children
    properties: {Task: split}
    input: [{content: abcd, attributes: {from: parent}}]
    expect:
      success:
        - {content: ab, attributes: {from: parent}}
        - {content: cd, attributes: {from: parent}}
        - {content: child, attributes: {from: parent}}

  - name: penalizes
    properties: {Task: penalize}
    settings: {penaltyDuration: 7 sec}
    input: [usual, long]
    expect:
      success: [{content: usual, penalized: 7 sec}, {content: long, penalized: 1 min}]

  - name: requeues with changes
    properties: {Task: requeue}
    input: [a]
    expect: {success: [{content: a, attributes: {seen: once}}]}

  - name: keeps state and counts
    properties: {Task: state}
    state: {stale: x}
    steps:
      - input: [a, b]
        expect: {success: [{attributes: {n: 1}}, {attributes: {n: 2}}]}
        expectCounters: {Seen: 4}
      - restart: true
        input: [c]
        expect: {success: [{attributes: {n: 3}}]}
        expectState: {n: 3, stale: null}

  - name: logs
    properties: {Task: log}
    input: [100%s]
    expect: {success: [100%s]}
    expectLogs: [{level: info, contains: saw 100%s}, {level: warn, contains: careful}]

  - name: reports a crash with its message, function and line
    properties: {Task: crash}
    input: [a]
    expectCrash: "panic: bad price 7 (in "
    expectLogs: ["explode, "]

  - name: selects, changes and drops records
    properties: {Task: records, Reader: csv, Writer: json}
    services: &formats [{name: csv, type: CSVReader}, {name: json, type: JsonRecordSetWriter}]
    input: [{content: "id,level\n9007199254740993,info\n2,debug\n3,warn\n", repeat: 6}]
    expect:
      success:
        - content: '[{"id":9007199254740993,"level":"INFO"},{"id":3,"level":"WARN"}]'
          attributes: {record.count: 2, mime.type: application/json}
          repeat: 6

  - name: passes whole records through the module
    properties: {Task: wrap, Reader: csv, Writer: json}
    services: *formats
    input: ["id\n1\n2\n"]
    expect: {success: [{json: [{row: {id: 1}}, {row: {id: 2}}], attributes: {record.count: 2}}]}

  - name: sends malformed records to failure
    properties: {Task: records, Reader: lines, Writer: json}
    services: [{name: lines, type: JsonTreeReader}, {name: json, type: JsonRecordSetWriter}]
    input: [{content: "{\"level\":\"a\"}\n{oops", repeat: 6}, '{"level":"b"}']
    expect:
      failure:
        - content: "{\"level\":\"a\"}\n{oops"
          attributes: {record.error.line: 2, record.error.message: {matches: "^line 2: "}}
          repeat: 6
      success: [{json: [{level: B}]}]
    expectLogs: [line 2]

  - name: calls a lookup service
    properties: {Task: lookup, Service: mock}
    lookups:
      mock:
        - {coordinates: {key: a}, text: first}
        - {coordinates: {key: b}, json: {n: 2}}
        - {coordinates: {key: down}, error: the table is gone}
    input: [a b c, down]
    expect:
      success: ['text:first json:{"n":2} miss ']
      failure: [down]
    expectLogs: [the table is gone]

  - name: serves lookups
    properties: {Task: lookup, Service: own}
    services: [{name: own, type: Table, module: ., properties: {Prefix: "> "}}]
    input: [text record nothing text, broken]
    expect:
      success: ['text:> text json:{"key":"record"} miss text:> text ']
      failure: [broken]
    expectLogs: [that key is broken]

  - name: makes a request
    properties: {Task: http}
    http:
      - {url: "https://api.example.com/find*", status: 201, headers: {X-Answer: "42"}, content: found}
    input: ["a b&ü"]
    expect: {success: [{content: found, attributes: {status: 201, answer: 42}}]}
    expectRequests:
      - method: POST
        url: https://api.example.com/find?q=a%20b%26%C3%BC
        headers: {X-Question: life, Authorization: Basic YWRhOnNlY3JldA==}
        body: "a b&ü"

  - name: tells a server that is down by its code, and yields
    properties: {Task: http}
    http: [{times: 1, error: down}, {content: up}]
    input: [a]
    expect: {success: [up]}
    expectYield: true

  - name: is denied a host that it was not granted
    properties: {Task: http}
    settings: {grants: {http: ["other.example.com:443"]}}
    input: [a]
    expect: {failure: [a]}
    expectRequests: []

  - name: calls any operation
    properties: {Task: call}
    input: [é]
    expect: {success: [{base64: 6Q==}]}

  - name: holds inputs in a bin, and joins them by reference
    properties: {Task: merge}
    input:
      - {content: world, attributes: {order: 2, same: x}}
      - {content: "hello ", attributes: {order: 1, same: x}}
    expect: {success: [{content: hello world, attributes: {same: x, order: null}}]}

  - name: keeps what was committed before an error
    properties: {Task: commit}
    input: [a]
    expect: {success: [a]}
    expectState: {step: committed}
    expectError: after the commit

  - name: rolls back with a penalty
    properties: {Task: rollback}
    steps:
      - {input: [a], advance: 1 sec, expectQueued: [a], expectState: {step: null}}

  - name: counts nothing against the inputs after a yield
    properties: {Task: rest}
    steps:
      - {input: [a], advance: 0 sec, expectYield: true, expectQueued: [a], expectError: the destination is down}

  - name: skips an input
    properties: {Task: skip}
    steps:
      - {input: [later, now], advance: 0 sec, expect: {success: [now]}, expectQueued: [later]}
