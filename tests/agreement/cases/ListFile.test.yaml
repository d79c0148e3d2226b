type: ListFile
properties: {Input Directory: '#{dir}/in'}
cases:
  - name: lists a file, and leaves it
    files: {in/2030/a.txt: hello}
    expect:
      success: [{content: '', attributes: {filename: a.txt, path: 2030/, file.size: 5}}]
    expectFiles: {in/2030/a.txt: hello}
  - name: lists each file once across a restart
    steps:
      - files: {in/a.txt: {content: a, modified: 2020-01-01T00:00:00Z}}
        expect: {success: [{attributes: {filename: a.txt, path: ./}}]}
      - restart: true
        files: {in/b.txt: {content: b, modified: 2020-01-02T00:00:00Z}}
        expect: {success: [{attributes: {filename: b.txt}}]}
      - files: {in/a.txt: {content: changed, modified: 2020-01-03T00:00:00Z}}
        expect: {success: [{attributes: {filename: a.txt, file.size: 7}}]}
    files: {in/.keep: ''}
  - name: lists only names, paths and sizes that fit
    properties: {File Filter: '.*\.csv', Path Filter: new, Minimum File Size: 2 B}
    files: {in/top.csv: abc, in/new/a.csv: abc, in/new/b.csv: b, in/new/c.txt: abc, in/old/d.csv: abc}
    expect:
      success: [{attributes: {filename: a.csv, path: new/}}]
  - name: lists the top level if the path filter matches nothing at all
    properties: {Path Filter: '(new)?'}
    files: {in/top: a, in/old/b: b}
    expect:
      success: [{attributes: {filename: top}}]
  - name: stays at the top, oldest first, with few attributes
    properties: {Recurse Subdirectories: false, Include File Attributes: false}
    files:
      in/a: {content: a, modified: 2020-01-02T00:00:00Z}
      in/b: {content: b, modified: 2020-01-01T00:00:00Z}
      in/x/c: c
    expect:
      success: [{attributes: {filename: b, file.owner: null}}, {attributes: {filename: a}}]
  - name: writes records
    services: [{name: json, type: JsonRecordSetWriter, properties: {Output Grouping: output-oneline}}]
    properties: {Record Writer: json}
    files: {in/a.txt: {content: hello, modified: 2020-01-01T00:00:00Z}}
    expect:
      success:
        - matches: '^\{"filename":"a.txt","path":"[^"]*/in","directory":false,"size":5,"lastModified":1577836800000,"permissions":null,"owner":null,"group":null\}\s*$'
          attributes: {record.count: 1, mime.type: application/json}
  - name: unlike NiFi, lists a file that arrives with an old time
    files: {in/a: {content: a, modified: 2020-01-02T00:00:00Z}}
    steps:
      - expect: {success: [{attributes: {filename: a}}]}
      - files: {in/b: {content: b, modified: 2020-01-01T00:00:00Z}}
        expect: {success: [{attributes: {filename: b}}]}
  - name: leaves out what is older than the window, the first time only
    properties: {Listing Strategy: entities, Entity Tracking Initial Listing Target: window}
    files: {in/old: {content: a, modified: 2020-01-01T00:00:00Z}, in/new: b}
    steps:
      - {advance: 1 min, expect: {success: [{attributes: {filename: new}}]}}
      - files: {in/late: {content: c, modified: 2020-01-01T00:00:00Z}}
        advance: 1 min
        expect: {success: [{attributes: {filename: late}}]}
  - name: lists everything at each poll without tracking
    properties: {Listing Strategy: none}
    files: {in/a: a}
    advance: 70 sec
    expect:
      success: [{attributes: {filename: a}, repeat: 3}]
