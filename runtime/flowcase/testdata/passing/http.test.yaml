type: InvokeHTTP
properties: {HTTP URL: "https://api.example.com/things", HTTP Method: POST, X-Trace: "${trace}"}
http: [{status: 201}]
cases:
  - name: retries until a mock is used up
    settings: {retry: {relationships: [Retry]}}
    http: [{times: 2, status: 503}]
    input: [{json: {n: 1.50, id: 007, ok: true}, attributes: {trace: t1}}]
    expect:
      Original: [{content: '{"n":1.50,"id":"007","ok":true}', attributes: {invokehttp.status.code: 201}}]
      Response: [""]
    expectRequests:
      - {method: post, headers: {x-trace: t1, Cookie: null}, body: {json: {ok: true, id: "007", n: 1.5}}}
      - {url: "https://*/things"}
      - {}
  - name: penalizes when the server is down
    http: [{error: connection refused}]
    settings: {penaltyDuration: 2 min}
    input: [x]
    expect: {failure: [{penalized: 2 min}]}
  - name: refuses a bad method
    properties: {HTTP URL: null}
    expectInvalid: HTTP URL
  - name: yields as a source when the server is down
    properties: {HTTP Method: GET}
    http: [{error: connection refused}]
    advance: 0 sec
    expectYield: true
    expectError: connection refused
