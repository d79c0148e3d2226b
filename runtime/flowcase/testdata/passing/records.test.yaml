type: LookupRecord
properties: {Record Reader: in, Record Writer: out, Lookup Service: places, lat: /lat, lon: /lon, Result RecordPath: /place}
services:
  - {name: in, type: JsonTreeReader}
  - {name: out, type: JsonRecordSetWriter}
cases:
  - name: takes a record from a mock, and the case's own reader
    services: [{name: in, type: CSVReader}]
    lookups:
      places:
        - {coordinates: {lat: 1, lon: 2}, json: {city: Bern}}
        - {json: {city: elsewhere}}
    input: ["lat,lon\n1,2\n1,3\n"]
    expect:
      success: [{json: [{lat: 1, lon: 2, place: {city: Bern}}, {lat: 1, lon: 3, place: {city: elsewhere}}]}]
