type: PackageFlowFile
cases:
  - name: packs a FlowFile with its attributes
    input: [{content: hello, attributes: {filename: a.txt}}]
    expect:
      success:
        - {matches: "(?s)^NiFiFF3.*filename..a.txt.*hello$", attributes: {filename: a.txt, mime.type: application/flowfile-v3}}
      original: [hello]

  - name: packs each by itself by default
    input: [one, two]
    expect:
      success: [{matches: "(?s)^NiFiFF3.*\\x03one$"}, {matches: "(?s)^NiFiFF3.*\\x03two$"}]
      original: [one, two]

  - name: packs batches, with the attributes that they share
    properties: {Maximum Batch Size: 2}
    input:
      - {content: one, attributes: {k: 1, n: 1, filename: a}}
      - {content: two, attributes: {k: 1, n: 2, filename: a}}
      - {content: three, attributes: {n: 3}}
    expect:
      success:
        - {matches: "(?s)oneNiFiFF3.*two$", attributes: {k: 1, n: null}}
        - {matches: "(?s)^NiFiFF3.*three$", attributes: {n: 3}}
      original: [one, two, three]

  - name: keeps to the size of a batch
    properties: {Maximum Batch Size: 10, Maximum Batch Content Size: "6 B"}
    input:
      - {content: one, attributes: {filename: a}}
      - {content: two, attributes: {filename: a}}
      - {content: far too long, attributes: {filename: a}}
    expect:
      success: [{matches: "(?s)oneNiFiFF3.*two$"}, {matches: "(?s)^NiFiFF3.*long$"}]
      original: [{repeat: 3}]

  - name: packs empty content
    input: [{content: "", attributes: {mime.type: text/plain}}]
    expect:
      success:
        - {matches: "(?s)mime.type..text/plain.*\\x00{8}$", attributes: {mime.type: application/flowfile-v3}}
      original: [{attributes: {mime.type: text/plain}}]

  - name: refuses too large a batch
    properties: {Maximum Batch Size: 10001}
    expectInvalid: "above 10,000"
