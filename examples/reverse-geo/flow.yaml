# Adds an address to each record, through a lookup service written in Go.
#
#   make reverse-geo
name: reverse-geo

parameters:
  geocoder: http://127.0.0.1:8089
  key: {value: example-key, sensitive: true}
  timeout: 5 sec

services:
  - name: addresses
    type: ScriptedLookupService
    module: ../../guests/examples/reverse-geo
    grants: {http: ["127.0.0.1:*", "maps.googleapis.com:443"]}
    properties:
      geocoder: "#{geocoder}"
      googleApiKey: "#{key}"
      timeout: "#{timeout}"
      Cache Size: 10000
      Cache Expiration: 1 hour
  - {name: reader, type: JsonTreeReader}
  - {name: writer, type: JsonRecordSetWriter, properties: {Output Grouping: output-oneline}}

processors:
  - name: places
    type: GenerateFlowFile
    schedule: {strategy: timer, period: 1 min}
    properties:
      Custom Text: |
        {"name": "Brandenburg Gate", "latitude": 52.5163, "longitude": 13.3777}
        {"name": "Tokyo Tower", "latitude": 35.6586, "longitude": 139.7454}
        {"name": "South Pacific", "latitude": -48.8767, "longitude": -123.3933}

  - name: look up
    type: LookupRecord
    properties:
      Record Reader: reader
      Record Writer: writer
      Lookup Service: addresses
      Routing Strategy: route-to-matched-unmatched
      Result RecordPath: /address
      lat: /latitude
      lng: /longitude

  - name: found
    type: LogAttribute
    properties: &brief
      Log Payload: true
      Log FlowFile Properties: false
      Attributes to Log Regular Expression: record\..*
    autoTerminate: [success]
  - {name: not found, type: LogAttribute, properties: *brief, autoTerminate: [success]}
  - {name: failed, type: LogAttribute, properties: *brief, autoTerminate: [success]}

connections:
  - {from: places, relationships: [success], to: look up}
  - {from: look up, relationships: [matched], to: found}
  - {from: look up, relationships: [unmatched], to: not found}
  - {from: look up, relationships: [failure], to: failed}
