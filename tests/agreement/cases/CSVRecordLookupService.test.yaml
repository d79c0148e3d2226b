type: CSVRecordLookupService
properties: {CSV File: cities.csv, Lookup Key Column: zip}
files: {cities.csv: "zip,city,state\n10115,Berlin,BE\n"}
cases:
  - name: answers with the rest of the row
    ask:
      - {coordinates: {key: "10115"}, json: {city: Berlin, state: BE}}
      - {coordinates: {key: "99999"}}
