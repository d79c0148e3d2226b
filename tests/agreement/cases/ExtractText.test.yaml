type: ExtractText
cases:
  - name: copies a group into an attribute
    properties: {order: 'order (\d+)'}
    input: [your order 1042 has shipped]
    expect:
      matched: [{content: your order 1042 has shipped, attributes: {order: 1042, order.0: order 1042, order.1: 1042}}]
  - name: routes text without a match
    properties: {order: 'order (\d+)'}
    input: [nothing here, ""]
    expect:
      unmatched: [nothing here, ""]
  - name: numbers the groups, and leaves out one that took no part
    properties: {date: '(\d{4})-(W)?(\d\d)', absent: (zzz)}
    input: [due 2031-07]
    expect:
      matched: [{attributes: {date: 2031, date.0: 2031-07, date.1: 2031, date.2: null, date.3: "07", absent: null}}]
  - name: repeats
    properties: {n: '(\w)=(\d)', Enable Repeating Capture Group: true}
    input: [a=1 b=2 c=3]
    expect:
      matched: [{content: a=1 b=2 c=3, attributes: {n: a, n.0: a=1, n.1: a, n.2: 1, n.3: b, n.4: 2, n.5: c, n.6: 3}}]
  - name: repeats without the whole match
    properties: {n: '(\d)', Enable Repeating Capture Group: true, Include Capture Group 0: false}
    input: [a=1 b=2]
    expect:
      matched: [{content: a=1 b=2, attributes: {n: 1, n.1: 1, n.2: 2}}]
  - name: names groups
    properties: {mail: '(?<user>\w+)@(?<host>[\w.]+)', Enable Named Groups: true}
    input: [to ada@example.com]
    expect:
      matched:
        - {content: to ada@example.com, attributes: {mail: ada@example.com, mail.host: example.com, mail.user: ada}}
  - name: repeats named groups
    properties: {pair: '(?<key>\w)=(?<value>\d)', Enable Named Groups: true, Enable Repeating Capture Group: true}
    input: [a=1 b=2]
    expect:
      matched:
        - {content: a=1 b=2, attributes: {pair: a=1, pair.key: a, pair.key.1: b, pair.value: 1, pair.value.1: 2}}
  - name: takes a pattern without a group
    properties: {word: '[a-z]+'}
    input: [12 abc]
    expect:
      matched: [{content: 12 abc, attributes: {word.0: abc}}]
  - name: cuts a long value
    properties: {all: (.*), Maximum Capture Group Length: 3}
    input: [abcdef]
    expect:
      matched: [{content: abcdef, attributes: {all: abc, all.0: abc, all.1: abc}}]
  - name: follows its flags
    properties: {line: '^B(.+)$', Enable Multiline Mode: true, Enable Case-insensitive Matching: true, Enable DOTALL Mode: true}
    input: ["a\nbc\nd"]
    expect:
      matched: [{content: "a\nbc\nd", attributes: {line: "c\nd", line.0: "bc\nd", line.1: "c\nd"}}]
  - name: searches no more than it is told to
    properties: {n: '(\d+)', Maximum Buffer Size: 4 B}
    input: [ab1234, abcd1]
    expect:
      matched: [{content: ab1234, attributes: {n: 12, n.0: 12, n.1: 12}}]
      unmatched: [abcd1]
  - name: refuses a bad pattern
    properties: {broken: (a}
    expectInvalid: broken
  - name: stores nothing for an empty group
    properties: {a: 'a(x*)b', b: '(y*)', Include Capture Group 0: false}
    input: [ab]
    expect:
      unmatched: [ab]
  - name: takes a pattern as plain text
    properties: {sum: 1+1, Enable Literal Parsing of the Pattern: true}
    input: [is 1+1 two]
    expect:
      matched: [{content: is 1+1 two, attributes: {sum.0: 1+1}}]
  - name: repeats a pattern without a group
    properties: {n: '\d+', Enable Repeating Capture Group: true}
    input: [1 22 333]
    expect:
      matched: [{content: 1 22 333, attributes: {n.0: 333}}]
  - name: repeats past a group that took no part
    properties: {n: '(a)?(\d)', Enable Repeating Capture Group: true}
    input: [1 a2]
    expect:
      matched: [{content: 1 a2, attributes: {n.0: 1, n.2: 1, n.3: a, n.4: 2}}]
  - name: knows letters outside ASCII, if told to
    properties: {word: '(\w+) # a word', Enable Unicode Predefined Character Classes: true, Permit Whitespace and Comments in Pattern: true}
    input: [åsa]
    expect:
      matched: [{content: åsa, attributes: {word: åsa, word.0: åsa, word.1: åsa}}]
