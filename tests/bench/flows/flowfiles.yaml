processors:
  - {name: get, type: GetFile, properties: {Input Directory: in}}
  - {name: split, type: SplitText, properties: {Line Split Count: 1}, autoTerminate: [original, failure]}
  - {name: upper, type: Upper, module: upper-c}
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
  - {from: split, relationships: [splits], to: upper}
  - {from: upper, relationships: [success], to: merge}
  - {from: merge, relationships: [merged], to: rename}
  - {from: rename, relationships: [success], to: put}
