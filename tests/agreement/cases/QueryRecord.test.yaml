type: QueryRecord
services: [{name: reader, type: JsonTreeReader}, {name: writer, type: JsonRecordSetWriter}]
properties: {Record Reader: reader, Record Writer: writer}
cases:
  - name: filters records
    properties: {adults: SELECT name FROM FLOWFILE WHERE age >= 18}
    input: ['[{"name": "Ada", "age": 36}, {"name": "Bo", "age": 9}]']
    expect:
      adults:
        - {content: '[{"name":"Ada"}]', attributes: {QueryRecord.Route: adults, mime.type: application/json, record.count: 1}}
      original:
        - {content: '[{"name": "Ada", "age": 36}, {"name": "Bo", "age": 9}]', attributes: {QueryRecord.Route: original}}
  - name: groups and sorts
    properties: {totals: 'SELECT shop, SUM(n) AS total, COUNT(*) AS sales FROM FLOWFILE GROUP BY shop ORDER BY shop'}
    input: ['[{"shop": "b", "n": 1}, {"shop": "a", "n": 2}, {"shop": "b", "n": 4}]']
    expect:
      original:
        - {content: '[{"shop": "b", "n": 1}, {"shop": "a", "n": 2}, {"shop": "b", "n": 4}]', attributes: {QueryRecord.Route: original}}
      totals:
        - {content: '[{"shop":"a","total":2,"sales":1},{"shop":"b","total":5,"sales":2}]', attributes: {QueryRecord.Route: totals, mime.type: application/json, record.count: 2}}
  - name: runs each query
    properties: {known: SELECT * FROM FLOWFILE WHERE a IS NOT NULL, none: SELECT * FROM FLOWFILE WHERE a > 5}
    input: ['[{"a": 1}, {"a": null}]']
    expect:
      known:
        - {content: '[{"a":1}]', attributes: {QueryRecord.Route: known, mime.type: application/json, record.count: 1}}
      none: [{content: '[]', attributes: {QueryRecord.Route: none, mime.type: application/json, record.count: 0}}]
      original: [{content: '[{"a": 1}, {"a": null}]', attributes: {QueryRecord.Route: original}}]
  - name: leaves out an empty result, if told to
    properties: {none: SELECT * FROM FLOWFILE WHERE a > 5, Include Zero Record FlowFiles: false}
    input: ['[{"a": 1}]']
    expect:
      original: [{content: '[{"a": 1}]', attributes: {QueryRecord.Route: original}}]
  - name: computes columns
    properties: {out: "SELECT UPPER(s) || '!' AS loud, n / 2 AS half, CASE WHEN n > 2 THEN true ELSE false END AS big FROM FLOWFILE WHERE s LIKE '${start}%'"}
    input: [{content: '[{"s": "ab", "n": 5}, {"s": "Ab", "n": 1}]', attributes: {start: a}}]
    expect:
      original: [{content: '[{"s": "ab", "n": 5}, {"s": "Ab", "n": 1}]', attributes: {QueryRecord.Route: original}}]
      out:
        - {content: '[{"loud":"AB!","half":2,"big":true}]', attributes: {QueryRecord.Route: out, mime.type: application/json, record.count: 1}}
  - name: reaches into a record
    properties: {out: "SELECT RPATH_STRING(address, '/city') AS city FROM FLOWFILE"}
    input: ['[{"address": {"city": "Oslo"}}]']
    expect:
      original: [{content: '[{"address": {"city": "Oslo"}}]', attributes: {QueryRecord.Route: original}}]
      out:
        - {content: '[{"city":"Oslo"}]', attributes: {QueryRecord.Route: out, mime.type: application/json, record.count: 1}}
  - name: fails on an unknown column, and on what cannot be read
    properties: {out: SELECT missing FROM FLOWFILE}
    input: ['[{"a": 1}]', '[{"missing": ']
    expect:
      failure:
        - {content: '[{"a": 1}]', attributes: {QueryRecord.Route: failure}}
        - {content: '[{"missing": ', attributes: {QueryRecord.Route: failure}}
  - name: refuses bad SQL
    properties: {broken: SELECT FROM}
    expectInvalid: broken
  - name: unlike NiFi, keeps the fraction of an average
    properties: {out: 'SELECT COUNT(*), MAX(n), AVG(n) FROM FLOWFILE'}
    input: ['[{"n": 1}, {"n": 2}]']
    expect:
      original: [{}]
      out: ['[{"EXPR$0":2,"EXPR$1":2,"EXPR$2":1.5}]']
  - name: casts, cuts and replaces nulls
    properties: {out: "SELECT CAST(s AS INTEGER) + 1 AS n, SUBSTRING(t, 2, 2) AS part, COALESCE(u, 'none') AS u, CHAR_LENGTH(t) AS len FROM FLOWFILE"}
    input: ['[{"s": "41", "t": "åbcd", "u": null}, {"s": "1", "t": "", "u": "x"}]']
    expect:
      original:
        - {content: '[{"s": "41", "t": "åbcd", "u": null}, {"s": "1", "t": "", "u": "x"}]', attributes: {QueryRecord.Route: original}}
      out:
        - {content: '[{"n":42,"part":"bc","u":"none","len":4},{"n":2,"part":"","u":"x","len":0}]', attributes: {QueryRecord.Route: out, mime.type: application/json, record.count: 2}}
  - name: sorts nulls last, and limits
    properties: {out: SELECT DISTINCT n FROM FLOWFILE ORDER BY n LIMIT 3}
    input: ['[{"n": null}, {"n": 2}, {"n": 1}, {"n": 2}]']
    expect:
      original: [{content: '[{"n": null}, {"n": 2}, {"n": 1}, {"n": 2}]', attributes: {QueryRecord.Route: original}}]
      out:
        - {content: '[{"n":1},{"n":2},{"n":null}]', attributes: {QueryRecord.Route: out, mime.type: application/json, record.count: 3}}
  - name: numbers rows in a window
    properties: {out: 'SELECT id FROM (SELECT id, ROW_NUMBER() OVER (PARTITION BY shop ORDER BY id DESC) AS place FROM FLOWFILE) WHERE place = 1 ORDER BY id'}
    input: ['[{"id": 1, "shop": "a"}, {"id": 2, "shop": "a"}, {"id": 3, "shop": "b"}]']
    expect:
      original:
        - {content: '[{"id": 1, "shop": "a"}, {"id": 2, "shop": "a"}, {"id": 3, "shop": "b"}]', attributes: {QueryRecord.Route: original}}
      out:
        - {content: '[{"id":2},{"id":3}]', attributes: {QueryRecord.Route: out, mime.type: application/json, record.count: 2}}
  - name: ignores the letter case of names, and passes nested values on
    properties: {out: 'select ID, "the tags" from flowfile where id between 1 and 2'}
    input: ['[{"id": 1, "the tags": ["a"]}]']
    expect:
      original: [{content: '[{"id": 1, "the tags": ["a"]}]', attributes: {QueryRecord.Route: original}}]
      out:
        - {content: '[{"ID":1,"the tags":["a"]}]', attributes: {QueryRecord.Route: out, mime.type: application/json, record.count: 1}}
