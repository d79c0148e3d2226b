type: PutDistributedMapCache
services:
  - {name: server, type: MapCacheServer}
  - {name: cache, type: MapCacheClientService}
properties: {Distributed Cache Service: cache, Cache Entry Identifier: '${id}'}
cases:
  - name: stores the content under a key
    input: [{content: Sweden, attributes: {id: se}}]
    expect:
      success: [{content: Sweden, attributes: {cached: true}}]
  - name: replaces a value
    cache: {se: Sverige}
    input: [{content: Sweden, attributes: {id: se}}]
    expect:
      success: [{attributes: {cached: true}}]
  - name: keeps the first value if told to
    properties: {Cache Update Strategy: keeporiginal}
    input: [{content: a, attributes: {id: 1}}, {content: b, attributes: {id: 1}}]
    expect:
      success: [{content: a, attributes: {cached: true}}]
      failure: [{content: b, attributes: {cached: false}, penalized: false}]
  - name: fails content that is empty or too large
    properties: {Max Cache Size: 3 B}
    input: [{content: '', attributes: {id: 1}}, {content: abc, attributes: {id: 2}}, {content: abcd, attributes: {id: 3}}]
    expect:
      success: [abc]
      failure: [{content: '', attributes: {cached: null}}, {content: abcd, penalized: false}]
  - name: fails an empty key
    input: [a]
    expect:
      failure: [{content: a, penalized: true}]
