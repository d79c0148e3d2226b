type: LookupAttribute
services: [{name: countries, type: SimpleKeyValueLookupService, properties: {se: Sweden, no: Norway}}]
properties: {Lookup Service: countries, country: '${code}', Include Empty Values: false}
cases:
  - name: names the country
    input: [{attributes: {code: se}}]
    expect:
      matched: [{content: "", attributes: {country: Sweden}}]
  - name: routes a miss
    input: [{attributes: {code: xx}}]
    expect:
      unmatched: [""]
  - name: marks a miss, if told to
    properties: {Include Empty Values: true}
    input: [{attributes: {code: xx}}]
    expect:
      matched: [{content: "", attributes: {country: "null"}}]
  - name: sets what it finds, though another key misses
    properties: {origin: '${from}'}
    input: [{attributes: {code: se, from: no}}, {attributes: {code: se, from: xx}}, {attributes: {code: xx, from: no}}]
    expect:
      matched:
        - {content: "", attributes: {code: se, country: Sweden, from: no, origin: Norway}}
        - {content: "", attributes: {code: se, country: Sweden, from: xx}}
        - {content: "", attributes: {code: xx, from: no, origin: Norway}}
  - name: misses with an empty key, and keeps the old value
    input: [{attributes: {country: old}}]
    expect:
      unmatched: [{attributes: {country: old}}]
  - name: unlike NiFi, takes a miss for a miss by default
    properties: {Include Empty Values: null}
    input: [{attributes: {code: xx}}]
    expect:
      unmatched: [{attributes: {country: null}}]
