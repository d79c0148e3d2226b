type: ConvertRecord
services: [{name: csv, type: CSVReader}, {name: json, type: JsonRecordSetWriter}]
properties: {Record Reader: csv, Record Writer: json}
cases:
  - name: converts CSV to JSON
    input: ["id,name\n1,Ada\n2,Bo\n"]
    expect:
      success:
        - {content: '[{"id":1,"name":"Ada"},{"id":2,"name":"Bo"}]', attributes: {mime.type: application/json, record.count: 2}}
  - name: infers types, and reads quotes and empty cells
    input: ["n,x,ok,text\n1,1.5,true,\"a,\"\"b\"\"\"\n3000000000,,false, c \n"]
    expect:
      success:
        - {content: '[{"n":1,"x":1.5,"ok":true,"text":"a,\"b\""},{"n":3000000000,"x":null,"ok":false,"text":"c"}]', attributes: {mime.type: application/json, record.count: 2}}
  - name: converts JSON to CSV
    services: [{name: in, type: JsonTreeReader}, {name: out, type: CSVRecordSetWriter}]
    properties: {Record Reader: in, Record Writer: out}
    input: ['[{"id": 1, "note": "a,b"}, {"id": 2, "note": null, "ok": true}]']
    expect:
      success: [{content: "id,note,ok\n1,\"a,b\",\n2,,true\n", attributes: {mime.type: text/csv, record.count: 2}}]
  - name: writes JSON lines without nulls
    services:
      - {name: in, type: JsonTreeReader}
      - {name: json, type: JsonRecordSetWriter, properties: {Output Grouping: output-oneline, Suppress Null Values: always-suppress}}
    properties: {Record Reader: in}
    input: ['{"a": 1, "b": null} {"a": 2, "b": {"c": [1, 2]}}']
    expect:
      success:
        - {content: "{\"a\":1}\n{\"a\":2,\"b\":{\"c\":[1,2]}}", attributes: {mime.type: application/json, record.count: 2}}
  - name: follows a schema, with dates and defaults
    services:
      - name: csv
        type: CSVReader
        properties:
          Schema Access Strategy: schema-text-property
          Treat First Line as Header: true
          Date Format: dd.MM.yyyy
          Schema Text: '{"type": "record", "name": "r", "fields": [{"name": "id", "type": "string"}, {"name": "day", "type": {"type": "int", "logicalType": "date"}}, {"name": "n", "type": "int", "default": 5}]}'
      - {name: json, type: JsonRecordSetWriter, properties: {Date Format: yyyy-MM-dd}}
    input: ["id,day\n007,24.12.2030\n"]
    expect:
      success:
        - {content: '[{"id":"007","day":"2030-12-24","n":5}]', attributes: {mime.type: application/json, record.count: 1}}
  - name: unlike NiFi, gives an inferred field a default
    services: [{name: json, type: JsonRecordSetWriter, properties: {Schema Write Strategy: full-schema-attribute}}]
    input: ["id\n1\n"]
    expect:
      success: [{attributes: {avro.schema: '{"type":"record","name":"nifiRecord","namespace":"org.apache.nifi","fields":[{"name":"id","type":["null","int"],"default":null}]}'}}]
  - name: prints prettily
    services: [{name: in, type: JsonTreeReader}, {name: json, type: JsonRecordSetWriter, properties: {Pretty Print JSON: true}}]
    properties: {Record Reader: in}
    input: ['[{"a": [{"b": 1}, {"b": 2}], "c": {"d": [1, 2]}}, {"a": [], "c": {"d": []}}]', '[]']
    expect:
      success:
        - {content: "[ {\n  \"a\" : [ {\n    \"b\" : 1\n  }, {\n    \"b\" : 2\n  } ],\n  \"c\" : {\n    \"d\" : [ 1, 2 ]\n  }\n}, {\n  \"a\" : [ ],\n  \"c\" : {\n    \"d\" : [ ]\n  }\n} ]", attributes: {mime.type: application/json, record.count: 2}}
        - {content: '[ ]', attributes: {mime.type: application/json, record.count: 0}}
  - name: reads XML
    services: [{name: xml, type: XMLReader, properties: {Expect Records as Array: true}}]
    properties: {Record Reader: xml}
    input: ['<all><one id="1"><tag>a</tag><tag>b</tag></one><one id="2"><tag>c</tag><tag>d</tag></one></all>']
    expect:
      success:
        - {content: '[{"id":1,"tag":["a","b"]},{"id":2,"tag":["c","d"]}]', attributes: {mime.type: application/json, record.count: 2}}
  - name: writes XML
    services: [{name: xml, type: XMLRecordSetWriter, properties: {Name of Root Tag: all, Name of Record Tag: one}}]
    properties: {Record Writer: xml}
    input: ["id,name\n1,A & B\n2,\n"]
    expect:
      success:
        - {content: '<?xml version="1.0" ?><all><one><id>1</id><name>A &amp; B</name></one><one><id>2</id><name></name></one></all>', attributes: {mime.type: application/xml, record.count: 2}}
  - name: picks fields by path
    services:
      - name: paths
        type: JsonPathReader
        properties:
          city: $.address.city
          Schema Access Strategy: schema-text-property
          Schema Text: '{"type": "record", "name": "r", "fields": [{"name": "city", "type": ["null", "string"]}]}'
    properties: {Record Reader: paths}
    input: ['[{"address": {"city": "Oslo"}}, {}]']
    expect:
      success:
        - {content: '[{"city":"Oslo"},{"city":null}]', attributes: {mime.type: application/json, record.count: 2}}
  - name: writes free text
    services: [{name: text, type: FreeFormTextRecordSetWriter, properties: {Text: '${name} is number ${id}'}}]
    properties: {Record Writer: text}
    input: ["id,name\n1,Ada\n2,Bo\n"]
    expect:
      success: [{content: "Ada is number 1\nBo is number 2\n", attributes: {mime.type: text/plain, record.count: 2}}]
  - name: writes no records
    input: ["id,name\n"]
    expect:
      success: [{content: '[]', attributes: {mime.type: application/json, record.count: 0}}]
  - name: drops a FlowFile without records, if told to
    properties: {Include Zero Record FlowFiles: false}
    input: ["id,name\n"]
  - name: fails on what cannot be read
    services: [{name: in, type: JsonTreeReader}]
    properties: {Record Reader: in}
    input: ['[{"id": 1}, {"id": ']
    expect:
      failure: ['[{"id": 1}, {"id": ']
