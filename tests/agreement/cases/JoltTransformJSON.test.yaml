type: JoltTransformJSON
cases:
  - name: moves fields and adds a default
    properties:
      Jolt Specification: |
        [
          {"operation": "shift", "spec": {"name": "user.name", "tags": {"*": "user.labels[]"}}},
          {"operation": "default", "spec": {"active": true}}
        ]
    input: ['{"name": "Ada", "tags": ["new"], "age": 36}']
    expect:
      success:
        - content: '{"user":{"name":"Ada","labels":["new"]},"active":true}'
          attributes: {mime.type: application/json}

  - name: shift keeps the other keys with * and &
    properties:
      Jolt Transform: jolt-transform-shift
      Jolt Specification: '{"id":"key","*":"&"}'
    input: ['{"z":1,"id":2,"a":{"b":[true,null]}}']
    expect: {success: ['{"z":1,"key":2,"a":{"b":[true,null]}}']}

  - name: shift follows the order of the specification when all keys are literal
    properties:
      Jolt Transform: jolt-transform-shift
      Jolt Specification: '{"b":"second","a":"first"}'
    input: ['{"a":1,"b":2,"c":3}']
    expect: {success: ['{"second":2,"first":1}']}

  - name: shift takes literals first when no wildcard could match them
    properties:
      Jolt Transform: jolt-transform-shift
      Jolt Specification: '{"b":"all[]","a":"all[]","x*":"all[]"}'
    input: ['{"x1":0,"a":1,"b":2}']
    expect: {success: ['{"all":[2,1,0]}']}

  - name: shift gives null when nothing matches
    properties:
      Jolt Transform: jolt-transform-shift
      Jolt Specification: '{"a":"b"}'
    input: ['{"c":1}']
    expect: {success: ['null']}

  - name: shift drops a key whose path is null
    properties:
      Jolt Transform: jolt-transform-shift
      Jolt Specification: '{"secret":null,"*":"&"}'
    input: ['{"secret":1,"open":2}']
    expect: {success: ['{"open":2}']}

  - name: shift uses keys from higher levels
    properties:
      Jolt Transform: jolt-transform-shift
      Jolt Specification: '{"*":{"*":"&.&1"}}'
    input: ['{"mon":{"tea":1,"milk":2},"tue":{"tea":3}}']
    expect: {success: ['{"tea":{"mon":1,"tue":3},"milk":{"mon":2}}']}

  - name: shift uses the parts that wildcards matched
    properties:
      Jolt Transform: jolt-transform-shift
      Jolt Specification: '{"*_*":"&(0,2).&(0,1)"}'
    input: ['{"min_heat":1,"max_heat":9,"max_wind_speed":4,"_x":0}']
    expect: {success: ['{"heat":{"min":1,"max":9},"wind_speed":{"max":4}}']}

  - name: shift tries the longest wildcard first
    properties:
      Jolt Transform: jolt-transform-shift
      Jolt Specification: '{"*":"rest","a*":"short","a*c*":"long"}'
    input: ['{"abcd":1,"ax":2,"a":3}']
    expect: {success: ['{"long":1,"short":2,"rest":3}']}

  - name: shift matches alternatives
    properties:
      Jolt Transform: jolt-transform-shift
      Jolt Specification: '{"mail|email":"address"}'
    input: ['{"email":"a@example.com"}']
    expect: {success: ['{"address":"a@example.com"}']}

  - name: shift matches a key by a reference
    properties:
      Jolt Transform: jolt-transform-shift
      Jolt Specification: '{"*":{"&":"own.&","*":"other[]"}}'
    input: ['{"a":{"a":1,"b":2},"b":{"b":3}}']
    expect: {success: ['{"own":{"a":1,"b":3},"other":[2]}']}

  - name: shift turns keys into values
    properties:
      Jolt Transform: jolt-transform-shift
      Jolt Specification: '{"*":{"$":"[#2].name","@":"[#2].count"}}'
    input: ['{"tea":2,"milk":1}']
    expect: {success: ['[{"name":"tea","count":2},{"name":"milk","count":1}]']}

  - name: shift gives a part of a key as a value
    properties:
      Jolt Transform: jolt-transform-shift
      Jolt Specification: '{"tag-*":{"$(0,1)":"tags[]"}}'
    input: ['{"tag-red":1,"tag-new":1}']
    expect: {success: ['{"tags":["red","new"]}']}

  - name: shift matches a value and writes a constant
    properties:
      Jolt Transform: jolt-transform-shift
      Jolt Specification: '{"on":{"true":{"#yes":"state"},"*":{"#no":"state"}}}'
    input: ['{"on":true}']
    expect: {success: ['{"state":"yes"}']}

  - name: shift filters an array by a field
    properties:
      Jolt Transform: jolt-transform-shift
      Jolt Specification: '{"*":{"kind":{"fruit":{"@2":"fruits[]"}}}}'
    input: ['[{"kind":"fruit","n":1},{"kind":"nut","n":2},{"kind":"fruit","n":3}]']
    expect: {success: ['{"fruits":[{"kind":"fruit","n":1},{"kind":"fruit","n":3}]}']}

  - name: shift makes keys of values
    properties:
      Jolt Transform: jolt-transform-shift
      Jolt Specification: '{"*":{"value":"@(1,name)"}}'
    input: ['[{"name":"a","value":1},{"name":7,"value":2},{"value":3}]']
    expect: {success: ['{"a":1,"7":2}']}

  - name: shift looks up on both sides
    properties:
      Jolt Transform: jolt-transform-shift
      Jolt Specification: '{"*":{"@value":"by.@name"}}'
    input: ['[{"name":"a","value":1}]']
    expect: {success: ['{"by":{"a":1}}']}

  - name: shift looks into arrays and higher levels
    properties:
      Jolt Transform: jolt-transform-shift
      Jolt Specification: '{"lines":{"*":{"@(2,order.ids[1])":"[&1].order","sku":"[&1].sku"}}}'
    input: ['{"order":{"ids":[4,5]},"lines":[{"sku":"x"},{"sku":"y"}]}']
    expect: {success: ['[{"order":5,"sku":"x"},{"order":5,"sku":"y"}]']}

  - name: shift matches inside a value that it looked up
    properties:
      Jolt Transform: jolt-transform-shift
      Jolt Specification: '{"@(0,units)":{"*":"unit.&"}}'
    input: ['{"units":{"heat":"C"}}']
    expect: {success: ['{"unit":{"heat":"C"}}']}

  - name: shift takes an index from a value
    properties:
      Jolt Transform: jolt-transform-shift
      Jolt Specification: '{"*":{"name":"rank[@(1,place)]"}}'
    input: ['[{"name":"a","place":2},{"name":"b","place":"0"},{"name":"c","place":-1}]']
    expect: {success: ['{"rank":["b",null,"a"]}']}

  - name: shift picks elements by index
    properties:
      Jolt Transform: jolt-transform-shift
      Jolt Specification: '{"list":{"2":"last","0":"first","9":"none"}}'
    input: ['{"list":["a","b","c"]}']
    expect: {success: ['{"last":"c","first":"a"}']}

  - name: shift fills an array up to an index
    properties:
      Jolt Transform: jolt-transform-shift
      Jolt Specification: '{"a":"grid[1][2]"}'
    input: ['{"a":1}']
    expect: {success: ['{"grid":[null,[null,null,1]]}']}

  - name: shift appends an element for each value
    properties:
      Jolt Transform: jolt-transform-shift
      Jolt Specification: '{"*":"rows[].cell"}'
    input: ['{"a":1,"b":2}']
    expect: {success: ['{"rows":[{"cell":1},{"cell":2}]}']}

  - name: shift collects values that meet in an array
    properties:
      Jolt Transform: jolt-transform-shift
      Jolt Specification: '{"*":"all"}'
    input: ['{"a":1,"b":[2],"c":null}']
    expect: {success: ['{"all":[1,[2],null]}']}

  - name: shift writes to several places
    properties:
      Jolt Transform: jolt-transform-shift
      Jolt Specification: '{"a":["x","y.z"]}'
    input: ['{"a":1}']
    expect: {success: ['{"x":1,"y":{"z":1}}']}

  - name: shift writes to the root
    properties:
      Jolt Transform: jolt-transform-shift
      Jolt Specification: '{"data":""}'
    input: ['{"data":[{"a":1}]}']
    expect: {success: ['[{"a":1}]']}

  - name: shift leaves out a value whose way is barred
    properties:
      Jolt Transform: jolt-transform-shift
      Jolt Specification: '{"a":"x","b":"x.y"}'
    input: ['{"a":1,"b":2}']
    expect: {success: ['{"x":1}']}

  - name: shift escapes special characters
    properties:
      Jolt Transform: jolt-transform-shift
      Jolt Specification: '{"\\@type":"\\#kind","\\*":"a\\.b","\\$ref":"\\&"}'
    input: ['{"@type":1,"*":2,"$ref":3}']
    expect: {success: ['{"#kind":1,"a.b":2,"&":3}']}

  - name: shift takes the last of a repeated key
    properties:
      Jolt Transform: jolt-transform-shift
      Jolt Specification: '{"*":"&"}'
    input: ['{"a":1,"a":2}']
    expect: {success: ['{"a":2}']}

  - name: default fills what is missing or null
    properties:
      Jolt Transform: jolt-transform-default
      Jolt Specification: '{"a":1,"b":{"c":[2]}}'
    input: ['{"a":null}']
    expect: {success: ['{"a":1,"b":{"c":[2]}}']}

  - name: default keeps what is there, of any kind
    properties:
      Jolt Transform: jolt-transform-default
      Jolt Specification: '{"a":1,"b":{"c":2}}'
    input: ['{"a":false,"b":"text"}']
    expect: {success: ['{"a":false,"b":"text"}']}

  - name: default fills alternatives before the wildcard
    properties:
      Jolt Transform: jolt-transform-default
      Jolt Specification: '{"*":{"size":1},"a|z":{"size":2}}'
    input: ['{"a":{},"b":{}}']
    expect: {success: ['{"a":{"size":2},"b":{"size":1}}']}

  - name: default fills arrays
    properties:
      Jolt Transform: jolt-transform-default
      Jolt Specification: '{"rows[]":{"2":{},"*":{"ok":true}}}'
    input: ['{"rows":[{"ok":false}]}']
    expect: {success: ['{"rows":[{"ok":false},{"ok":true},{"ok":true}]}']}

  - name: default fills each element of a root array
    properties:
      Jolt Transform: jolt-transform-default
      Jolt Specification: '{"*":{"source":"edge"}}'
    input: ['[{"id":1},{"source":"core"}]']
    expect: {success: ['[{"id":1,"source":"edge"},{"source":"core"}]']}

  - name: remove removes by name, wildcard and alternative
    properties:
      Jolt Transform: jolt-transform-remove
      Jolt Specification: '{"a|b":"","tmp_*":"","user":{"password":""}}'
    input: ['{"a":1,"tmp_x":2,"tmp_":3,"user":{"password":"p","name":"n"}}']
    expect: {success: ['{"tmp_":3,"user":{"name":"n"}}']}

  - name: remove removes elements by their original index
    properties:
      Jolt Transform: jolt-transform-remove
      Jolt Specification: '{"list":{"0":"","2":"","*":{"x":""}}}'
    input: ['{"list":[0,{"x":1,"y":2},2,3]}']
    expect: {success: ['{"list":[{"y":2},3]}']}

  - name: cardinality takes the first of many
    properties:
      Jolt Transform: jolt-transform-card
      Jolt Specification: '{"*":"ONE"}'
    input: ['{"a":[1,2],"b":[],"c":3}']
    expect: {success: ['{"a":1,"b":null,"c":3}']}

  - name: cardinality makes arrays, and moves a wrapped member last
    properties:
      Jolt Transform: jolt-transform-card
      Jolt Specification: '{"a":"MANY","b":"MANY","c":"MANY"}'
    input: ['{"a":1,"b":null,"c":[2]}']
    expect: {success: ['{"b":[],"c":[2],"a":[1]}']}

  - name: cardinality changes a value and then what is inside it
    properties:
      Jolt Transform: jolt-transform-card
      Jolt Specification: '{"a":{"@":"ONE","n":"MANY"}}'
    input: ['{"a":[{"n":1},{"n":2}]}']
    expect: {success: ['{"a":{"n":[1]}}']}

  - name: sorts keys at every level, with ~ first
    properties:
      Jolt Transform: jolt-transform-sort
    input: ['{"b":[{"y":1,"x":2}],"a":1,"~v":2,"B":3}']
    expect: {success: ['{"~v":2,"B":3,"a":1,"b":[{"x":2,"y":1}]}']}

  - name: modify-overwrite writes constants and copies
    properties:
      Jolt Transform: jolt-transform-modify-overwrite
      Jolt Specification: '{"a":1,"b":{"c":"@(2,d[1])"},"e":"@(1,none)"}'
    input: ['{"a":0,"d":[5,6]}']
    expect: {success: ['{"a":1,"d":[5,6],"b":{"c":6}}']}

  - name: modify-default writes where a value is missing or null
    properties:
      Jolt Transform: jolt-transform-modify-default
      Jolt Specification: '{"a":1,"b":1,"c":1}'
    input: ['{"a":0,"b":null}']
    expect: {success: ['{"a":0,"b":1,"c":1}']}

  - name: modify-define writes only where a key is missing
    properties:
      Jolt Transform: jolt-transform-modify-define
      Jolt Specification: '{"a":1,"b":1,"c":1}'
    input: ['{"a":0,"b":null}']
    expect: {success: ['{"a":0,"b":null,"c":1}']}

  - name: modify-overwrite takes a mode and a condition from the key
    properties:
      Jolt Transform: jolt-transform-modify-overwrite
      Jolt Specification: '{"~a":1,"_b":1,"c?":1,"d?":1}'
    input: ['{"a":0,"b":null,"c":0}']
    expect: {success: ['{"a":0,"b":null,"c":1}']}

  - name: modify-overwrite writes to elements
    properties:
      Jolt Transform: jolt-transform-modify-overwrite
      Jolt Specification: '{"a":{"[2]":"x"},"b":{"*":"=toUpper"}}'
    input: ['{"a":[1],"b":["p",2]}']
    expect: {success: ['{"a":[1,null,"x"],"b":["P",2]}']}

  - name: modify-overwrite falls back through a list
    properties:
      Jolt Transform: jolt-transform-modify-overwrite
      Jolt Specification: '{"*":["=toInteger",-1]}'
    input: ['{"a":"12","b":"n/a","c":2.9}']
    expect: {success: ['{"a":12,"b":-1,"c":2}']}

  - name: modify-overwrite looks up by a reference
    properties:
      Jolt Transform: jolt-transform-modify-overwrite
      Jolt Specification: '{"items":{"*":{"price":"@(3,prices.&1)"}}}'
    input: ['{"items":{"tea":{}},"prices":{"tea":3}}']
    expect: {success: ['{"items":{"tea":{"price":3}},"prices":{"tea":3}}']}

  - name: modify-overwrite changes text
    properties:
      Jolt Transform: jolt-transform-modify-overwrite
      Jolt Specification: '{"a":"=toLower","b":"=trim","c":"=concat(@(1,a),'', '',@(1,b),@(1,none),1)","d":"=substring(@(1,a),1,3)"}'
    input: ['{"a":"ÉCOLE","b":" x "}']
    expect: {success: ['{"a":"école","b":"x","c":"école, x1","d":"co"}']}

  - name: modify-overwrite splits, joins and pads
    properties:
      Jolt Transform: jolt-transform-modify-overwrite
      Jolt Specification: '{"a":"=split(''[,;]'',@(1,a))","b":"=join(''-'',@(1,a))","c":"=leftPad(@(1,b),6,''0'')","d":"=rightPad(@(1,b),4,''.'')"}'
    input: ['{"a":"x,;y,"}']
    expect: {success: ['{"a":["x","","y"],"b":"x-y","c":"000x-y","d":"x-y."}']}

  - name: modify-overwrite sums up numbers
    properties:
      Jolt Transform: jolt-transform-modify-overwrite
      Jolt Specification: '{"min":"=min(@(1,n))","max":"=max(@(1,n))","avg":"=avg(@(1,n))","int":"=intSum(@(1,n))","long":"=longSum(1,2)","double":"=doubleSum(@(1,n))"}'
    input: ['{"n":[1,"2.5",-2,"x"]}']
    expect: {success: ['{"n":[1,"2.5",-2,"x"],"min":-2,"max":2.5,"avg":0.5,"int":1,"long":3,"double":1.5}']}

  - name: modify-overwrite subtracts and divides
    properties:
      Jolt Transform: jolt-transform-modify-overwrite
      Jolt Specification: '{"a":"=intSubtract(5,7)","b":"=doubleSubtract(1.5,0.25)","c":"=divide(1,4)","d":"=divideAndRound(2,1,8)","e":"=divide(1,0)","f":"=abs(-3)"}'
    input: ['{}']
    expect: {success: ['{"a":-2,"b":1.25,"c":0.25,"d":0.13,"f":3}']}

  - name: modify-overwrite converts
    properties:
      Jolt Transform: jolt-transform-modify-overwrite
      Jolt Specification: '{"a":"=toDouble","b":"=toBoolean","c":"=toString","d":"=toLong","e":"=toString"}'
    input: ['{"a":12000000,"b":"TRUE","c":[1,true],"d":"007","e":{"k":[1]}}']
    expect: {success: ['{"a":1.2E7,"b":true,"c":["1","true"],"d":7,"e":"{k=[1]}"}']}

  - name: modify-overwrite reads arrays
    properties:
      Jolt Transform: jolt-transform-modify-overwrite
      Jolt Specification: '{"n":"=size(@(1,a))","first":"=firstElement(@(1,a))","last":"=lastElement(@(1,a))","mid":"=elementAt(1,@(1,a))","a":"=sort","b":"=toList"}'
    input: ['{"a":[3,1,2],"b":"x"}']
    expect: {success: ['{"a":[1,2,3],"b":["x"],"n":3,"first":3,"last":2,"mid":1}']}

  - name: modify-overwrite squashes
    properties:
      Jolt Transform: jolt-transform-modify-overwrite
      Jolt Specification: '{"a":"=squashNulls","b":"=recursivelySquashNulls","c":"=squashDuplicates"}'
    input: ['{"a":[null,[null]],"b":{"x":null,"y":[null,1]},"c":[1,"1",1,{"k":1},{"k":1}]}']
    expect: {success: ['{"a":[[null]],"b":{"y":[1]},"c":[1,"1",{"k":1}]}']}

  - name: modify-overwrite tests for null
    properties:
      Jolt Transform: jolt-transform-modify-overwrite
      Jolt Specification: '{"a":["=notNull","none"],"b":["=isPresent","none"],"c":["=isNull","some"],"d":["=noop",0]}'
    input: ['{"a":null,"b":null,"c":1}']
    expect: {success: ['{"a":"none","b":null,"c":"some","d":0}']}

  - name: reads comments in the specification and the content
    properties:
      Jolt Specification: |
        [ // one step
          {"operation": "shift", /* the link */ "spec": {"a": "http://b"}}]
    input: ['{"a": 1 /* one */}']
    expect: {success: ['{"http://b":1}']}

  - name: fills in expressions for each FlowFile
    properties:
      Jolt Specification: '[{"operation": "modify-overwrite-beta", "spec": {"from": "${who:escapeJson()}", "n": ${n}}}]'
    input:
      - {content: '{}', attributes: {who: 'a "b"', n: 1}}
      - {content: '{}', attributes: {who: c, n: 2}}
    expect: {success: ['{"from":"a \"b\"","n":1}', '{"from":"c","n":2}']}

  - name: takes a whole specification from an attribute
    properties: {Jolt Transform: jolt-transform-shift, Jolt Specification: '${spec}', Transform Cache Size: 2}
    input:
      - {content: '{"a":1}', attributes: {spec: '{"a":"b"}'}}
      - {content: '{"a":2}', attributes: {spec: '{"a":5}'}}
    expect: {success: ['{"b":1}'], failure: ['{"a":2}']}

  - name: reads the specification from a file
    properties: {Jolt Transform: jolt-transform-shift, Jolt Specification: '#{dir}/rename.json'}
    files: {rename.json: '{"a": "b"}'}
    input: ['{"a":1}']
    expect: {success: ['{"b":1}']}

  - name: prints prettily, and resolves escapes
    properties: {Jolt Transform: jolt-transform-sort, Pretty Print: true}
    input: ['{"b":[1,{"c":"\u00e9\/"}],"a":{}}']
    expect:
      success:
        - |-
          {
            "a" : { },
            "b" : [ 1, {
              "c" : "é/"
            } ]
          }

  - name: writes escapes
    properties: {Jolt Transform: jolt-transform-sort, Retain Unicode Escape Sequences: true}
    input: ['{"é":"\u00e9😀"}']
    expect: {success: ['{"\u00E9":"\u00E9\uD83D\uDE00"}']}

  - name: transforms an attribute
    properties: {Jolt Transform: jolt-transform-sort, JSON Source: ATTRIBUTE, JSON Source Attribute: meta}
    input: [{content: kept, attributes: {meta: '{"b":1,"a":2}'}}, no attribute]
    expect:
      success: [{content: kept, attributes: {meta: '{"a":2,"b":1}', mime.type: null}}]
      failure: [{content: no attribute, attributes: {meta: null}}]

  - name: transforms each line
    properties: {Jolt Transform: jolt-transform-shift, Jolt Specification: '{"a":"b"}', JSON Source: JSON_LINES}
    input: ["{\"a\":1}\r\n\r\n{\"a\":2}", "{\"a\":1}\n{"]
    expect:
      success: [{content: "{\"b\":1}\n{\"b\":2}\n", attributes: {mime.type: application/jsonl}}]
      failure: ["{\"a\":1}\n{"]
    expectLogs: ['line 2: the JSON ends too soon']

  - name: fails what is not JSON, or has too long a string
    properties: {Jolt Transform: jolt-transform-sort, Max String Length: 4 B}
    input: ['{"a":', '', '{"a":"a long text"}']
    expect: {failure: [{content: '{"a":', attributes: {mime.type: null}}, '', '{"a":"a long text"}']}

  - name: refuses a wrong specification, with the place
    properties: {Jolt Specification: '[{"operation": "sort"}, {"operation": "shift", "spec": {"a": {"b": "c[x]"}}}]'}
    expectInvalid: 'at [1]["spec"]["a"]["b"]: "x" is not an index'

  - name: refuses broken JSON, with the line
    properties: {Jolt Specification: "[\n{\"operation\" \"sort\"}]"}
    expectInvalid: 'line 2: expected a colon'

  - name: needs a specification
    expectInvalid: 'property "Jolt Specification" is required'

  - name: refuses a custom class
    properties: {Jolt Transform: jolt-transform-custom, Jolt Specification: '{}', Custom Transformation Class Name: com.example.Mine}
    expectInvalid: Custom Transformation Class Name

  - name: refuses a custom class in a chain
    properties: {Jolt Specification: '[{"operation": "com.example.Mine"}]'}
    expectInvalid: '"com.example.Mine" is a custom Java class'

  - name: unlike NiFi, keeps the digits of numbers
    properties: {Jolt Transform: jolt-transform-modify-overwrite, Jolt Specification: '{"c":"=intSum(2147483647,1)"}'}
    input: ['{"a":1.10,"b":0.12345678901234567890123}']
    expect: {success: ['{"a":1.10,"b":0.12345678901234567890123,"c":2147483648}']}

  - name: unlike NiFi, keeps an attribute inside its string
    properties: {Jolt Transform: jolt-transform-default, Jolt Specification: '{"name":"${name}"}'}
    input: [{content: '{}', attributes: {name: 'x","admin":"yes'}}]
    expect: {success: ['{"name":"x\",\"admin\":\"yes"}']}

  - name: unlike NiFi, changes one copy of a value and not the other
    properties: {Jolt Transform: jolt-transform-shift, Jolt Specification: '{"a":["x","y"],"b":"x.k"}'}
    input: ['{"a":{},"b":1}']
    expect: {success: ['{"x":{"k":1},"y":{}}']}

  - name: unlike NiFi, refuses an unknown function
    properties: {Jolt Transform: jolt-transform-modify-overwrite, Jolt Specification: '{"a":"=toUpperCase"}'}
    expectInvalid: 'at ["a"]: "toUpperCase" is not a function'

  - name: unlike NiFi, fails for a huge index
    properties: {Jolt Transform: jolt-transform-shift, Jolt Specification: '{"*":"[&]"}'}
    input: ['{"2000001":1}']
    expect: {failure: [{}]}
    expectLogs: [an array index may be too large]
