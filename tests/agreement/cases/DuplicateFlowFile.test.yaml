type: DuplicateFlowFile
cases:
  - name: adds two copies
    properties: {Number of Copies: 2}
    input: [a]
    expect:
      success:
        - {content: a, attributes: {copy.index: 1}}
        - {content: a, attributes: {copy.index: 2}}
        - {content: a, attributes: {copy.index: 0}}
  - name: copies attributes and empty content
    properties: {Number of Copies: 1}
    input: [{attributes: {filename: a.txt, colour: red}}]
    expect:
      success: [{content: "", attributes: {copy.index: 1}}, {content: "", attributes: {copy.index: 0}}]
  - name: takes the number from an attribute
    properties: {Number of Copies: '${n}'}
    input: [{content: a, attributes: {n: 1}}, {content: b, attributes: {n: 0}}]
    expect:
      success:
        - {content: a, attributes: {copy.index: 1, n: 1}}
        - {content: a, attributes: {copy.index: 0, n: 1}}
        - {content: b, attributes: {copy.index: 0, n: 0}}
  - name: overwrites an earlier index
    properties: {Number of Copies: 1}
    input: [{content: a, attributes: {copy.index: 9}}]
    expect:
      success: [{content: a, attributes: {copy.index: 1}}, {content: a, attributes: {copy.index: 0}}]
  - name: fails on a number that is none
    properties: {Number of Copies: '${n}'}
    input: [{attributes: {n: many}}]
    expectError: many
  - name: refuses a negative number
    properties: {Number of Copies: -1}
    expectInvalid: Number of Copies
