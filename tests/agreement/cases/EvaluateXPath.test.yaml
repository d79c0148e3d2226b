type: EvaluateXPath
cases:
  - name: puts values into attributes
    properties: {Destination: flowfile-attribute, id: "/order/@id", first: "/order/item", total: "sum(//item/@n)"}
    input: ['<order id="7"><item n="2">tea</item><item n="3">milk</item></order>']
    expect:
      matched:
        - {content: '<order id="7"><item n="2">tea</item><item n="3">milk</item></order>', attributes: {id: 7, first: tea, total: 5}}

  - name: gives empty text for no match
    properties: {Destination: flowfile-attribute, none: "/order/note", has: "boolean(//item[@n > 2])", last: "//item[last()]/text()", half: "count(//item) div 4", before: "//item[. = 'milk']/preceding-sibling::*/@n", all: "string-join(//item, ', ')", both: "concat(name(/*), '-', translate(//item[2], 'm', 's'))"}
    input: ['<order id="7"><item n="2">tea</item><item n="3">milk</item></order>']
    expect:
      matched:
        - {attributes: {none: "", has: true, last: milk, half: "0.5", before: 2, all: "tea, milk", both: order-silk}}

  - name: replaces the content by a node
    properties: {x: "/r/i"}
    input:
      - "<r>\n <i z=\"1&#10;&quot;\" a=\"2\"><n>x &amp; y</n><!--c--><e> </e><m><d/></m><l aaaaaaaaaaaaaaaaaaaa=\"aaaaaaaaaaaaaaaaaaaa\" bbbbbbbbbbbbbbbbbbbb=\"bbbbbbbbbbbbbbbbbbbb\"/></i></r>"
    expect:
      matched:
        - "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<i a=\"2\" z=\"1&#xA;&#34;\">\n   <n>x &amp; y</n>\n   <!--c-->\n   <e> </e>\n   <m>\n      <d/>\n   </m>\n   <l aaaaaaaaaaaaaaaaaaaa=\"aaaaaaaaaaaaaaaaaaaa\"\n      bbbbbbbbbbbbbbbbbbbb=\"bbbbbbbbbbbbbbbbbbbb\"/>\n</i>\n"

  - name: replaces the content by text
    properties: {Return Type: string, x: "//item[@n = 3]"}
    input: ['<order id="7"><item n="2">tea</item><item n="3">milk</item></order>', "<other/>"]
    expect:
      matched: [milk, ""]

  - name: routes by the number of nodes
    properties: {x: "//item"}
    input: ["<order/>", '<order id="7"><item n="2">tea</item><item n="3">milk</item></order>', not XML]
    expect:
      unmatched: ["<order/>"]
      failure: ['<order id="7"><item n="2">tea</item><item n="3">milk</item></order>', not XML]
    expectLogs: [gives 2 nodes]

  - name: sets no attribute unless every node is found
    properties: {Destination: flowfile-attribute, Return Type: nodeset, a: "/r/a", b: "/r/b/text()"}
    input: ["<r><a/></r>", "<r><a/><b>t</b></r>"]
    expect:
      unmatched: [{attributes: {a: null}}]
      matched:
        - {attributes: {a: "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<a/>\n", b: '<?xml version="1.0" encoding="UTF-8"?>t'}}

  - name: finds names in any namespace
    properties: {Destination: flowfile-attribute, a: "/*:r/*:i[1]/@*:k", b: "//*[local-name() = 'j']", c: "namespace-uri(/*)", d: "count(/*/@*)", e: "(/*/*:j | /*/*:i)[1]"}
    input: ['<r xmlns="u:d" xmlns:p="u:p"><i p:k="v">A</i><p:j><k>1</k></p:j></r>']
    expect:
      matched: [{attributes: {a: v, b: 1, c: "u:d", d: 0, e: A}}]

  - name: keeps to the order of the document
    properties: {Destination: flowfile-attribute, a: "normalize-space((//c[. > 1])[1])", b: "name((//c/..)[1])", c: "string-join(//*[@k]//c, '')"}
    input: ['<r><a><b k=""><c>2</c></b></a><c>5</c></r>']
    expect:
      matched: [{attributes: {a: 2, b: r, c: 2}}]

  - name: refuses a DOCTYPE by default
    properties: {Destination: flowfile-attribute, x: "/r"}
    input: ["<!DOCTYPE r><r>1</r>"]
    expect:
      failure: [{}]
    expectLogs: [DOCTYPE]

  - name: unlike NiFi, fails an entity bomb
    properties: {Destination: flowfile-attribute, Allow DTD: true, x: "/r"}
    input:
      - "<!DOCTYPE r><r>1</r>"
      - '<!DOCTYPE r [<!ENTITY a "aaaaaaaaaa"><!ENTITY b "&a;&a;&a;&a;&a;&a;&a;&a;&a;&a;"><!ENTITY c "&b;&b;&b;&b;&b;&b;&b;&b;&b;&b;"><!ENTITY d "&c;&c;&c;&c;&c;&c;&c;&c;&c;&c;"><!ENTITY e "&d;&d;&d;&d;&d;&d;&d;&d;&d;&d;"><!ENTITY f "&e;&e;&e;&e;&e;&e;&e;&e;&e;&e;"><!ENTITY g "&f;&f;&f;&f;&f;&f;&f;&f;&f;&f;"><!ENTITY h "&g;&g;&g;&g;&g;&g;&g;&g;&g;&g;"><!ENTITY i "&h;&h;&h;&h;&h;&h;&h;&h;&h;&h;">]><r>&i;</r>'
    expect:
      matched: [{attributes: {x: 1}}]
      failure: [{}]
    expectLogs: ["invalid character entity &i;"]

  - name: unlike NiFi, fails an external entity
    properties: {Destination: flowfile-attribute, Allow DTD: true, x: "/r"}
    files: {secret.txt: hidden}
    input: ['<!DOCTYPE r [<!ENTITY e SYSTEM "secret.txt">]><r>&e;</r>']
    expect:
      failure: [{attributes: {x: null}}]

  - name: refuses a malformed path
    properties: {x: "/order/["}
    expectInvalid: is not an XPath

  - name: refuses what follows a path
    properties: {x: "/order item"}
    expectInvalid: is not an XPath

  - name: unlike NiFi, expands short entities
    properties: {Destination: flowfile-attribute, Allow DTD: true, x: "/r"}
    input: ['<!DOCTYPE r [<!ENTITY a "Caf&#233;"><!ENTITY b "&a; &amp; Co">]><r>&b;</r>']
    expect:
      matched: [{attributes: {x: "Café & Co"}}]

  - name: unlike NiFi, matches names as they are written
    properties: {Destination: flowfile-attribute, a: "/r/i/@p:k", b: "/r/p:*/k"}
    input: ['<r xmlns="u:d" xmlns:p="u:p"><i p:k="v">A</i><p:j><k>1</k></p:j></r>']
    expect:
      matched: [{attributes: {a: v, b: 1}}]

  - name: unlike NiFi, keeps the default namespace and mixed text
    properties: {x: "/*/*"}
    input: ['<r xmlns="u:d"><p><b>a</b> <b>b</b>c</p></r>']
    expect:
      matched: ["<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<p xmlns=\"u:d\"><b>a</b> <b>b</b>c</p>\n"]

  - name: unlike NiFi, refuses regular expressions
    properties: {Destination: flowfile-attribute, x: "replace(/r, 'a', 'b')"}
    expectInvalid: replace is not supported
