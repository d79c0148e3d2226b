# A case cannot play the client, so guests/standard/listen tests the replies.
type: HandleHttpResponse
services: [{name: requests, type: StandardHttpContextMap}]
properties: {HTTP Context Map: requests, HTTP Status Code: 200}
cases:
  - name: fails once the request no longer waits
    input: [{content: too late, attributes: {http.context.identifier: 5f0c}}]
    expect: {failure: [too late]}
  - name: fails without a request
    input: [a]
    expect: {failure: [a]}
