type: LookupRecord
services:
  - {name: reader, type: JsonTreeReader}
  - {name: writer, type: JsonRecordSetWriter}
  - {name: countries, type: SimpleKeyValueLookupService, properties: {se: Sweden, no: Norway}}
properties: {Record Reader: reader, Record Writer: writer, Lookup Service: countries, key: /code}
cases:
  - name: adds the answer to each record
    properties: {Result RecordPath: /country}
    input: ['[{"code": "se"}, {"code": "no"}]']
    expect:
      success:
        - {content: '[{"code":"se","country":"Sweden"},{"code":"no","country":"Norway"}]', attributes: {mime.type: application/json, record.count: 2}}
  - name: leaves a miss as it is
    properties: {Result RecordPath: /country}
    input: ['[{"code": "se", "country": "?"}, {"code": "xx", "country": "?"}]']
    expect:
      success:
        - {content: '[{"code":"se","country":"Sweden"},{"code":"xx","country":"?"}]', attributes: {mime.type: application/json, record.count: 2}}
  - name: routes by the answer alone
    properties: {Routing Strategy: route-to-matched-unmatched}
    input: ['[{"code": "se"}, {"code": "xx"}, {"code": null}]']
    expect:
      matched: [{content: '[{"code":"se"}]', attributes: {mime.type: application/json, record.count: 1}}]
      unmatched:
        - {content: '[{"code":"xx"},{"code":null}]', attributes: {mime.type: application/json, record.count: 2}}
  - name: replaces values in place
    properties: {Record Update Strategy: replace-existing-values, key: '/codes[*]'}
    input: ['[{"codes": ["se", "no"]}]']
    expect:
      success:
        - {content: '[{"codes":["Sweden","Norway"]}]', attributes: {mime.type: application/json, record.count: 1}}
  - name: works below a root path
    properties: {Root Record Path: '/stops[*]', Result RecordPath: /country}
    input: ['[{"stops": [{"code": "se", "country": "?"}, {"code": "no", "country": "?"}]}]']
    expect:
      success:
        - {content: '[{"stops":[{"code":"se","country":"Sweden"},{"code":"no","country":"Norway"}]}]', attributes: {mime.type: application/json, record.count: 1}}
  - name: takes an empty set, and fails on what cannot be read
    properties: {Result RecordPath: /country}
    input: ['[]', '[{"code": ']
    expect:
      failure: ['[{"code": ']
  - name: needs the service's key
    properties: {key: null, other: /code}
    expectInvalid: key
  - name: adds a column to CSV, also where the first record misses
    services: [{name: reader, type: CSVReader}, {name: writer, type: CSVRecordSetWriter}]
    properties: {Result RecordPath: /country}
    input: ["code\nxx\nse\n"]
    expect:
      success: [{content: "code,country\nxx,\nse,Sweden\n", attributes: {mime.type: text/csv, record.count: 2}}]
  - name: unlike NiFi, adds no empty field to the misses
    properties: {Routing Strategy: route-to-matched-unmatched, Result RecordPath: /country}
    input: ['[{"code": "se"}, {"code": "xx"}]']
    expect:
      matched:
        - {content: '[{"code":"se","country":"Sweden"}]', attributes: {mime.type: application/json, record.count: 1}}
      unmatched:
        - {content: '[{"code":"xx"}]', attributes: {mime.type: application/json, record.count: 1}}
