type: DistributedMapCacheLookupService
services:
  - {name: server, type: MapCacheServer}
  - {name: cache, type: MapCacheClientService}
properties: {Distributed Cache Service: cache}
cache: {se: Sweden, at: Österreich}
cases:
  - name: gives a key's value
    ask:
      - {coordinates: {key: se}, text: Sweden}
      - {coordinates: {key: xx}}
  - name: decodes by the encoding
    properties: {Character Encoding: windows-1252}
    ask: [{coordinates: {key: at}, text: Ã–sterreich}]
  - name: needs a key
    ask: [{coordinates: {id: se}, error: '"key"'}]
