type: UpdateCounter
properties: {Counter Name: seen, Delta: 2}
cases:
  - name: counts
    input: [{repeat: 3}]
    expect: {success: [{repeat: 3}]}
    expectCounters: {seen: 6}
