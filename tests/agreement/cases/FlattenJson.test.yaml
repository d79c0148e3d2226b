type: FlattenJson
cases:
  - name: flattens nested objects
    input: ['{"id": 7, "address": {"city": "Oslo", "zip": "0150"}}']
    expect:
      success: ['{"id":7,"address.city":"Oslo","address.zip":"0150"}']
  - name: keeps arrays, and flattens inside them
    input: ['{"a": [{"b": {"c": 1}}, [2]], "e": {}, "f": [], "g": null}']
    expect:
      success: ['{"a":[{"b.c":1},[2]],"e":{},"f":[],"g":null}']
  - name: numbers elements
    properties: {Flatten Mode: normal, Separator: _}
    input: ['{"a": [{"b": 1}, [true]], "c_d": {"e": 2}}', '[1, {"a": 2}]']
    expect:
      success: ['{"a[0]_b":1,"a[1][0]":true,"[\"c_d\"]_e":2}', '{"[0]":1,"[1]_a":2}']
  - name: keeps arrays of scalars
    properties: {Flatten Mode: keep primitive arrays}
    input: ['{"a": [1, 2], "b": [{"c": 3}]}']
    expect:
      success: ['{"a":[1,2],"b[0].c":3}']
  - name: numbers elements with dots
    properties: {Flatten Mode: dot notation}
    input: ['{"a": [{"b": 1}, 2]}']
    expect:
      success: ['{"a.0.b":1,"a.1":2}']
  - name: ignores reserved characters
    properties: {Ignore Reserved Characters: true}
    input: ['{"a.b": {"c": 1}}']
    expect:
      success: ['{"a.b.c":1}']
  - name: unflattens
    properties: {Return Type: unflatten, Flatten Mode: normal}
    input: ['{"a.b": 1, "a.c[1]": "x", "[\"d.e\"].f": true}']
    expect:
      success: ['{"a":{"b":1,"c":[null,"x"]},"d.e":{"f":true}}']
  - name: passes a scalar on
    input: ["12", '"a"']
    expect:
      success: [12, '"a"']
  - name: fails on what is no JSON
    input: ['{"a": ', plain text]
    expect:
      failure: ['{"a": ', plain text]
  - name: unlike NiFi, fails on empty content
    input: [""]
    expect:
      failure: [""]
  - name: quotes names that hold the separator, and keeps what is empty
    properties: {Flatten Mode: normal}
    input: ['{"a.b": {"c[0]": 1, "d e": {}}, "f": []}', '{}', '[]']
    expect:
      success: ['{"[\"a.b\"][\"c[0]\"]":1,"[\"a.b\"].d e":{},"f":[]}', '{}', '[]']
  - name: unflattens kept arrays
    properties: {Return Type: unflatten, Separator: _}
    input: ['{"a_b": [{"c_d": 1}], "a_e": null}']
    expect:
      success: ['{"a":{"b":[{"c":{"d":1}}],"e":null}}']
