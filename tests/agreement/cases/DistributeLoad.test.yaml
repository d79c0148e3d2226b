type: DistributeLoad
cases:
  - name: takes turns
    properties: {Number of Relationships: 2}
    input: [a, b, c]
    expect:
      1:
        - {content: a, attributes: {distribute.load.relationship: 1}}
        - {content: c, attributes: {distribute.load.relationship: 1}}
      2: [{content: b, attributes: {distribute.load.relationship: 2}}]
  - name: has one relationship by default
    input: [a, b]
    expect:
      1:
        - {content: a, attributes: {distribute.load.relationship: 1}}
        - {content: b, attributes: {distribute.load.relationship: 1}}
  - name: follows weights
    properties: {Number of Relationships: 3, 1: 2, 3: 2}
    input: [a, b, c, d, e, f]
    expect:
      1:
        - {content: a, attributes: {distribute.load.relationship: 1}}
        - {content: b, attributes: {distribute.load.relationship: 1}}
        - {content: f, attributes: {distribute.load.relationship: 1}}
      2: [{content: c, attributes: {distribute.load.relationship: 2}}]
      3:
        - {content: d, attributes: {distribute.load.relationship: 3}}
        - {content: e, attributes: {distribute.load.relationship: 3}}
  - name: takes turns among those with room
    properties: {Number of Relationships: 2, Distribution Strategy: next available}
    input: [a, b, c]
    expect:
      1:
        - {content: a, attributes: {distribute.load.relationship: 1}}
        - {content: c, attributes: {distribute.load.relationship: 1}}
      2: [{content: b, attributes: {distribute.load.relationship: 2}}]
  - name: stays with the first until it overflows
    properties: {Number of Relationships: 2, Distribution Strategy: overflow}
    input: [a, b, c]
    expect:
      1:
        - {content: a, attributes: {distribute.load.relationship: 1}}
        - {content: b, attributes: {distribute.load.relationship: 1}}
        - {content: c, attributes: {distribute.load.relationship: 1}}
  - name: refuses a weight for a relationship that it lacks
    properties: {Number of Relationships: 2, 3: 1}
    expectInvalid: "3"
  - name: refuses a weight of zero
    properties: {Number of Relationships: 2, 1: 0}
    expectInvalid: "1"
