type: MonitorActivity
properties: {Threshold Duration: 500 ms, Inactivity Message: quiet, Activity Restored Message: back}
cases:
  - name: passes FlowFiles on
    properties: {Threshold Duration: 5 min}
    input: [a, b]
    expect:
      success: [a, b]
  - name: sends one notice when nothing has passed
    steps:
      - {input: [a], advance: 0 sec, expect: {success: [a]}}
      - {advance: 600 ms, expect: {inactive: [quiet]}}
      - {advance: 600 ms}
  - name: sends a notice when activity is back
    steps:
      - {input: [a], advance: 0 sec, expect: {success: [a]}}
      - {advance: 600 ms, expect: {inactive: [quiet]}}
      - input: [{content: b, attributes: {shop: x}}]
        advance: 0 sec
        expect: {success: [b], activity.restored: [{content: back, attributes: {shop: null}}]}
  - name: copies attributes to that notice
    properties: {Copy Attributes: true}
    steps:
      - {advance: 600 ms, expect: {inactive: [quiet]}}
      - input: [{content: b, attributes: {shop: x}}]
        advance: 0 sec
        expect: {success: [b], activity.restored: [{content: back, attributes: {shop: x}}]}
  - name: repeats its notice
    properties: {Continually Send Messages: true}
    steps:
      - {advance: 600 ms, expect: {inactive: [quiet]}}
      - {advance: 600 ms, expect: {inactive: [quiet]}}
  - name: waits for the first activity
    properties: {Wait for Activity: true}
    advance: 600 ms
  - name: stays quiet while FlowFiles keep coming
    properties: {Threshold Duration: 1 sec}
    steps:
      - {input: [a], advance: 600 ms, expect: {success: [a]}}
      - {input: [b], advance: 600 ms, expect: {success: [b]}}
