processors:
  - {name: get, type: GetFile, properties: {Input Directory: in}}
  - {name: split, type: SplitText, properties: {Line Split Count: 1}, autoTerminate: [original, failure]}
  - name: merge
    type: MergeContent
    properties:
      Minimum Number of Entries: 10000
      Maximum Number of Entries: 10000
      Delimiter Strategy: Text
      Demarcator: "\n"
      Footer: "\n"
    autoTerminate: [original, failure]
  - {name: rename, type: UpdateAttribute, properties: {filename: "${uuid}"}}
  - {name: put, type: PutFile, properties: {Directory: out}, autoTerminate: [success, failure]}
connections:
  - {from: get, relationships: [success], to: split}
  - {name: backlog, from: split, relationships: [splits], to: merge, backPressure: {count: 0, size: 0 B}}
  - {from: merge, relationships: [merged], to: rename}
  - {from: rename, relationships: [success], to: put}
