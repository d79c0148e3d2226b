type: UpdateAttribute
cases:
  - name: sets attributes
    properties: {filename: "${filename:substringBeforeLast('.')}.json", source: shop}
    input: [{attributes: {filename: orders.csv}}]
    expect:
      success: [{content: "", attributes: {filename: orders.json, source: shop}}]
  - name: evaluates every value against the FlowFile as it came
    properties: {a: '${b}', b: '${a}', c: '${missing}'}
    input: [{content: kept, attributes: {a: 1, b: 2}}]
    expect:
      success: [{content: kept, attributes: {a: 2, b: 1, c: ""}}]
  - name: deletes those whose whole name matches
    properties: {Delete Attributes Expression: 'tmp\..*|uuid'}
    input: [{attributes: {tmp.a: 1, my.tmp.a: 2}}]
    expect:
      success: [{attributes: {tmp.a: null, my.tmp.a: 2, uuid: {matches: .}}}]
  - name: deletes what it also sets
    properties: {Delete Attributes Expression: a|b, a: new, b: new}
    input: [{attributes: {a: old}}]
    expect:
      success: [{content: "", attributes: {a: null, b: new}}]
  - name: cannot change the uuid
    properties: {uuid: mine}
    input: [a]
    expect:
      success: [{attributes: {uuid: {matches: '^[-0-9a-f]{36}$'}}}]
  - name: keeps a running total
    properties: {Store State: Store state locally, Stateful Variables Initial Value: 0, total: "${getStateValue('total'):plus(${n})}"}
    input: [{attributes: {n: 2}}, {attributes: {n: 5}}]
    expect:
      success: [{content: "", attributes: {n: 2, total: 2}}, {content: "", attributes: {n: 5, total: 7}}]
  - name: refuses a bad pattern
    properties: {Delete Attributes Expression: (a}
    expectInvalid: Delete Attributes Expression
  - name: computes with numbers, dates and JSON
    properties:
      half: '${n:divide(2)} ${n:toDecimal():divide(2)}'
      day: "${t:format('yyyy-MM-dd HH:mm', 'Europe/Stockholm')}"
      city: "${doc:jsonPath('$.city'):ifElse('x', 'y'):append(${doc:jsonPath('$.city')})}"
      second: "${list:getDelimitedField(2):urlEncode()}"
    input: [{attributes: {n: 7, t: 1909000000000, doc: '{"city": "Oslo"}', list: 'a,"b, c",d'}}]
    expect:
      success:
        - {content: "", attributes: {city: yOslo, day: '2030-06-29 23:46', half: 3 3.5, second: '%22b%2C+c%22'}}
  - name: keeps its state across a restart
    properties: {Store State: Store state locally, Stateful Variables Initial Value: 0, n: "${getStateValue('n'):plus(1)}"}
    steps:
      - {input: [a], expect: {success: [{attributes: {n: 1}}]}}
      - {restart: true, input: [b], expect: {success: [{attributes: {n: 2}}]}}
  - name: takes the names to delete from an attribute
    properties: {Delete Attributes Expression: '${drop}'}
    input: [{attributes: {drop: a|b, a: 1}}]
    expect:
      success: [{content: "", attributes: {a: null}}]
  - name: fails on an expression that cannot be evaluated
    properties: {day: "${t:toDate('yyyy-MM-dd'):format('dd')}"}
    input: [{attributes: {t: soon}}]
    expectError: soon
  - name: refuses NiFi's cache size, rather than set it as an attribute
    properties: {canonical-value-lookup-cache-size: x}
    expectInvalid: canonical-value-lookup-cache-size
