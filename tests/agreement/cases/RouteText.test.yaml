type: RouteText
cases:
  - name: deals lines out by how they start
    properties: {Matching Strategy: Starts With, errors: ERROR}
    input: ["ERROR disk full\nINFO fine\nERROR no route\n"]
    expect:
      errors:
        - {content: "ERROR disk full\nERROR no route\n", attributes: {RouteText.Group: "", RouteText.Route: errors}}
      original: [{content: "ERROR disk full\nINFO fine\nERROR no route\n", attributes: {RouteText.Route: original}}]
      unmatched: [{content: "INFO fine\n", attributes: {RouteText.Group: "", RouteText.Route: unmatched}}]
  - name: gives a line to each match, ignoring case and white space
    properties: {Matching Strategy: Ends With, Ignore Case: true, text: .TXT, t: t}
    input: ["a.txt  \r\nb.bat\r\nc.csv"]
    expect:
      original: [{content: "a.txt  \r\nb.bat\r\nc.csv", attributes: {RouteText.Route: original}}]
      t: [{content: "a.txt  \r\nb.bat\r\n", attributes: {RouteText.Group: "", RouteText.Route: t}}]
      text: [{content: "a.txt  \r\n", attributes: {RouteText.Group: "", RouteText.Route: text}}]
      unmatched: [{content: c.csv, attributes: {RouteText.Group: "", RouteText.Route: unmatched}}]
  - name: wants all conditions
    properties: {Matching Strategy: Contains, Routing Strategy: Route to 'matched' if line matches all conditions, a: a, b: b}
    input: ["ab\na\nb\n"]
    expect:
      matched: [{content: "ab\n", attributes: {RouteText.Group: "", RouteText.Route: matched}}]
      original: [{content: "ab\na\nb\n", attributes: {RouteText.Route: original}}]
      unmatched: [{content: "a\nb\n", attributes: {RouteText.Group: "", RouteText.Route: unmatched}}]
  - name: wants any condition
    properties: {Matching Strategy: Equals, Routing Strategy: Route to 'matched' if lines matches any condition, Ignore Leading/Trailing Whitespace: false, a: a, b: b}
    input: ["a\n b\nb"]
    expect:
      matched: [{content: "a\nb", attributes: {RouteText.Group: "", RouteText.Route: matched}}]
      original: [{content: "a\n b\nb", attributes: {RouteText.Route: original}}]
      unmatched: [{content: " b\n", attributes: {RouteText.Group: "", RouteText.Route: unmatched}}]
  - name: groups lines
    properties: {Matching Strategy: Contains Regular Expression, Grouping Regular Expression: '(\w+),(\w+),.*', rows: '\d'}
    input: ["se,a,1\nse,a,2\nno,b,x\n"]
    expect:
      original: [{content: "se,a,1\nse,a,2\nno,b,x\n", attributes: {RouteText.Route: original}}]
      rows: [{content: "se,a,1\nse,a,2\n", attributes: {RouteText.Group: 'se, a', RouteText.Route: rows}}]
      unmatched: [{content: "no,b,x\n", attributes: {RouteText.Group: 'no, b', RouteText.Route: unmatched}}]
  - name: matches whole lines
    properties: {Matching Strategy: Matches Regular Expression, numbers: '\d+'}
    input: ["12\n12a\n\n7"]
    expect:
      numbers: [{content: "12\n7", attributes: {RouteText.Group: "", RouteText.Route: numbers}}]
      original: [{content: "12\n12a\n\n7", attributes: {RouteText.Route: original}}]
      unmatched: [{content: "12a\n\n", attributes: {RouteText.Group: "", RouteText.Route: unmatched}}]
  - name: gives an expression the line and its number
    properties: {Matching Strategy: Satisfies Expression, late: '${lineNo:gt(1):and(${line:contains(${word})})}'}
    input: [{content: "x1\nx2\ny3\n", attributes: {word: x}}]
    expect:
      late: [{content: "x2\n", attributes: {RouteText.Group: "", RouteText.Route: late}}]
      original: [{content: "x1\nx2\ny3\n", attributes: {RouteText.Route: original}}]
      unmatched: [{content: "x1\ny3\n", attributes: {RouteText.Group: "", RouteText.Route: unmatched}}]
  - name: makes nothing of empty content
    properties: {Matching Strategy: Contains, a: a}
    input: [""]
    expect:
      original: [{content: "", attributes: {RouteText.Route: original}}]
  - name: needs a strategy
    properties: {a: a}
    expectInvalid: Matching Strategy
  - name: groups the lines that it does not match, and those without a group
    properties: {Matching Strategy: Starts With, Grouping Regular Expression: '(\d)(x)?.*', ones: 1}
    input: ["1a\n2x\n"]
    expect:
      ones: [{content: "1a\n", attributes: {RouteText.Group: '1, ', RouteText.Route: ones}}]
      original: [{content: "1a\n2x\n", attributes: {RouteText.Route: original}}]
      unmatched: [{content: "2x\n", attributes: {RouteText.Group: '2, x', RouteText.Route: unmatched}}]
  - name: takes a condition from an attribute
    properties: {Matching Strategy: Contains, Ignore Case: true, hit: '${word}'}
    input: [{content: "Ärlig\närta\nart\n", attributes: {word: är}}]
    expect:
      hit: [{content: "Ärlig\närta\n", attributes: {RouteText.Group: "", RouteText.Route: hit}}]
      original: [{content: "Ärlig\närta\nart\n", attributes: {RouteText.Route: original}}]
      unmatched: [{content: "art\n", attributes: {RouteText.Group: "", RouteText.Route: unmatched}}]
