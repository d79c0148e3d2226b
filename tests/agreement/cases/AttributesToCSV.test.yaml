type: AttributesToCSV
properties: {Include Core Attributes: false}
cases:
  - name: writes a row under its names
    properties: {Attribute List: 'id,city', Destination: flowfile-content, Include Schema: true}
    input: [{attributes: {id: 7, city: Oslo}}]
    expect:
      success: [{content: "id,city\n7,Oslo", attributes: {mime.type: text/csv}}]
  - name: quotes values, into an attribute
    properties: {Attribute List: 'a,b,c'}
    input: [{content: kept, attributes: {a: 'x,y', b: 'say "hi"', c: "1\n2"}}]
    expect:
      success: [{content: kept, attributes: {CSVData: "\"x,y\",\"say \"\"hi\"\"\",\"1\n2\""}}]
  - name: leaves a missing attribute empty
    properties: {Attribute List: 'a,missing,b', Include Schema: true}
    input: [{attributes: {a: 1, b: 2}}]
    expect:
      success: [{content: "", attributes: {CSVData: '1,,2', CSVSchema: 'a,missing,b'}}]
  - name: spells null
    properties: {Attribute List: 'missing,empty', Null Value: true}
    input: [{attributes: {empty: ""}}]
    expect:
      success: [{content: "", attributes: {CSVData: 'null,null'}}]
  - name: takes a name with a comma
    properties: {Attribute List: '"a,b",c'}
    input: [{attributes: {'a,b': 1, c: 2}}]
    expect:
      success: [{content: "", attributes: {CSVData: '1,2'}}]
  - name: adds those that match
    properties: {Attribute List: a, Attributes Regular Expression: b.*}
    input: [{attributes: {a: 1, b1: 2, ab: 3}}]
    expect:
      success: [{content: "", attributes: {CSVData: '1,2'}}]
  - name: adds the core attributes
    properties: {Attribute List: a, Include Core Attributes: true, Include Schema: true}
    input: [{attributes: {a: 1, filename: a.txt}}]
    expect:
      success: [{attributes: {CSVSchema: 'a,path,filename,uuid', CSVData: {matches: '^1,\./,a\.txt,[-0-9a-f]{36}$'}}}]
  - name: writes a formula as it is without the guard
    properties: {Attribute List: a, Formula Guard: false}
    input: [{attributes: {a: =1+1}}]
    expect:
      success: [{content: "", attributes: {CSVData: =1+1}}]
  - name: unlike NiFi, guards against a formula
    properties: {Attribute List: a}
    input: [{attributes: {a: =1+1}}]
    expect:
      success: [{attributes: {CSVData: "'=1+1"}}]
