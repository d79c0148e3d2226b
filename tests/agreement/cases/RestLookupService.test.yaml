type: RestLookupService
properties: {URL: "https://crm.example.com/customers/${id}", Record Reader: json, Record Path: /data}
services: [{name: json, type: JsonTreeReader}]
http: [{url: "https://crm.example.com/customers/7", json: {data: {name: Ada}}}]
cases:
  - name: answers with a part of the reply
    ask: [{coordinates: {id: 7}, json: {name: Ada}}]
