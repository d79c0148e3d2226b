type: FetchDistributedMapCache
services:
  - {name: server, type: MapCacheServer}
  - {name: cache, type: MapCacheClientService}
properties: {Distributed Cache Service: cache, Cache Entry Identifier: '${id}'}
cache: {se: Sweden, at: Österreich}
cases:
  - name: replaces the content with the value
    input: [{content: a, attributes: {id: se}}, {content: b, attributes: {id: xx}}]
    expect: {success: [Sweden], not-found: [b]}
  - name: puts the value in an attribute, and cuts it by characters
    properties: {Put Cache Value In Attribute: country, Max Length To Put In Attribute: 5}
    input: [{content: a, attributes: {id: at}}]
    expect:
      success: [{content: a, attributes: {country: Öster}}]
  - name: fetches several keys
    properties: {Put Cache Value In Attribute: '${into}'}
    input: [{attributes: {id: 'se, at', into: c}}]
    expect:
      success: [{attributes: {c.se: Sweden, c.at: Österreich}}]
  - name: decodes by the character set
    properties: {Put Cache Value In Attribute: country, Character Set: windows-1252}
    input: [{attributes: {id: at}}]
    expect:
      success: [{attributes: {country: Ã–sterreich}}]
  - name: fails an empty key, and several keys for the content
    input: [a, {content: b, attributes: {id: 'se,at'}}]
    expect:
      failure: [{content: a, penalized: true}, {content: b, penalized: true}]
  - name: refuses several constant keys for the content
    properties: {Cache Entry Identifier: 'se,at'}
    expectInvalid: lists several keys
