type: RetryFlowFile
cases:
  - name: counts the first try
    input: [a]
    expect:
      retry: [{content: a, attributes: {flowfile.retries: 1}, penalized: true}]
  - name: lets a FlowFile out after the last try, with new attributes
    properties: {Maximum Retries: 2, reason: 'gave up on ${filename}'}
    input: [{attributes: {filename: a.txt, flowfile.retries: 2}}]
    expect:
      retries_exceeded: [{content: "", attributes: {flowfile.retries: null, reason: gave up on a.txt}}]
  - name: counts in an attribute of one's own, without a penalty
    properties: {Retry Attribute: tries, Penalize Retries: false}
    input: [{attributes: {tries: ' 1 '}}]
    expect:
      retry: [{attributes: {tries: 2, tries.uuid: {matches: .}}, penalized: false}]
  - name: starts anew from a count that is no number
    input: [{attributes: {flowfile.retries: many}}]
    expect:
      retry: [{content: "", attributes: {flowfile.retries: 1}, penalized: true}]
  - name: fails on a count that is no number, if told to
    properties: {Fail on Nonnumerical Overwrite: true}
    input: [{attributes: {flowfile.retries: many}}]
    expect:
      failure: [""]
  - name: fails on another processor's count
    input: [{attributes: {flowfile.retries: 1, flowfile.retries.uuid: other}}]
    expect:
      failure: [""]
  - name: resets another processor's count
    properties: {Reuse Mode: reset}
    input: [{attributes: {flowfile.retries: 3, flowfile.retries.uuid: other}}]
    expect:
      retry: [{content: "", attributes: {flowfile.retries: 1}, penalized: true}]
