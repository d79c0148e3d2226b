type: ScriptedLookupService
properties:
  Script Body: |
    const countries = new Map([["de", {name: "Germany"}], ["jp", {name: "Japan"}]])
    function lookup({code}) {
      return countries.get(code)
    }
cases:
  - name: answers with what the function returns
    ask:
      - {coordinates: {code: jp}, json: {name: Japan}}
      - {coordinates: {code: xx}}
