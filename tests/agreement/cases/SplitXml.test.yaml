type: SplitXml
cases:
  - name: makes a document of each child of the root
    input: ['<orders><order id="1">tea</order><order id="2">milk</order></orders>']
    expect:
      split:
        - {content: '<?xml version="1.0" encoding="UTF-8"?><order id="1">tea</order>', attributes: {fragment.index: 0, fragment.count: 2}}
        - {content: '<?xml version="1.0" encoding="UTF-8"?><order id="2">milk</order>', attributes: {fragment.index: 1}}
      original: [{attributes: {fragment.count: 2}}]

  - name: splits deeper
    properties: {Split Depth: 2}
    input: [{content: "<a>\n <b><c/>x<c>1</c></b>\n <b><d> <e/> </d></b></a>", attributes: {filename: a.xml}}]
    expect:
      split:
        - {content: '<?xml version="1.0" encoding="UTF-8"?><c></c>', attributes: {segment.original.filename: a.xml}}
        - '<?xml version="1.0" encoding="UTF-8"?><c>1</c>'
        - '<?xml version="1.0" encoding="UTF-8"?><d> <e></e> </d>'
      original: [{attributes: {segment.original.filename: null}}]

  - name: declares the namespaces around a piece
    input: ['<r xmlns:z="u:z" xmlns="u:d"><z:a z:k="v"><b/></z:a><c xmlns:own="u:o"/></r>']
    expect:
      split:
        - '<?xml version="1.0" encoding="UTF-8"?><z:a z:k="v" xmlns="u:d" xmlns:z="u:z"><b></b></z:a>'
        - '<?xml version="1.0" encoding="UTF-8"?><c xmlns:own="u:o" xmlns="u:d" xmlns:z="u:z"></c>'
      original: [{}]

  - name: escapes text, and drops comments
    input: ["<r><a k='\"&lt;\n b'><![CDATA[<&>]]><!-- c -->it's &#233;</a></r>"]
    expect:
      split: ['<?xml version="1.0" encoding="UTF-8"?><a k="&quot;&lt;  b">&lt;&amp;&gt;it&apos;s é</a>']
      original: [{}]

  - name: reads other character sets
    input:
      - {base64: PD94bWwgdmVyc2lvbj0iMS4wIiBlbmNvZGluZz0iSVNPLTg4NTktMSI/PjxyPjxhPkv2bG48L2E+PC9yPg==}
      - {base64: "//48AD8AeABtAGwAIAB2AGUAcgBzAGkAbwBuAD0AIgAxAC4AMAAiACAAZQBuAGMAbwBkAGkAbgBnAD0AIgBVAFQARgAtADEANgAiAD8APgA8AHIAPgA8AGEAPgAXU6xOPAAvAGEAPgA8AC8AcgA+AA=="}
      - "\uFEFF<r>\r\n<a>x\r\ny</a></r>\r\n"
    expect:
      split:
        - '<?xml version="1.0" encoding="UTF-8"?><a>Köln</a>'
        - '<?xml version="1.0" encoding="UTF-8"?><a>北京</a>'
        - "<?xml version=\"1.0\" encoding=\"UTF-8\"?><a>x\ny</a>"
      original: [{}, {}, {}]

  - name: makes no pieces where nothing is so deep
    properties: {Split Depth: 3}
    input: ["<a><b/></a>"]
    expect:
      original: [{content: "<a><b/></a>", attributes: {fragment.count: 0}}]

  - name: gives nothing of what is malformed
    input: ["<r><a/>\n<b></r>", "<r><a/></r><r/>", "<r><a/>", "", "<r><p:a/></r>", '<r><a k="1" k="2"/></r>']
    expect:
      failure: [{content: "<r><a/>\n<b></r>", attributes: {fragment.count: null}}, {repeat: 5}]
    expectLogs: ["line 2: the XML is malformed"]

  - name: refuses a DOCTYPE
    input: ['<!DOCTYPE r [<!ENTITY e "x">]><r><a>&e;</a></r>']
    expect:
      failure: [{}]
    expectLogs: [DOCTYPE]

  - name: unlike NiFi, restores a namespace that a piece has hidden
    input: ['<r xmlns="u:1"><a xmlns="u:2"/><b/></r>']
    expect:
      split:
        - '<?xml version="1.0" encoding="UTF-8"?><a xmlns="u:2"></a>'
        - '<?xml version="1.0" encoding="UTF-8"?><b xmlns="u:1"></b>'
      original: [{}]
