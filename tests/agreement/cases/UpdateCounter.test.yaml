type: UpdateCounter
cases:
  - name: counts FlowFiles
    properties: {Counter Name: seen}
    input: [a, b]
    expect:
      success: [a, b]
    expectCounters: {seen: 2}
  - name: adds an attribute's value
    properties: {Counter Name: total, Delta: '${n}'}
    input: [{attributes: {n: 5}}, {attributes: {n: -2}}]
    expect:
      success: [{content: "", attributes: {n: 5}}, {content: "", attributes: {n: "-2"}}]
    expectCounters: {total: 3}
  - name: names the counter by an attribute
    properties: {Counter Name: 'from ${country}', Delta: 10}
    input: [{attributes: {country: se}}, {attributes: {country: no}}, {attributes: {country: se}}]
    expect:
      success:
        - {content: "", attributes: {country: se}}
        - {content: "", attributes: {country: no}}
        - {content: "", attributes: {country: se}}
    expectCounters: {from se: 20, from no: 10}
  - name: fails on a delta that is no number
    properties: {Counter Name: total, Delta: '${n}'}
    input: [{attributes: {n: many}}]
    expectError: many
  - name: needs a name
    expectInvalid: Counter Name
