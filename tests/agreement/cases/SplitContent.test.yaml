type: SplitContent
properties: {Byte Sequence Format: Text}
cases:
  - name: cuts at a separator
    properties: {Byte Sequence: '--'}
    input: [{content: a--b, attributes: {filename: list.txt}}]
    expect:
      original: [{content: a--b, attributes: {fragment.count: 2}}]
      splits:
        - {content: a, attributes: {fragment.count: 2, fragment.index: 1, segment.original.filename: list.txt}}
        - {content: b, attributes: {fragment.count: 2, fragment.index: 2, segment.original.filename: list.txt}}
  - name: leaves out empty pieces
    properties: {Byte Sequence: ','}
    input: [',a,,b,']
    expect:
      original: [{content: ',a,,b,', attributes: {fragment.count: 2}}]
      splits:
        - {content: a, attributes: {fragment.count: 2, fragment.index: 1}}
        - {content: b, attributes: {fragment.count: 2, fragment.index: 2}}
  - name: keeps the sequence at the end
    properties: {Byte Sequence: ;, Keep Byte Sequence: true}
    input: [a;;b;c]
    expect:
      original: [{content: a;;b;c, attributes: {fragment.count: 4}}]
      splits:
        - {content: a;, attributes: {fragment.count: 4, fragment.index: 1}}
        - {content: ;, attributes: {fragment.count: 4, fragment.index: 2}}
        - {content: b;, attributes: {fragment.count: 4, fragment.index: 3}}
        - {content: c, attributes: {fragment.count: 4, fragment.index: 4}}
  - name: keeps the sequence at the start
    properties: {Byte Sequence: '#', Keep Byte Sequence: true, Byte Sequence Location: Leading}
    input: ['x#a##b#', '#a']
    expect:
      original:
        - {content: x#a##b#, attributes: {fragment.count: 5}}
        - {content: '#a', attributes: {fragment.count: 1}}
      splits:
        - {content: x, attributes: {fragment.count: 5, fragment.index: 1}}
        - {content: '#a', attributes: {fragment.count: 5, fragment.index: 2}}
        - {content: '#', attributes: {fragment.count: 5, fragment.index: 3}}
        - {content: '#b', attributes: {fragment.count: 5, fragment.index: 4}}
        - {content: '#', attributes: {fragment.count: 5, fragment.index: 5}}
        - {content: '#a', attributes: {fragment.count: 1, fragment.index: 1}}
  - name: takes hexadecimal
    properties: {Byte Sequence Format: Hexadecimal, Byte Sequence: 0d0A}
    input: ["a\r\nb\nc"]
    expect:
      original: [{content: "a\r\nb\nc", attributes: {fragment.count: 2}}]
      splits:
        - {content: a, attributes: {fragment.count: 2, fragment.index: 1}}
        - {content: "b\nc", attributes: {fragment.count: 2, fragment.index: 2}}
  - name: finds a sequence that overlaps itself
    properties: {Byte Sequence: aab}
    input: [1aaab2]
    expect:
      original: [{content: 1aaab2, attributes: {fragment.count: 2}}]
      splits:
        - {content: 1a, attributes: {fragment.count: 2, fragment.index: 1}}
        - {content: 2, attributes: {fragment.count: 2, fragment.index: 2}}
  - name: passes on content without the sequence
    properties: {Byte Sequence: ','}
    input: [abc, ""]
    expect:
      original: [{content: abc, attributes: {fragment.count: 1}}, {content: "", attributes: {fragment.count: 1}}]
      splits:
        - {content: abc, attributes: {fragment.count: 1, fragment.index: 1}}
        - {content: "", attributes: {fragment.count: 1, fragment.index: 1}}
  - name: refuses bad hexadecimal
    properties: {Byte Sequence Format: Hexadecimal, Byte Sequence: xyz}
    expectInvalid: Byte Sequence
  - name: makes nothing of content that is only the sequence
    properties: {Byte Sequence: ab}
    input: [ab, abab]
    expect:
      original: [{content: ab, attributes: {fragment.count: 0}}, {content: abab, attributes: {fragment.count: 0}}]
  - name: takes a line break and other characters as text
    properties: {Byte Sequence: "é\n"}
    input: ["1é\n2é"]
    expect:
      original: [{content: "1é\n2é", attributes: {fragment.count: 2}}]
      splits:
        - {content: 1, attributes: {fragment.count: 2, fragment.index: 1}}
        - {content: 2é, attributes: {fragment.count: 2, fragment.index: 2}}
