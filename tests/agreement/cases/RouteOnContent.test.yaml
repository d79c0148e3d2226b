type: RouteOnContent
cases:
  - name: routes by what the content holds
    properties: {Match Requirement: content must contain match, errors: ERROR|FATAL}
    input: [12:00 ERROR disk full, 12:01 INFO fine]
    expect:
      errors: [{content: '12:00 ERROR disk full', attributes: {RouteOnContent.Route: errors}}]
      unmatched: [{content: '12:01 INFO fine', attributes: {RouteOnContent.Route: unmatched}}]
  - name: wants the whole content to match by default
    properties: {number: '\d+'}
    input: ["12", "12\n", a12]
    expect:
      number: [{content: 12, attributes: {RouteOnContent.Route: number}}]
      unmatched:
        - {content: "12\n", attributes: {RouteOnContent.Route: unmatched}}
        - {content: a12, attributes: {RouteOnContent.Route: unmatched}}
  - name: sends a copy to each match
    properties: {Match Requirement: content must contain match, has a: a, has b: b, has c: c}
    input: [ab]
    expect:
      has a: [{content: ab, attributes: {RouteOnContent.Route: has a}}]
      has b: [{content: ab, attributes: {RouteOnContent.Route: has b}}]
  - name: takes an attribute as plain text
    properties: {Match Requirement: content must contain match, found: '${word}'}
    input: [{content: abc, attributes: {word: a.c}}, {content: a.c, attributes: {word: a.c}}]
    expect:
      found: [{content: a.c, attributes: {RouteOnContent.Route: found}}]
      unmatched: [{content: abc, attributes: {RouteOnContent.Route: unmatched}}]
  - name: matches empty content
    properties: {empty: '^$'}
    input: ["", " "]
    expect:
      empty: [{content: "", attributes: {RouteOnContent.Route: empty}}]
      unmatched: [{content: ' ', attributes: {RouteOnContent.Route: unmatched}}]
  - name: searches no more than it is told to
    properties: {start: abc, Content Buffer Size: 3 B}
    input: [abcdef]
    expect:
      start: [{content: abcdef, attributes: {RouteOnContent.Route: start}}]
  - name: reads another character set
    properties: {cafe: café, Character Set: ISO-8859-1}
    input: [{base64: Y2Fm6Q==}]
    expect:
      cafe: [{base64: Y2Fm6Q==, attributes: {RouteOnContent.Route: cafe}}]
  - name: refuses a bad pattern
    properties: {broken: '['}
    expectInvalid: broken
