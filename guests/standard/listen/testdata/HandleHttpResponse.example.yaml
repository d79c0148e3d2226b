# Answers "Hello, Ada" to: curl 'http://127.0.0.1:8082/?name=Ada'
parameters: {port: "8082"}
services: [{name: requests, type: StandardHttpContextMap}]
processors:
  - {name: request, type: HandleHttpRequest, properties: {Listening Port: "#{port}", HTTP Context Map: requests}}
  - name: greet
    type: ReplaceText
    properties:
      Replacement Strategy: Always Replace
      Evaluation Mode: Entire text
      Replacement Value: Hello, ${http.query.param.name}
    autoTerminate: [failure]
  - name: response
    type: HandleHttpResponse
    properties: {HTTP Context Map: requests, HTTP Status Code: 200, Content-Type: text/plain}
    autoTerminate: [success, failure]
connections:
  - {from: request, relationships: [success], to: greet}
  - {from: greet, relationships: [success], to: response}
