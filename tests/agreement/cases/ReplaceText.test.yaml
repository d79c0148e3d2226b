type: ReplaceText
cases:
  - name: replaces every match
    properties: {Search Value: '(\w+)@example\.com', Replacement Value: '$1@example.org'}
    input: ['ada@example.com, bo@example.com']
    expect:
      success: ['ada@example.org, bo@example.org']
  - name: keeps each kind of line ending
    properties: {Search Value: '^(\w)', Replacement Value: '[$1]'}
    input: ["one\r\ntwo\rthree\n\nfour"]
    expect:
      success: ["[o]ne\r\n[t]wo\r[t]hree\n\n[f]our"]
  - name: changes nothing by default
    input: ["a\nb\n", ""]
    expect:
      success: ["a\nb\n", ""]
  - name: fills in attributes, in the pattern as plain text
    properties: {Search Value: '${old}', Replacement Value: '${new:toUpper()}', Evaluation Mode: Entire text}
    input: [{content: a.c abc, attributes: {old: a.c, new: x}}]
    expect:
      success: [X abc]
  - name: passes a group to an expression
    properties: {Search Value: '([a-z]+)=(\d+)', Replacement Value: "${'$1':toUpper()}:${'$2':plus(1)}"}
    input: [a=1 bc=41]
    expect:
      success: ['A:2 BC:42']
  - name: takes a dollar without a group as text
    properties: {Search Value: '(\d+)', Replacement Value: '$5 or \$$1 or $x'}
    input: [pay 12]
    expect:
      success: [{content: pay $5 or \$$1 or $x}]
  - name: replaces literally
    properties: {Replacement Strategy: Literal Replace, Search Value: a., Replacement Value: $1}
    input: [a.ab a.a.]
    expect:
      success: [{content: $1ab $1$1}]
  - name: prepends to all lines but the first
    properties: {Replacement Strategy: Prepend, Replacement Value: '> ', Line-by-Line Evaluation Mode: Except-First-Line}
    input: ["head\na\n\nb\n"]
    expect:
      success: ["head\n> a\n> \n> b\n"]
  - name: appends before the line ending
    properties: {Replacement Strategy: Append, Replacement Value: ;}
    input: ["a\r\nb\nc", ""]
    expect:
      success: ["a;\r\nb;\nc;", ""]
  - name: appends to the last line alone
    properties: {Replacement Strategy: Append, Replacement Value: '!', Line-by-Line Evaluation Mode: Last-Line}
    input: ["a\nb\n"]
    expect:
      success: ["a\nb!\n"]
  - name: surrounds the whole text
    properties: {Replacement Strategy: Surround, Text to Prepend: '[', Text to Append: ']', Evaluation Mode: Entire text}
    input: ["1,\n2", ""]
    expect:
      success: ["[1,\n2]", '[]']
  - name: always replaces each line
    properties: {Replacement Strategy: Always Replace, Replacement Value: x}
    input: ["a\r\n\nb", ""]
    expect:
      success: ["x\r\nx\nx", ""]
  - name: substitutes the variables that it knows
    properties: {Replacement Strategy: Substitute Variables}
    input: [{content: 'Dear ${name}, ${unknown} $${name}', attributes: {name: Ada}}]
    expect:
      success: ['Dear Ada, ${unknown} ${name}']
  - name: matches the empty text between characters
    properties: {Search Value: 'x*', Replacement Value: '-', Evaluation Mode: Entire text}
    input: [axxbé]
    expect:
      success: [{content: -a--b-é-}]
  - name: works in another character set
    properties: {Search Value: é, Replacement Value: ü, Character Set: ISO-8859-1}
    input: [{base64: Y2Fm6Q==}]
    expect:
      success: [{base64: Y2Fm/A==}]
  - name: fails a text above the buffer size
    properties: {Evaluation Mode: Entire text, Maximum Buffer Size: 4 B}
    input: [abcd, abcde]
    expect:
      failure: [abcde]
      success: [abcd]
  - name: refuses a bad pattern
    properties: {Search Value: (a}
    expectInvalid: Search Value
  - name: takes Java's escapes in the replacement
    properties: {Search Value: '(b)', Replacement Value: 'x\ny\\z$0'}
    input: [abc]
    expect:
      success: [{content: axny\zbc}]
  - name: leaves a group that took no part empty
    properties: {Search Value: '(a)|(b)', Replacement Value: '[$1$2$10]'}
    input: [ab]
    expect:
      success: ['[aa0][b0]']
  - name: looks around, and refers back
    properties: {Search Value: '(?<=\d)(?=(\d{3})+\b)|(\w)\2x', Replacement Value: ',', Evaluation Mode: Entire text}
    input: [1234567 aax]
    expect:
      success: ['1,234,567 ,']
  - name: sees the line ending when it replaces by lines
    properties: {Search Value: '\s+$', Replacement Value: ''}
    input: ["a  \r\n\nb \n"]
    expect:
      success: [ab]
  - name: wraps the whole text by the default pattern
    properties: {Replacement Value: '{"text": "$1", "by": "${who}"}', Evaluation Mode: Entire text}
    input: [{content: "a\nb", attributes: {who: Ada}}, {attributes: {who: Bo}}]
    expect:
      success:
        - {content: "{\"text\": \"a\nb\", \"by\": \"Ada\"}", attributes: {who: Ada}}
        - {content: '{"text": "", "by": "Bo"}', attributes: {who: Bo}}
  - name: wraps each line by the default pattern
    properties: {Replacement Value: '<$1>'}
    input: ["a\nb"]
    expect:
      success: ["<a\n><b>"]
  - name: replaces literally in the first line alone
    properties: {Replacement Strategy: Literal Replace, Search Value: ' ', Replacement Value: _, Line-by-Line Evaluation Mode: First-Line}
    input: ["a b\nc d\n"]
    expect:
      success: ["a_b\nc d\n"]
  - name: surrounds all lines but the last
    properties: {Replacement Strategy: Surround, Text to Prepend: '"', Text to Append: '",', Line-by-Line Evaluation Mode: Except-Last-Line}
    input: ["a\r\nb\nc"]
    expect:
      success: [{content: "\"a\",\r\n\"b\",\nc"}]
  - name: escapes a group by an expression
    properties: {Search Value: '(?s)(.+)', Replacement Value: "${'$1':base64Encode()}", Evaluation Mode: Entire text}
    input: ["it's \"so\"\n$1"]
    expect:
      success: [aXQncyAic28iCiQx]
