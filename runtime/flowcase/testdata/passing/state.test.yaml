type: UpdateAttribute
properties:
  Store State: Store state locally
  Stateful Variables Initial Value: 0
  sum: "${getStateValue('sum'):plus(1)}"
cases:
  - name: starts from stored state
    state: {sum: 40}
    input: [{repeat: 2, jsonLines: [{a: 1}, [2]]}]
    expect:
      success:
        - {content: "{\"a\":1}\n[2]\n", attributes: {sum: 41}, penalized: false}
        - {jsonLines: ['{"a": 1.0}', [2]], attributes: {sum: 42, other: null}}
    expectState: {sum: 42, other: null}
    expectYield: false
    expectRequests: []
