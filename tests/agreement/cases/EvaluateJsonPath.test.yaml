type: EvaluateJsonPath
properties: {Destination: flowfile-attribute}
cases:
  - name: copies values into attributes
    properties: {id: $.id, city: $.address.city}
    input: ['{"id": 7, "address": {"city": "Umeå"}}']
    expect:
      matched: [{content: '{"id": 7, "address": {"city": "Umeå"}}', attributes: {city: Umeå, id: 7}}]
  - name: replaces the content
    properties: {Destination: flowfile-content, part: $.a}
    input: ['{"a": {"b": [1, "x"]}}', '{"a": "text"}', '{"a": null}', '{"b": 1}']
    expect:
      matched: ['{"b":[1,"x"]}', text, ""]
      unmatched: ['{"b": 1}']
  - name: leaves an attribute empty for a missing path or null
    properties: {missing: $.x.y, nothing: $.a}
    input: ['{"a": null}']
    expect:
      matched: [{content: '{"a": null}', attributes: {missing: "", nothing: ""}}]
  - name: skips a missing path, and spells null
    properties: {missing: $.x, nothing: $.a, Path Not Found Behavior: skip, Null Value Representation: the string 'null'}
    input: ['{"a": null}']
    expect:
      matched: [{attributes: {missing: null, nothing: "null"}}]
  - name: fails on an object where a scalar is wanted
    properties: {a: $.a}
    input: ['{"a": {"b": 1}}', '{"a": [1, 2]}', '{"a": [1]}']
    expect:
      failure: ['{"a": {"b": 1}}', '{"a": [1, 2]}', '{"a": [1]}']
  - name: gives JSON for filters, slices and unions
    properties: {Return Type: json, cheap: '$.items[?(@.price < 5)].name', last: '$.items[-1:].price', both: "$.items[0]['name','price']", none: '$.items[?(@.x)]', deep: $..price}
    input: ['{"items": [{"name": "tea", "price": 3}, {"name": "pot", "price": 20.5}]}']
    expect:
      matched:
        - {content: '{"items": [{"name": "tea", "price": 3}, {"name": "pot", "price": 20.5}]}', attributes: {both: '{"name":"tea","price":3}', cheap: '["tea"]', deep: '[3,20.5]', last: '[20.5]', none: '[]'}}
  - name: calls functions
    properties: {count: $.n.length(), most: $.n.max(), sum: $.n.sum(), mean: $.n.avg()}
    input: ['{"n": [1, 2, 6]}']
    expect:
      matched: [{content: '{"n": [1, 2, 6]}', attributes: {count: 3, mean: "3.0", most: "6.0", sum: "9.0"}}]
  - name: takes the one result of a filter as a scalar
    properties: {name: "$[?(@.id == 2)].name"}
    input: ['[{"id": 1, "name": "a"}, {"id": 2, "name": "b"}]', '[]']
    expect:
      failure: ['[{"id": 1, "name": "a"}, {"id": 2, "name": "b"}]', '[]']
  - name: fails on what is no JSON
    properties: {a: $.a}
    input: ['{"a": ', plain text, ""]
    expect:
      failure: ['{"a": ', plain text, ""]
  - name: wants one path for the content
    properties: {Destination: flowfile-content, a: $.a, b: $.b}
    expectInvalid: flowfile-content
  - name: filters by pattern, membership and logic
    properties:
      Return Type: json
      pattern: '$[?(@.name =~ /a.*/i)].id'
      member: "$[?(@.name in ['Bo', 'Cy'])].id"
      logic: '$[?(@.id > 1 && !(@.tags) || @.id == 1)].id'
      sized: '$[?(@.tags size 2)].id'
      text: "$[?(@.id == '2')].name"
    input: ['[{"id": 1, "name": "Ada", "tags": ["x", "y"]}, {"id": 2, "name": "Bo"}]']
    expect:
      matched:
        - {content: '[{"id": 1, "name": "Ada", "tags": ["x", "y"]}, {"id": 2, "name": "Bo"}]', attributes: {logic: '[1,2]', member: '[2]', pattern: '[1]', sized: '[1]', text: '["Bo"]'}}
  - name: takes odd names, and indexes past the end
    properties: {dotted: "$['a.b']", spaced: "$.['c d']", last: '$.n[-1]', past: '$.n[9]', into: $.n.x, bare: n.length()}
    input: ['{"a.b": true, "c d": "é\n", "n": [1, 2]}']
    expect:
      matched:
        - {content: '{"a.b": true, "c d": "é\n", "n": [1, 2]}', attributes: {bare: 2, dotted: true, into: "", last: 2, past: "", spaced: "é\n"}}
  - name: writes text inside JSON with its escapes
    properties: {Return Type: json, all: $, text: $.url}
    input: ['{"url": "http://a/b?é=\u00e9\t\"", "big": 12345678901234567890}']
    expect:
      matched:
        - {content: '{"url": "http://a/b?é=\u00e9\t\"", "big": 12345678901234567890}', attributes: {all: '{"url":"http://a/b?é=é\t\"","big":12345678901234567890}', text: "http://a/b?é=é\t\""}}
  - name: finds nothing below a scalar
    properties: {Destination: flowfile-content, a: $.a}
    input: ["12", '"text"', '[]']
    expect:
      unmatched: [12, '"text"', '[]']
