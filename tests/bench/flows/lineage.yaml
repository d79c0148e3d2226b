processors:
  - {name: get, type: GetFile, properties: {Input Directory: in}}
  - {name: split, type: SplitText, properties: {Line Split Count: 1}, autoTerminate: [original, failure]}
  - {name: rename, type: UpdateAttribute, properties: {filename: "${uuid}"}}
  - {name: tag, type: UpdateAttribute, properties: {seen: "yes"}}
  - name: merge
    type: MergeContent
    properties: {Minimum Number of Entries: 10000, Maximum Number of Entries: 10000}
    autoTerminate: [merged, original, failure]
connections:
  - {from: get, relationships: [success], to: split}
  - {from: split, relationships: [splits], to: rename}
  - {from: rename, relationships: [success], to: tag}
  - {from: tag, relationships: [success], to: merge}
