type: ScriptedTransformRecord
services: [{name: reader, type: JsonTreeReader}, {name: writer, type: JsonRecordSetWriter}]
properties: {Record Reader: reader, Record Writer: writer}
cases:
  - name: adds a field
    properties: {Script Body: record.total = record.quantity * record.price}
    input: ['[{"quantity": 2, "price": 3}]']
    expect:
      success: [{content: '[{"quantity":2,"price":3,"total":6}]', attributes: {record.count: 1}}]
  - name: drops a record for null
    properties: {Script Body: 'recordIndex == 0 ? null : record'}
    input: ['[{"id": 1}, {"id": 2}]']
    expect:
      success: [{content: '[{"id":2}]', attributes: {record.count: 1}}]
    expectCounters: {Records Dropped: 1}
  - name: writes each record of an array
    properties: {Script Body: '[record, record]'}
    input: ['[{"id": 1}]']
    expect:
      success: [{content: '[{"id":1},{"id":1}]', attributes: {record.count: 2}}]
  - name: reads attributes
    properties: {Script Body: "record.setValue('shop', attributes.shop); record"}
    input: [{content: '[{"shop": null}]', attributes: {shop: north}}]
    expect:
      success: ['[{"shop":"north"}]']
  - name: fails on a result that is no record
    properties: {Script Body: record.id + 1}
    input: ['[{"id": 1}]']
    expect:
      failure: ['[{"id": 1}]']
  - name: fails on an exception
    properties: {Script Body: "throw new Error('no stock')"}
    input: ['[{"id": 1}]']
    expect:
      failure: [{content: '[{"id": 1}]', attributes: {record.error.message: {matches: no stock}}}]
