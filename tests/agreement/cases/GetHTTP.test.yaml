type: GetHTTP
properties: {URL: 'http://api.example.com/prices', Filename: prices.json}
cases:
  - name: fetches a document
    http: [{content: '{"tea": 3}', headers: {Content-Type: application/json}}]
    expect:
      success: [{content: '{"tea": 3}', attributes: {filename: prices.json, mime.type: application/json}}]
    expectRequests: [{method: GET, url: 'http://api.example.com/prices'}]
  - name: sends its headers
    properties: {Accept Content-Type: text/csv, User Agent: shop/1, X-Shop: '${literal("north"):toUpper()}'}
    http: [{content: "tea,3\n", headers: {Content-Type: text/csv}}]
    expect: {success: ["tea,3\n"]}
    expectRequests: [{headers: {Accept: text/csv, User-Agent: shop/1, X-Shop: NORTH}}]
  - name: makes nothing of an error
    http: [{status: 404, content: no prices}]
    expectRequests: [{method: GET}]
  - name: makes nothing of no content
    http: [{status: 204}]
    expectRequests: [{method: GET}]
  - name: stays put at a redirect
    http: [{status: 302, headers: {Location: /new}}]
    expectRequests: [{url: 'http://api.example.com/prices'}]
  - name: follows a redirect if told to
    properties: {Follow Redirects: true}
    http:
      - {url: '*/prices', status: 302, headers: {Location: /new}}
      - {content: moved, headers: {Content-Type: text/plain}}
    expect: {success: [moved]}
  - name: asks only for a newer version
    steps:
      - http: [{content: first, headers: {Content-Type: text/plain, ETag: '"v1"'}}]
        expect: {success: [first]}
      - http: [{status: 304}]
        expectRequests: [{headers: {If-None-Match: '"v1"'}}]
