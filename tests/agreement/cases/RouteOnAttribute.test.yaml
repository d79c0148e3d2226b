type: RouteOnAttribute
cases:
  - name: routes by a condition
    properties: {tables: "${filename:endsWith('.csv')}"}
    input: [{attributes: {filename: a.csv}}, {attributes: {filename: b.txt}}]
    expect:
      tables: [{content: "", attributes: {RouteOnAttribute.Route: tables, filename: a.csv}}]
      unmatched: [{content: "", attributes: {RouteOnAttribute.Route: unmatched, filename: b.txt}}]
  - name: sends a copy to each match
    properties: {small: '${fileSize:lt(5)}', red: "${colour:equals('red')}", blue: "${colour:equals('blue')}"}
    input: [{content: a, attributes: {colour: red}}]
    expect:
      red: [{content: a, attributes: {RouteOnAttribute.Route: red}}]
      small: [{content: a, attributes: {RouteOnAttribute.Route: small}}]
  - name: wants all conditions
    properties: {Routing Strategy: Route to 'match' if all match, a: '${a:notNull()}', b: '${b:notNull()}'}
    input: [{attributes: {a: 1, b: 1}}, {attributes: {a: 1}}]
    expect:
      matched: [{content: "", attributes: {RouteOnAttribute.Route: matched, b: 1}}]
      unmatched: [{content: "", attributes: {RouteOnAttribute.Route: unmatched}}]
  - name: wants any condition
    properties: {Routing Strategy: Route to 'match' if any matches, a: '${a:notNull()}', b: '${b:notNull()}'}
    input: [{attributes: {b: 1}}, {attributes: {c: 1}}]
    expect:
      matched: [{content: "", attributes: {RouteOnAttribute.Route: matched, b: 1}}]
      unmatched: [{content: "", attributes: {RouteOnAttribute.Route: unmatched, c: 1}}]
  - name: matches nothing without conditions
    input: [a]
    expect:
      unmatched: [{content: a, attributes: {RouteOnAttribute.Route: unmatched}}]
  - name: compares a missing attribute as false
    properties: {large: '${n:gt(1)}'}
    input: [a]
    expect:
      unmatched: [{content: a, attributes: {RouteOnAttribute.Route: unmatched}}]
  - name: refuses a bad expression
    properties: {broken: '${a:nonsense()}'}
    expectInvalid: broken
