type: PostHTTP
properties: {URL: 'http://api.example.com/readings', Use Chunked Encoding: false}
cases:
  - name: posts the content
    http: [{status: 200}]
    input: [{content: '{"celsius": 21}', attributes: {mime.type: application/json}}]
    expect: {success: ['{"celsius": 21}']}
  - name: sends a type and attributes as headers
    properties: {Content-Type: 'text/${kind}', Attributes to Send as HTTP Headers (Regex): X-.*}
    http: [{method: HEAD}, {status: 201}]
    input: [{content: a, attributes: {kind: csv, X-Shop: north}}]
    expect: {success: [a]}
  - name: fails on a refusal
    http: [{method: HEAD}, {status: 400}]
    input: [a]
    expect: {failure: [{content: a, penalized: true}]}
  - name: fails when the server is busy
    http: [{method: HEAD}, {status: 503}]
    input: [a]
    expect: {failure: [{content: a, penalized: true}]}
  - name: does not follow a redirect
    http: [{method: HEAD}, {status: 307, headers: {Location: /new}}]
    input: [a]
    expect: {failure: [{content: a, penalized: true}]}
  - name: compresses for a server that accepts it
    properties: {Compression Level: 6}
    http: [{method: HEAD, headers: {Accept-Encoding: gzip}}, {status: 200}]
    input: [a]
    expect: {success: [a]}
    expectRequests: [{method: HEAD}, {method: POST, headers: {Content-Encoding: gzip, Content-Type: application/octet-stream}}]
  - name: sends whole FlowFiles in one request
    properties: {Send as FlowFile: true}
    http: [{method: HEAD, headers: {Accept: application/flowfile-v3}}, {status: 200}]
    input: [a, b]
    expect: {success: [a, b]}
    expectRequests: [{method: HEAD}, {method: POST, headers: {Content-Type: application/flowfile-v3}}]
