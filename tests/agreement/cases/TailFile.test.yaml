type: TailFile
properties: {Files to Tail: '#{dir}/logs/app.log'}
cases:
  - name: takes whole lines, and waits for the rest of the last
    files: {logs/app.log: "one\ntwo\nthr"}
    expect:
      success: [{content: "one\ntwo\n", attributes: {filename: app.0-8.log, mime.type: text/plain}}]
  - name: goes on after a restart
    files: {logs/app.log: "one\ntw"}
    steps:
      - expect: {success: ["one\n"]}
      - restart: true
        files: {logs/app.log: "one\ntwo\r\nthree\r"}
        expect: {success: [{content: "two\r\n", attributes: {filename: app.4-9.log}}]}
  - name: starts at the end if told to
    properties: {Initial Start Position: Current Time}
    files: {logs/app.log: "old\n"}
    steps:
      - expect: {}
      - files: {logs/app.log: "old\nnew\n"}
        expect: {success: ["new\n"]}
  - name: starts with the rotated files if told to
    properties: {Initial Start Position: Beginning of Time, Rolling Filename Pattern: '${filename}.log.*'}
    files:
      logs/app.log.2: {content: "oldest\n", modified: 2020-01-01T00:00:00Z}
      logs/app.log.1: {content: "older", modified: 2020-01-02T00:00:00Z}
      logs/app.log: "new\n"
    expect:
      success: [{content: "oldest\n", attributes: {filename: app.log.2}}, older, "new\n"]
  - name: leaves the rotated files otherwise
    properties: {Rolling Filename Pattern: 'app.log.*'}
    files: {logs/app.log.1: {content: "older\n", modified: 2020-01-02T00:00:00Z}, logs/app.log: "new\n"}
    expect: {success: ["new\n"]}
  - name: finishes a file that was rotated while it was stopped
    properties: {Rolling Filename Pattern: 'app.log.*'}
    files: {logs/app.log: {content: "one\n", modified: 2020-01-01T00:00:00Z}}
    steps:
      - expect: {success: ["one\n"]}
      - restart: true
        files: {logs/app.log.1: {content: "one\ntwo\n", modified: 2099-01-01T00:00:00Z}, logs/app.log: {content: "3\n", modified: 2099-01-02T00:00:00Z}}
        expect: {success: ["two\n", "3\n"]}
  - name: keeps a message together
    properties: {Line Start Pattern: '\d+ '}
    files: {logs/app.log: "1 error\n  at a\n2 error\n  at b\n"}
    expect: {success: [{content: "1 error\n  at a\n", attributes: {filename: {matches: 'app\.0-\d+\.log'}}}]}
  - name: tails the files that match
    properties: {Tailing Mode: Multiple files, Base Directory: '#{dir}/logs', Files to Tail: '.*/a\.log', Recursive Lookup: true}
    files: {logs/x/a.log: "a\n", logs/x/b.log: "b\n"}
    expect:
      success: [{content: "a\n", attributes: {tailfile.original.path: {matches: '/logs/x/a\.log$'}}}]
  - name: stops before a NUL
    properties: {Reread on NUL Encountered: true}
    files: {logs/app.log: "one\nt\0o\nthree\n"}
    steps:
      - expect: {success: ["one\n"]}
      - files: {logs/app.log: "one\ntwo\nthree\n"}
        expect: {success: ["two\nthree\n"]}
