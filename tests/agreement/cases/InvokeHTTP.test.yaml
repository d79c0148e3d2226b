type: InvokeHTTP
properties: {HTTP URL: 'http://api.example.com/users/${id}'}
cases:
  - name: fetches a user
    http: [{content: '{"name": "Ada"}', headers: {Content-Type: application/json}}]
    input: [{attributes: {id: 7}}]
    expect:
      Original:
        - {content: "", attributes: {invokehttp.request.url: 'http://api.example.com/users/7', invokehttp.response.url: 'http://api.example.com/users/7', invokehttp.status.code: 200, invokehttp.status.message: OK}}
      Response:
        - {content: '{"name": "Ada"}', attributes: {Content-Length: 15, Content-Type: application/json, invokehttp.request.url: 'http://api.example.com/users/7', invokehttp.response.url: 'http://api.example.com/users/7', invokehttp.status.code: 200, invokehttp.status.message: OK, mime.type: application/json}}
    expectRequests: [{method: GET, url: 'http://api.example.com/users/7'}]
  - name: posts the content, with headers
    properties: {HTTP Method: POST, X-Shop: '${shop}', Request Header Attributes Pattern: X-Trace}
    http: [{status: 201, content: made, headers: {Content-Type: text/plain}}]
    input: [{content: '{}', attributes: {id: 7, shop: north, X-Trace: t1, mime.type: application/json}}]
    expect:
      Original:
        - {content: '{}', attributes: {invokehttp.request.url: 'http://api.example.com/users/7', invokehttp.response.url: 'http://api.example.com/users/7', invokehttp.status.code: 201, invokehttp.status.message: Created}}
      Response:
        - {content: made, attributes: {Content-Length: 4, Content-Type: text/plain, invokehttp.request.url: 'http://api.example.com/users/7', invokehttp.response.url: 'http://api.example.com/users/7', invokehttp.status.code: 201, invokehttp.status.message: Created, mime.type: text/plain}}
    expectRequests: [{method: POST, body: '{}', headers: {X-Shop: north, X-Trace: t1, Content-Type: application/json}}]
  - name: puts the reply in an attribute
    properties: {Response Body Attribute Name: reply, Response Body Attribute Size: 5}
    http: [{content: hello world, headers: {Content-Type: text/plain}}]
    input: [{content: kept, attributes: {id: 7}}]
    expect:
      Original:
        - {content: kept, attributes: {invokehttp.request.url: 'http://api.example.com/users/7', invokehttp.response.url: 'http://api.example.com/users/7', invokehttp.status.code: 200, invokehttp.status.message: OK, reply: hello}}
  - name: does not retry a client's error
    http: [{status: 404, content: no such user, headers: {Content-Type: text/plain}}]
    input: [{attributes: {id: 7}}]
    expect:
      No Retry:
        - {content: "", attributes: {invokehttp.request.url: 'http://api.example.com/users/7', invokehttp.response.body: no such user, invokehttp.response.url: 'http://api.example.com/users/7', invokehttp.status.code: 404, invokehttp.status.message: Not Found}}
  - name: retries a server's error, and gives its reply if told to
    properties: {Response Generation Required: true}
    http: [{status: 500, content: broken, headers: {Content-Type: text/plain}}]
    input: [{attributes: {id: 7}}]
    expect:
      Response:
        - {content: broken, attributes: {Content-Length: 6, Content-Type: text/plain, invokehttp.request.url: 'http://api.example.com/users/7', invokehttp.response.url: 'http://api.example.com/users/7', invokehttp.status.code: 500, invokehttp.status.message: Internal Server Error, mime.type: text/plain}}
      Retry:
        - {content: "", attributes: {invokehttp.request.url: 'http://api.example.com/users/7', invokehttp.response.body: broken, invokehttp.response.url: 'http://api.example.com/users/7', invokehttp.status.code: 500, invokehttp.status.message: Internal Server Error}, penalized: true}
  - name: follows a redirect, and names the reply by the URL
    properties: {Response FlowFile Naming Strategy: URL_PATH}
    http:
      - {url: '*/users/7', status: 302, headers: {Location: /people/7}}
      - {content: Ada, headers: {Content-Type: text/plain}}
    input: [{attributes: {id: 7}}]
    expect:
      Original:
        - {content: "", attributes: {invokehttp.request.url: 'http://api.example.com/users/7', invokehttp.response.url: 'http://api.example.com/people/7', invokehttp.status.code: 200, invokehttp.status.message: OK}}
      Response:
        - {content: Ada, attributes: {Content-Length: 3, Content-Type: text/plain, filename: 7, invokehttp.request.url: 'http://api.example.com/users/7', invokehttp.response.url: 'http://api.example.com/people/7', invokehttp.status.code: 200, invokehttp.status.message: OK, mime.type: text/plain}}
  - name: logs in
    properties: {Request Username: ada, Request Password: secret, Response Body Ignored: true}
    http: [{content: hidden, headers: {Content-Type: text/plain}}]
    input: [{attributes: {id: 7}}]
    expect:
      Original:
        - {content: "", attributes: {invokehttp.request.url: 'http://api.example.com/users/7', invokehttp.response.url: 'http://api.example.com/users/7', invokehttp.status.code: 200, invokehttp.status.message: OK}}
      Response:
        - {content: "", attributes: {Content-Length: 6, Content-Type: text/plain, invokehttp.request.url: 'http://api.example.com/users/7', invokehttp.response.url: 'http://api.example.com/users/7', invokehttp.status.code: 200, invokehttp.status.message: OK}}
    expectRequests: [{headers: {Authorization: Basic YWRhOnNlY3JldA==}}]
  - name: unlike NiFi, names the cause when the server is down
    http: [{error: connection refused}]
    input: [{attributes: {id: 7}}]
    expect:
      Failure: [{attributes: {invokehttp.failure.cause: connect}, penalized: true}]
  - name: polls without input
    properties: {HTTP URL: 'http://api.example.com/news'}
    http: [{content: today, headers: {Content-Type: text/plain}}]
    expect:
      Response:
        - {content: today, attributes: {Content-Length: 5, Content-Type: text/plain, invokehttp.request.url: 'http://api.example.com/news', invokehttp.response.url: 'http://api.example.com/news', invokehttp.status.code: 200, invokehttp.status.message: OK, mime.type: text/plain}}
  - name: copies the reply's headers to the request
    properties: {HTTP Method: DELETE, Response Header Request Attributes Enabled: true, Response Header Request Attributes Prefix: reply.}
    http: [{status: 202, headers: {X-Left: 4}}]
    input: [{attributes: {id: 7}}]
    expect:
      Original:
        - {content: "", attributes: {invokehttp.request.url: 'http://api.example.com/users/7', invokehttp.response.url: 'http://api.example.com/users/7', invokehttp.status.code: 202, invokehttp.status.message: Accepted, reply.Content-Length: 0, reply.X-Left: 4}}
      Response:
        - {content: "", attributes: {Content-Length: 0, X-Left: 4, invokehttp.request.url: 'http://api.example.com/users/7', invokehttp.response.url: 'http://api.example.com/users/7', invokehttp.status.code: 202, invokehttp.status.message: Accepted}}
