type: AttributesToJSON
cases:
  - name: writes an attribute as the content
    properties: {Attributes List: city, Destination: flowfile-content}
    input: [{attributes: {city: Oslo, other: x}}]
    expect:
      success: [{content: '{"city":"Oslo"}', attributes: {mime.type: application/json}}]
  - name: escapes text, into an attribute
    properties: {Attributes List: note}
    input: [{content: kept, attributes: {note: "a \"b\" \\ é/\n\u0001"}}]
    expect:
      success: [{content: kept, attributes: {JSONAttributes: '{"note":"a \"b\" \\ é/\n\u0001"}'}}]
  - name: writes a missing attribute as empty text
    properties: {Attributes List: ' missing '}
    input: [x]
    expect:
      success: [{content: x, attributes: {JSONAttributes: '{"missing":""}'}}]
  - name: writes a missing attribute as null
    properties: {Attributes List: missing, Null Value: true}
    input: [x]
    expect:
      success: [{content: x, attributes: {JSONAttributes: '{"missing":null}'}}]
  - name: writes all but the core attributes
    properties: {Include Core Attributes: false, Destination: flowfile-content}
    input: [{attributes: {a: 1, b: "", mime.type: text/plain, priority: 1}}]
    expect:
      success: [{content: '{"a":"1","b":""}', attributes: {mime.type: application/json}}]
  - name: writes the core attributes too
    properties: {Destination: flowfile-content}
    input: [{attributes: {a: 1, filename: a.txt}}]
    expect:
      success: [{contains: ['"a":"1"', '"filename":"a.txt"', '"path":"./"', '"uuid":"']}]
  - name: adds those that match
    properties: {Attributes List: a, Attributes Regular Expression: 'b\..*', Destination: flowfile-content}
    input: [{attributes: {a: 1, b.x: 2, ab.x: 3}}]
    expect:
      success: [{content: '{"a":"1","b.x":"2"}', attributes: {mime.type: application/json}}]
  - name: writes a listed core attribute even when told to leave them out
    properties: {Attributes List: filename, Include Core Attributes: false}
    input: [{attributes: {filename: a.txt}}]
    expect:
      success: [{content: "", attributes: {JSONAttributes: '{"filename":"a.txt"}'}}]
  - name: nests JSON
    properties: {Attributes List: a, JSON Handling Strategy: NESTED}
    input: [{attributes: {a: '{"b": [1]}'}}, {attributes: {a: '[1, 2]'}}, {attributes: {a: 12}}, {attributes: {a: '{broken}'}}]
    expect:
      failure: [{content: "", attributes: {a: '{broken}'}}]
      success:
        - {content: "", attributes: {JSONAttributes: '{"a":{"b":[1]}}', a: '{"b": [1]}'}}
        - {content: "", attributes: {JSONAttributes: '{"a":[1,2]}', a: '[1, 2]'}}
        - {content: "", attributes: {JSONAttributes: '{"a":"12"}', a: 12}}
  - name: prints prettily
    properties: {Attributes List: a, Pretty Print: true, JSON Handling Strategy: NESTED, Destination: flowfile-content}
    input: [{attributes: {a: '{"b": [1, 2], "c": {}}'}}]
    expect:
      success:
        - {content: "{\n  \"a\" : {\n    \"b\" : [ 1, 2 ],\n    \"c\" : { }\n  }\n}", attributes: {mime.type: application/json}}
  - name: writes an empty object when nothing matches
    properties: {Attributes Regular Expression: none, Include Core Attributes: false}
    input: [x]
    expect:
      success: [{content: x, attributes: {JSONAttributes: '{}'}}]
  - name: keeps empty text when missing ones are null
    properties: {Attributes List: a, Null Value: true}
    input: [{attributes: {a: ""}}]
    expect:
      success: [{content: "", attributes: {JSONAttributes: '{"a":""}'}}]
