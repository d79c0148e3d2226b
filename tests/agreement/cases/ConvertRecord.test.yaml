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
  - name: unlike NiFi, takes a column of several types for text
    input: ["a,b,c\n1,1,true\n1.5,x,1\n"]
    expect:
      success: ['[{"a":1,"b":"1","c":"true"},{"a":1.5,"b":"x","c":"1"}]']
  - name: passes over empty lines and comments
    services: [{name: csv, type: CSVReader, properties: {Value Separator: ;, Comment Marker: '#', Null String: n/a}}]
    input: ["a;b\r\n#note\r\n1;y\r\n\r\nn/a;\"x\r\ny\"\r\n"]
    expect:
      success:
        - {content: '[{"a":1,"b":"y"},{"a":null,"b":"x\r\ny"}]', attributes: {mime.type: application/json, record.count: 2}}
  - name: takes text alone from a header
    services: [{name: csv, type: CSVReader, properties: {Schema Access Strategy: csv-header-derived, CSV Format: tdf}}]
    input: ["a\tb\n007\t\n"]
    expect:
      success: [{content: '[{"a":"007","b":null}]', attributes: {mime.type: application/json, record.count: 1}}]
  - name: unlike NiFi, writes times as they were read
    services:
      - {name: csv, type: CSVReader, properties: {Date Format: yyyy-MM-dd, Timestamp Format: 'yyyy-MM-dd HH:mm:ss'}}
    input: ["day,at\n2030-01-02,2030-01-02 03:04:05\n"]
    expect:
      success: ['[{"day":"2030-01-02","at":"2030-01-02 03:04:05"}]']
  - name: writes times in milliseconds to JSON
    services:
      - {name: csv, type: CSVReader, properties: {Date Format: yyyy-MM-dd, Timestamp Format: 'yyyy-MM-dd HH:mm:ss'}}
      - {name: json, type: JsonRecordSetWriter, properties: {Unformatted Times: milliseconds}}
    input: ["day,at\n2030-01-02,2030-01-02 03:04:05\n"]
    expect:
      success: ['[{"day":1893542400000,"at":1893553445000}]']
  - name: writes times in milliseconds to CSV
    services:
      - {name: in, type: JsonTreeReader, properties: {Timestamp Format: 'yyyy-MM-dd HH:mm:ss'}}
      - {name: out, type: CSVRecordSetWriter, properties: {Unformatted Times: milliseconds}}
    properties: {Record Reader: in, Record Writer: out}
    input: ['[{"at": "2030-01-02 03:04:05"}]']
    expect:
      success: ["at\n1893553445000\n"]
  - name: writes CSV with quotes and without a header
    services:
      - {name: in, type: JsonTreeReader}
      - {name: out, type: CSVRecordSetWriter, properties: {Quote Mode: NON_NUMERIC, Include Header Line: false, Value Separator: '|', Record Separator: '\r\n'}}
    properties: {Record Reader: in, Record Writer: out}
    input: ['[{"n": 1.5, "s": "a b", "ok": true, "none": null}]']
    expect:
      success: [{content: "1.5|\"a b\"|\"true\"|\r\n", attributes: {mime.type: text/csv, record.count: 1}}]
  - name: quotes in CSV only what needs it
    services: [{name: in, type: JsonTreeReader}, {name: out, type: CSVRecordSetWriter}]
    properties: {Record Reader: in, Record Writer: out}
    input: ['[{"a": "", "b": "#x", "c": "two\nlines", "d": "é"}]']
    expect:
      success:
        - {content: "a,b,c,d\n\"\",\"#x\",\"two\nlines\",é\n", attributes: {mime.type: text/csv, record.count: 1}}
  - name: writes a header for no records
    services: [{name: out, type: CSVRecordSetWriter}]
    properties: {Record Writer: out}
    input: ["id,name\n"]
    expect:
      success: [{content: "id,name\n", attributes: {mime.type: text/csv, record.count: 0}}]
  - name: writes null for a field that a record lacks
    services: [{name: in, type: JsonTreeReader}]
    properties: {Record Reader: in}
    input: ['[{"a": 1}, {"b": {"c": 2}}, {"b": {"d": 3}}]']
    expect:
      success:
        - {content: '[{"a":1},{"b":{"c":2}},{"b":{"d":3}}]', attributes: {mime.type: application/json, record.count: 3}}
  - name: starts from a nested field
    services: [{name: in, type: JsonTreeReader, properties: {Starting Field Strategy: NESTED_FIELD, Starting Field Name: rows}}]
    properties: {Record Reader: in}
    input: ['{"page": 1, "data": {"rows": [{"a": 1}, {"a": 2}]}}']
    expect:
      success: [{content: '[{"a":1},{"a":2}]', attributes: {mime.type: application/json, record.count: 2}}]
  - name: narrows records to the writer's schema
    services:
      - {name: in, type: JsonTreeReader}
      - name: json
        type: JsonRecordSetWriter
        properties:
          Schema Access Strategy: schema-text-property
          Schema Text: '{"type": "record", "name": "r", "fields": [{"name": "b", "type": "string"}, {"name": "a", "type": "double"}, {"name": "z", "type": ["null", "int"]}]}'
    properties: {Record Reader: in}
    input: ['[{"a": 1.5, "b": 2, "c": 3}]']
    expect:
      success: [{content: '[{"b":"2","a":1.5,"z":null}]', attributes: {mime.type: application/json, record.count: 1}}]
  - name: fails on a value that does not fit the schema
    services:
      - name: in
        type: JsonTreeReader
        properties:
          Schema Access Strategy: schema-text-property
          Schema Text: '{"type": "record", "name": "r", "fields": [{"name": "a", "type": "int"}]}'
    properties: {Record Reader: in}
    input: ['[{"a": 12}]', '[{"a": "x"}]', '[{"a": 3000000000}]']
    expect:
      failure: ['[{"a": "x"}]', '[{"a": 3000000000}]']
      success: [{content: '[{"a":12}]', attributes: {mime.type: application/json, record.count: 1}}]
  - name: writes nested and pretty XML
    services:
      - {name: in, type: JsonTreeReader}
      - name: xml
        type: XMLRecordSetWriter
        properties: {Name of Root Tag: all, Name of Record Tag: one, Pretty Print XML: true, Wrap Elements of Arrays: use-property-for-elements, Array Tag Name: item}
    properties: {Record Reader: in, Record Writer: xml}
    input: ['[{"tags": ["a", "b"], "at": {"x": 1}}]']
    expect:
      success:
        - {content: "<?xml version=\"1.0\" ?>\n<all>\n  <one>\n    <tags>\n      <item>a</item>\n      <item>b</item>\n    </tags>\n    <at>\n      <x>1</x>\n    </at>\n  </one>\n</all>\n", attributes: {mime.type: application/xml, record.count: 1}}
  - name: reads one XML record with attributes and text
    services: [{name: xml, type: XMLReader, properties: {Attribute Prefix: at_, Field Name for Content: text}}]
    properties: {Record Reader: xml}
    input: ['<order id="7"><price unit="SEK">12</price><note><![CDATA[a<b]]></note></order>']
    expect:
      success:
        - {content: '[{"at_id":7,"price":{"at_unit":"SEK","text":12},"note":"a<b"}]', attributes: {mime.type: application/json, record.count: 1}}
  - name: reads an Avro container
    services: [{name: avro, type: AvroReader}]
    properties: {Record Reader: avro}
    input: [{base64: T2JqAQIWYXZyby5zY2hlbWHcAXsidHlwZSI6InJlY29yZCIsIm5hbWUiOiJ1c2VyIiwiZmllbGRzIjpbeyJuYW1lIjoiaWQiLCJ0eXBlIjoiaW50In0seyJuYW1lIjoibmFtZSIsInR5cGUiOlsibnVsbCIsInN0cmluZyJdfV19ADAxMjM0NTY3ODlhYmNkZWYEEAICBkFkYQQAMDEyMzQ1Njc4OWFiY2RlZg==}]
    expect:
      success:
        - {content: '[{"id":1,"name":"Ada"},{"id":2,"name":null}]', attributes: {mime.type: application/json, record.count: 2}}
  - name: writes bare Avro data
    services:
      - name: avro
        type: AvroRecordSetWriter
        properties:
          Schema Write Strategy: no-schema
          Schema Access Strategy: schema-text-property
          Schema Text: '{"type": "record", "name": "r", "fields": [{"name": "id", "type": "long"}, {"name": "x", "type": ["null", "double"]}]}'
    properties: {Record Writer: avro}
    input: ["id,x\n1,0.5\n-2,\n"]
    expect:
      success: [{base64: AgIAAAAAAADgPwMA, attributes: {mime.type: application/avro-binary, record.count: 2}}]
  - name: reads an empty file
    input: [""]
    expect:
      success: [{content: '[]', attributes: {mime.type: application/json, record.count: 0}}]
  - name: reads columns by position under a schema
    services:
      - name: csv
        type: CSVReader
        properties:
          Schema Access Strategy: schema-text-property
          Schema Text: '{"type": "record", "name": "r", "fields": [{"name": "ok", "type": "boolean"}, {"name": "price", "type": {"type": "bytes", "logicalType": "decimal", "precision": 5, "scale": 2}}]}'
    input: ["TRUE,12.50\n"]
    expect:
      success: [{content: '[{"ok":true,"price":12.50}]', attributes: {mime.type: application/json, record.count: 1}}]
  - name: leaves out only the fields that are missing
    services:
      - {name: in, type: JsonTreeReader}
      - {name: json, type: JsonRecordSetWriter, properties: {Suppress Null Values: suppress-missing}}
    properties: {Record Reader: in}
    input: ['[{"a": null}, {"b": 1}]']
    expect:
      success: [{content: '[{"a":null},{"b":1}]', attributes: {mime.type: application/json, record.count: 2}}]
  - name: reads comments in JSON, if told to
    services: [{name: in, type: JsonTreeReader, properties: {Allow Comments: true}}]
    properties: {Record Reader: in}
    input: ['[/* first */ {"a": 1}]']
    expect:
      success: [{content: '[{"a":1}]', attributes: {mime.type: application/json, record.count: 1}}]
  - name: writes one XML record without a root
    services: [{name: xml, type: XMLRecordSetWriter, properties: {Omit XML Declaration: true, Name of Record Tag: one}}]
    properties: {Record Writer: xml}
    input: ["id\n1\n", "id\n1\n2\n"]
    expect:
      failure: ["id\n1\n2\n"]
      success: [{content: <one><id>1</id></one>, attributes: {mime.type: application/xml, record.count: 1}}]
