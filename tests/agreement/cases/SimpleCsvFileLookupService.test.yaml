type: SimpleCsvFileLookupService
properties: {CSV File: cities.csv, Lookup Key Column: zip, Lookup Value Column: city}
files: {cities.csv: "zip,city,state\n10115,Berlin,BE\n"}
cases:
  - name: answers with one cell
    ask:
      - {coordinates: {key: "10115"}, text: Berlin}
      - {coordinates: {key: "99999"}}
