type: RestLookupService
properties: {URL: "https://crm.example.com/people/${id}", Record Reader: json}
services: [{name: json, type: JsonTreeReader}]
http:
  - {url: "*/7", json: {name: Ada, age: 36}}
  - {url: "*/8", status: 500}
  - {status: 404}
cases:
  - name: finds, misses and fails
    ask:
      - {coordinates: {id: 7}, json: {age: 36, name: Ada}}
      - {coordinates: {id: 9}}
      - {coordinates: {id: 8}, error: "500"}
  - name: posts with no FlowFile to wait for
    ask: [{coordinates: {id: 7, request.method: POST, request.body: hi, mime.type: text/plain}, json: {age: 36, name: Ada}}]
    expectRequests: [{method: POST, body: hi}]
