type: DetectDuplicate
services:
  - {name: server, type: MapCacheServer}
  - {name: cache, type: MapCacheClientService}
properties: {Distributed Cache Service: cache, Cache Entry Identifier: '${id}', FlowFile Description: 'from ${shop}'}
cases:
  - name: lets the first of each key pass
    input:
      - {content: a, attributes: {id: 1, shop: north}}
      - {content: b, attributes: {id: 2, shop: north}}
      - {content: c, attributes: {id: 1, shop: south}}
    expect:
      non-duplicate: [a, b]
      duplicate: [{content: c, attributes: {original.flowfile.description: from north}}]
  - name: remembers across a restart, and counts
    steps:
      - input: [{content: a, attributes: {id: 1}}]
        expect: {non-duplicate: [a]}
        expectCounters: {Non-Duplicate Files Processed: 1}
      - restart: true
        input: [{content: b, attributes: {id: 1}}]
        expect: {duplicate: [b]}
        expectCounters: {Duplicates Detected: 1}
  - name: fails a blank key
    input: [a, {content: b, attributes: {id: ' '}}]
    expect:
      failure: [{content: a, penalized: true}, {content: b, penalized: true}]
  - name: only checks if told to
    properties: {Cache The Entry Identifier: false}
    input: [{content: a, attributes: {id: 1}, repeat: 2}]
    expect: {non-duplicate: [a, a]}
  - name: forgets a key at its age
    properties: {Age Off Duration: 1 sec}
    steps:
      - input: [{content: a, attributes: {id: 1, shop: north}}]
        advance: 1 sec
        expect: {non-duplicate: [a]}
      - input: [{content: b, attributes: {id: 1, shop: south}}, {content: c, attributes: {id: 1}}]
        expect:
          non-duplicate: [b]
          duplicate: [{content: c, attributes: {original.flowfile.description: from south}}]
  - name: goes by hash.value, and tells letter case apart
    properties: {Cache Entry Identifier: null}
    input: [{content: a, attributes: {hash.value: é}}, {content: b, attributes: {hash.value: É}}, {content: c, attributes: {hash.value: é}}]
    expect: {non-duplicate: [a, b], duplicate: [c]}
