type: ControlRate
properties: {Time Duration: 1 hour, Rate Exceeded Strategy: Route to 'rate exceeded'}
cases:
  - name: diverts what exceeds a count
    properties: {Rate Control Criteria: flowfile count, Maximum Rate: 2}
    input: [a, b, c]
    expect:
      rate exceeded: [c]
      success: [a, b]
  - name: holds what exceeds a count
    properties: {Rate Control Criteria: flowfile count, Maximum Rate: 2, Rate Exceeded Strategy: Hold FlowFile}
    input: [a, b, c]
    advance: 0 sec
    expect:
      success: [a, b]
    expectQueued: 1
  - name: counts each group apart
    properties: {Rate Control Criteria: flowfile count, Maximum Rate: 1, Grouping Attribute: shop}
    input: [{content: a, attributes: {shop: x}}, {content: b, attributes: {shop: y}}, {content: c, attributes: {shop: x}}]
    expect:
      rate exceeded: [{content: c, attributes: {shop: x}}]
      success: [{content: a, attributes: {shop: x}}, {content: b, attributes: {shop: y}}]
  - name: limits bytes
    properties: {Maximum Rate: 4 B}
    input: [ab, cd, ef]
    expect:
      rate exceeded: [ef]
      success: [ab, cd]
  - name: adds up an attribute, and fails without a number in it
    properties: {Rate Control Criteria: attribute value, Rate Controlled Attribute: n, Maximum Rate: 5}
    input: [{attributes: {n: 5}}, {attributes: {n: 1}}, {attributes: {n: many}}, none]
    expect:
      failure: [{content: "", attributes: {n: many}}, none]
      rate exceeded: [{content: "", attributes: {n: 1}}]
      success: [{content: "", attributes: {n: 5}}]
  - name: stops at the first of two limits
    properties: {Rate Control Criteria: data rate or flowfile count, Maximum Data Rate: 1 KB, Maximum FlowFile Rate: 1}
    input: [a, b]
    expect:
      rate exceeded: [b]
      success: [a]
  - name: refuses a count as a data rate
    properties: {Maximum Rate: 5}
    expectInvalid: Maximum Rate
