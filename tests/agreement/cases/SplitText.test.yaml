type: SplitText
cases:
  - name: cuts into pieces under a header
    properties: {Line Split Count: 2, Header Line Count: 1}
    input: [{content: "id\n1\n2\n3\n", attributes: {filename: ids.csv}}]
    expect:
      original: [{content: "id\n1\n2\n3\n", attributes: {fragment.count: 2}}]
      splits:
        - {content: "id\n1\n2", attributes: {fragment.count: 2, fragment.index: 1, fragment.size: 6, segment.original.filename: ids.csv, text.line.count: 2}}
        - {content: "id\n3", attributes: {fragment.count: 2, fragment.index: 2, fragment.size: 4, segment.original.filename: ids.csv, text.line.count: 1}}
  - name: drops empty lines
    properties: {Line Split Count: 1}
    input: ["a\r\n\r\nb\rc"]
    expect:
      original: [{content: "a\r\n\r\nb\rc", attributes: {fragment.count: 3}}]
      splits:
        - {content: a, attributes: {fragment.count: 3, fragment.index: 1, fragment.size: 1, text.line.count: 1}}
        - {content: b, attributes: {fragment.count: 3, fragment.index: 2, fragment.size: 1, text.line.count: 1}}
        - {content: c, attributes: {fragment.count: 3, fragment.index: 3, fragment.size: 1, text.line.count: 1}}
  - name: keeps line endings
    properties: {Line Split Count: 2, Remove Trailing Newlines: false}
    input: ["a\nb\n\nc\n"]
    expect:
      original: [{content: "a\nb\n\nc\n", attributes: {fragment.count: 2}}]
      splits:
        - {content: "a\nb\n", attributes: {fragment.count: 2, fragment.index: 1, fragment.size: 4, text.line.count: 2}}
        - {content: "\nc\n", attributes: {fragment.count: 2, fragment.index: 2, fragment.size: 3, text.line.count: 1}}
  - name: finds the header by its marker
    properties: {Line Split Count: 2, Header Line Marker Characters: '#'}
    input: ["#a\n#b\n1\n#2\n3\n"]
    expect:
      original: [{content: "#a\n#b\n1\n#2\n3\n", attributes: {fragment.count: 2}}]
      splits:
        - {content: "#a\n#b\n1\n#2", attributes: {fragment.count: 2, fragment.index: 1, fragment.size: 10, text.line.count: 2}}
        - {content: "#a\n#b\n3", attributes: {fragment.count: 2, fragment.index: 2, fragment.size: 7, text.line.count: 1}}
  - name: unlike NiFi, keeps to a count of one after a marked header
    properties: {Line Split Count: 1, Header Line Marker Characters: '#'}
    input: ["#a\n1\n2\n"]
    expect:
      original: [{}]
      splits: ["#a\n1", "#a\n2"]
  - name: cuts by size
    properties: {Line Split Count: 0, Maximum Fragment Size: 6 B}
    input: ["ab\ncd\nlonger line\ne\nf\n"]
    expect:
      original: [{content: "ab\ncd\nlonger line\ne\nf\n", attributes: {fragment.count: 3}}]
      splits:
        - {content: "ab\ncd", attributes: {fragment.count: 3, fragment.index: 1, fragment.size: 5, text.line.count: 2}}
        - {content: longer line, attributes: {fragment.count: 3, fragment.index: 2, fragment.size: 11, text.line.count: 1}}
        - {content: "e\nf", attributes: {fragment.count: 3, fragment.index: 3, fragment.size: 3, text.line.count: 2}}
  - name: fails with fewer lines than the header has
    properties: {Line Split Count: 1, Header Line Count: 3}
    input: ["a\nb\n"]
    expect:
      failure: ["a\nb\n"]
  - name: makes nothing of empty content
    properties: {Line Split Count: 1}
    input: [""]
    expect:
      original: [{content: "", attributes: {fragment.count: 0}}]
  - name: needs a count or a size
    properties: {Line Split Count: 0}
    expectInvalid: Maximum Fragment Size
  - name: unlike NiFi, counts a piece that is only the header
    properties: {Line Split Count: 1, Header Line Count: 1}
    input: ["id\n"]
    expect:
      original: [{}]
      splits: [{content: id, attributes: {fragment.count: 1, text.line.count: 0}}]
  - name: keeps empty lines inside a piece
    properties: {Line Split Count: 3}
    input: ["a\n\nb\nc\n\n\nd"]
    expect:
      original: [{content: "a\n\nb\nc\n\n\nd", attributes: {fragment.count: 3}}]
      splits:
        - {content: "a\n\nb", attributes: {fragment.count: 3, fragment.index: 1, fragment.size: 4, text.line.count: 2}}
        - {content: c, attributes: {fragment.count: 3, fragment.index: 2, fragment.size: 1, text.line.count: 1}}
        - {content: d, attributes: {fragment.count: 3, fragment.index: 3, fragment.size: 1, text.line.count: 1}}
  - name: counts the header toward the size
    properties: {Line Split Count: 5, Maximum Fragment Size: 7 B, Header Line Count: 1, Remove Trailing Newlines: false}
    input: ["id\n1\n2\n3\n4\n5\n"]
    expect:
      original: [{content: "id\n1\n2\n3\n4\n5\n", attributes: {fragment.count: 3}}]
      splits:
        - {content: "id\n1\n2\n", attributes: {fragment.count: 3, fragment.index: 1, fragment.size: 7, text.line.count: 2}}
        - {content: "id\n3\n4\n", attributes: {fragment.count: 3, fragment.index: 2, fragment.size: 7, text.line.count: 2}}
        - {content: "id\n5\n", attributes: {fragment.count: 3, fragment.index: 3, fragment.size: 5, text.line.count: 1}}
