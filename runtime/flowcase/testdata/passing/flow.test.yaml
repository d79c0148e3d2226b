flow: flow.yaml
parameters: {out: "#{dir}/saved"}
stubs: {upload: success}
lookups:
  names:
    - {coordinates: {key: 1}, text: Ada}
    - {coordinates: {key: 2}, error: the table is gone}
cases:
  - name: runs from end to end, past a schedule
    input:
      - {content: hello, attributes: {id: 1, filename: a}}
      - {content: bye, attributes: {id: 1, filename: b}}
      - {content: lost, attributes: {id: 9}}
    expect:
      out: ["Ada: hello", "Ada: bye"]
      name/unmatched: [lost]
      greet/write/success: [{repeat: 2, contains: Ada}]
      upload/failure: []
    expectFiles: {saved/a: "Ada: hello", saved/c: null}
  - name: holds the schedule under advance
    input: [{attributes: {id: 1, filename: a}}, {attributes: {id: 1, filename: b}}]
    advance: 9 min
    expect: {out: [{attributes: {filename: a}}]}
    expectQueued: [{attributes: {filename: b}}]
  - name: takes input at a processor
    input: [{port: upload, content: x}]
    expect: {out: [x]}
  - name: fails a lookup
    input: [{attributes: {id: 2}}]
    expect: {name/failure: [{}]}
    expectLogs: [{level: error, contains: the table is gone}]
  - name: reaches no real path
    parameters: {out: /srv/out}
    expectInvalid: /srv/out
