type: Notify
services:
  - {name: server, type: MapCacheServer}
  - {name: cache, type: MapCacheClientService}
properties: {Distributed Cache Service: cache, Release Signal Identifier: '${job}'}
cases:
  - name: signals a job
    input: [{content: a, attributes: {job: 7}}]
    expect:
      success: [{content: a, attributes: {notified: true}}]
  - name: fails an empty identifier
    input: [a]
    expect:
      failure: [{content: a, attributes: {notified: false}, penalized: false}]
  - name: fails a delta that is no number
    properties: {Signal Counter Delta: '${n}'}
    input: [{content: a, attributes: {job: 7, n: many}}, {content: b, attributes: {job: 7, n: -2}}]
    expect:
      failure: [{content: a, attributes: {notified: false}}]
      success: [b]
  - name: adds to a signal that is there
    properties: {Signal Counter Name: '${kind}', Attribute Cache Regular Expression: '.*', Signal Buffer Count: 10}
    cache: {7: '{"counts":{"x":1},"attributes":{"a":"\"b\""},"releasableCount":0,"totalCount":1}'}
    input: [{content: a, attributes: {job: 7, kind: x}}, {content: b, attributes: {job: 7}}]
    expect: {success: [a, b]}
  - name: needs an identifier
    properties: {Release Signal Identifier: null}
    expectInvalid: Release Signal Identifier
  - name: unlike NiFi, fails a FlowFile whose key holds something else
    cache: {7: '[1]'}
    input: [{content: a, attributes: {job: 7}}]
    expect: {failure: [a]}
    expectLogs: [something other than a signal]
