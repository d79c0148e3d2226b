type: ExtractGrok
properties: {Named Captures Only: true}
cases:
  - name: takes a line apart
    properties: {Grok Expression: '%{IP:client} %{WORD:method} %{URIPATH:path}'}
    input: [192.0.2.7 GET /index.html, no address]
    expect:
      matched: [{attributes: {grok.client: 192.0.2.7, grok.method: GET, grok.path: /index.html}}]
      unmatched: [no address]

  - name: captures unnamed patterns under their own names
    properties: {Grok Expression: '%{LOGLEVEL} %{TIME} %{WORD:UNWANTED}', Named Captures Only: false}
    input: [at WARN 09:15:02 disk]
    expect:
      matched: [{attributes: {grok.LOGLEVEL: WARN, grok.TIME: '09:15:02', grok.HOUR: '09', grok.UNWANTED: null}}]

  - name: writes typed values as JSON
    properties:
      Destination: flowfile-content
      Grok Expression: '%{INT:n:int} %{NUMBER:load;double} %{WORD:up:boolean} %{QS:note}(?: %{WORD:more})?'
    input: ['12 0.5 true "all well"']
    expect:
      matched: [{json: {n: 12, load: 0.5, up: true, note: all well, more: null}, attributes: {mime.type: application/json}}]

  - name: lists the captures of a repeated name
    properties: {Grok Expression: '(?:%{INT:id}|%{WORD:id}) %{WORD:tag} %{WORD:tag}'}
    input: [x a b]
    expect: {matched: [{attributes: {grok.id: '[null, x]', grok.tag: '[a, b]'}}]}

  - name: leaves out empty captures
    properties: {Grok Expression: '(?:%{INT:id}|%{WORD:id})(?: %{WORD:more})?', Keep Empty Captures: false, Destination: flowfile-content}
    input: [x]
    expect: {matched: ['{"id":"x"}']}

  - name: takes patterns as text, inline, and as named groups
    properties:
      Grok Patterns: "# tickets\nTICKET [A-Z]+-%{POSINT:number}\n"
      Grok Expression: '%{TICKET:ticket} %{STATE:state=open|shut} (?<owner>\w+)'
    input: [OPS-41 open ada]
    expect: {matched: [{attributes: {grok.ticket: OPS-41, grok.number: 41, grok.state: open, grok.owner: ada}}]}

  - name: takes patterns from a file
    properties: {Grok Patterns: '#{dir}/patterns', Grok Expression: '%{WORD:word}'}
    files: {patterns: "WORD [a-c]+\r\n"}
    input: [xxabd]
    expect: {matched: [{attributes: {grok.word: ab}}]}

  - name: reads an Apache log
    properties: {Grok Expression: '%{COMBINEDAPACHELOG}'}
    input: ['192.0.2.7 - ada [03/Mar/2026:09:15:02 +0100] "GET /a?b=1 HTTP/1.1" 304 - "-" "curl/8.5"']
    expect:
      matched:
        - attributes:
            {grok.clientip: 192.0.2.7, grok.ident: '-', grok.auth: ada, grok.timestamp: '03/Mar/2026:09:15:02 +0100', grok.verb: GET,
             grok.request: '/a?b=1', grok.httpversion: '1.1', grok.response: 304, grok.bytes: null, grok.referrer: '-', grok.agent: curl/8.5}

  - name: reads a syslog line
    properties: {Grok Expression: '%{SYSLOGBASE} %{GREEDYDATA:message}'}
    input: ["Mar  3 09:15:02 <4.6> gate sshd[812]: closed\nnext"]
    expect:
      matched:
        - attributes: {grok.timestamp: 'Mar  3 09:15:02', grok.facility: 4, grok.logsource: gate, grok.program: sshd, grok.pid: 812, grok.message: closed}

  - name: reads dates and addresses
    properties: {Grok Expression: '%{DATE:day} %{TIMESTAMP_ISO8601:at} %{URI:link} %{PATH:file} %{IPORHOST:peer}'}
    input: ['3/4/2026 2026-03-04T09:15:02.5Z https://example.com:8443/?q=1 /var/log/ 2001:db8::1']
    expect:
      matched: [{attributes: {grok.day: 3/4/2026, grok.link: 'https://example.com:8443/?q=1', grok.port: 8443, grok.file: /var/log/}}]

  - name: searches only the buffer, in its character set
    properties: {Grok Expression: '%{GREEDYDATA:text}', Maximum Buffer Size: 4 B, Character Set: ISO-8859-1}
    input: [{base64: Y2Fm6SBub2ly}]
    expect: {matched: [{attributes: {grok.text: café}}]}

  - name: refuses an unknown pattern
    properties: {Grok Expression: '%{NOWHERE:a}'}
    expectInvalid: the pattern "NOWHERE" is not defined
