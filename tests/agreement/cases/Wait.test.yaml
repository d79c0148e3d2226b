type: Wait
services:
  - {name: server, type: MapCacheServer}
  - {name: cache, type: MapCacheClientService}
properties: {Distributed Cache Service: cache, Release Signal Identifier: '${job}'}
cases:
  - name: releases one FlowFile for a signal
    cache: {7: '{"counts": {"default": 1}}'}
    input: [{content: a, attributes: {job: 7}}, {content: b, attributes: {job: 7}}]
    expect:
      success: [{content: a, attributes: {wait.counter.total: 1}}]
      wait: [{content: b, attributes: {wait.start.timestamp: {matches: '\d+'}}}]
  - name: waits for the target, over all counters
    properties: {Target Signal Count: '${n}'}
    cache: {7: '{"counts": {"a": 2, "b": 1}}'}
    input: [{content: a, attributes: {job: 7, n: 4}}, {content: b, attributes: {job: 7, n: 2}}, {content: c, attributes: {job: 7, n: 1}}]
    expect:
      wait: [{content: a, attributes: {wait.counter.total: 3, wait.start.timestamp: {matches: '\d+'}}}]
      success:
        - {content: b, attributes: {wait.counter.a: 2, wait.counter.total: 3}}
        - {content: c, attributes: {wait.counter.consumed: -2, wait.counter.total: 1}}
  - name: releases several for each signal of one counter
    properties: {Signal Counter Name: a, Releasable FlowFile Count: 2}
    cache: {7: '{"counts": {"a": 1, "b": 5}}'}
    input: [{content: a, attributes: {job: 7}, repeat: 3}]
    expect:
      success: [{attributes: {wait.counter.a: 1}}, {attributes: {wait.counter.a: 0}}]
      wait: [{attributes: {wait.counter.b: 5, wait.start.timestamp: {matches: '\d+'}}}]
  - name: works as a gate
    properties: {Releasable FlowFile Count: 0}
    cache: {open: '{"counts": {"default": 1}}', shut: '{"counts": {"default": 0}}'}
    input: [{content: a, attributes: {job: open}, repeat: 3}, {content: b, attributes: {job: shut}}]
    expect:
      success: [a, a, a]
      wait: [{content: b, attributes: {wait.start.timestamp: {matches: '\d+'}}}]
  - name: adds the signal's attributes
    cache: {7: '{"counts": {"default": 1}, "attributes": {"who": "notifier", "why": "a \"b\"\nå"}}'}
    input: [{attributes: {job: 7, who: waiter}}]
    expect:
      success: [{attributes: {who: waiter, why: "a \"b\"\nå"}}]
  - name: replaces attributes if told to
    properties: {Attribute Copy Mode: replace}
    cache: {7: '{"counts": {"default": 1}, "attributes": {"who": "notifier"}}'}
    input: [{attributes: {job: 7, who: waiter}}]
    expect:
      success: [{attributes: {who: notifier}}]
  - name: lets a FlowFile expire, and leaves its signal
    cache: {7: '{"counts": {"default": 1}}'}
    input: [{content: a, attributes: {job: 7, wait.start.timestamp: 1000}}, {content: b, attributes: {job: 7}}]
    expect:
      expired: [{content: a, attributes: {wait.start.timestamp: null}}]
      success: [b]
  - name: fails an empty identifier, a bad time and a bad target
    properties: {Target Signal Count: '${n}'}
    cache: {7: '{"counts": {"default": 1}}'}
    input: [a, {content: b, attributes: {job: 8, wait.start.timestamp: noon}}, {content: c, attributes: {job: 7, n: many}}]
    expect:
      failure:
        - {content: a, penalized: true}
        - {content: b, attributes: {wait.start.timestamp: null}, penalized: true}
        - {content: c, attributes: {wait.counter.total: 1}, penalized: true}
  - name: keeps a FlowFile upstream until it expires
    properties: {Wait Mode: keep}
    steps:
      - {input: [{content: a, attributes: {job: 7}}], advance: 10 min, expectQueued: 1}
      - {advance: 1 sec, expect: {expired: [a]}}
