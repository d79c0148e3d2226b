type: SplitJson
cases:
  - name: makes a FlowFile of each element
    properties: {JsonPath Expression: $.orders}
    input: [{content: '{"orders": [{"id": 1}, {"id": 2}]}', attributes: {filename: orders.json}}]
    expect:
      original: [{content: '{"orders": [{"id": 1}, {"id": 2}]}', attributes: {fragment.count: 2}}]
      split:
        - {content: '{"id":1}', attributes: {fragment.count: 2, fragment.index: 0, segment.original.filename: orders.json}}
        - {content: '{"id":2}', attributes: {fragment.count: 2, fragment.index: 1, segment.original.filename: orders.json}}
  - name: writes scalars bare
    properties: {JsonPath Expression: $}
    input: ['["a\"é", 2, true, null, [1, {"b": null}]]']
    expect:
      original: [{content: '["a\"é", 2, true, null, [1, {"b": null}]]', attributes: {fragment.count: 5}}]
      split:
        - {content: a"é, attributes: {fragment.count: 5, fragment.index: 0}}
        - {content: 2, attributes: {fragment.count: 5, fragment.index: 1}}
        - {content: true, attributes: {fragment.count: 5, fragment.index: 2}}
        - {content: "", attributes: {fragment.count: 5, fragment.index: 3}}
        - {content: '[1,{"b":null}]', attributes: {fragment.count: 5, fragment.index: 4}}
  - name: spells null
    properties: {JsonPath Expression: '$[*]', Null Value Representation: the string 'null'}
    input: ['[null]']
    expect:
      original: [{content: '[null]', attributes: {fragment.count: 1}}]
      split: [{content: "null", attributes: {fragment.count: 1, fragment.index: 0}}]
  - name: splits what a filter selects
    properties: {JsonPath Expression: '$..items[?(@.n > 1)].name'}
    input: ['{"a": {"items": [{"n": 1, "name": "x"}, {"n": 2, "name": "y"}]}, "items": [{"n": 3, "name": "z"}]}']
    expect:
      original:
        - {content: '{"a": {"items": [{"n": 1, "name": "x"}, {"n": 2, "name": "y"}]}, "items": [{"n": 3, "name": "z"}]}', attributes: {fragment.count: 2}}
      split:
        - {content: z, attributes: {fragment.count: 2, fragment.index: 0}}
        - {content: y, attributes: {fragment.count: 2, fragment.index: 1}}
  - name: splits the values of an object
    properties: {JsonPath Expression: $.*}
    input: ['{"a": 1, "b": {"c": 2}}']
    expect:
      original: [{content: '{"a": 1, "b": {"c": 2}}', attributes: {fragment.count: 2}}]
      split:
        - {content: 1, attributes: {fragment.count: 2, fragment.index: 0}}
        - {content: '{"c":2}', attributes: {fragment.count: 2, fragment.index: 1}}
  - name: makes nothing of an empty array
    properties: {JsonPath Expression: $.a}
    input: ['{"a": []}']
    expect:
      original: [{content: '{"a": []}', attributes: {fragment.count: 0}}]
  - name: fails on what is no array, is missing, or is no JSON
    properties: {JsonPath Expression: $.a}
    input: ['{"a": {"b": 1}}', '{"b": []}', '{"a": [1,', ""]
    expect:
      failure: ['{"a": {"b": 1}}', '{"b": []}', '{"a": [1,', ""]
  - name: refuses a bad path
    properties: {JsonPath Expression: $..}
    expectInvalid: JsonPath Expression
  - name: splits a slice, and nested arrays
    properties: {JsonPath Expression: '$.a[1:]'}
    input: ['{"a": [0, [], {"b": "x/y"}, ""]}']
    expect:
      original: [{content: '{"a": [0, [], {"b": "x/y"}, ""]}', attributes: {fragment.count: 3}}]
      split:
        - {content: '[]', attributes: {fragment.count: 3, fragment.index: 0}}
        - {content: '{"b":"x/y"}', attributes: {fragment.count: 3, fragment.index: 1}}
        - {content: "", attributes: {fragment.count: 3, fragment.index: 2}}
  - name: makes nothing of a filter that selects nothing
    properties: {JsonPath Expression: '$[?(@.a)]'}
    input: ['[{"b": 1}]']
    expect:
      original: [{content: '[{"b": 1}]', attributes: {fragment.count: 0}}]
