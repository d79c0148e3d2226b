input:
  batched:
    child:
      file: {paths: [in/events], scanner: {lines: {}}, auto_replay_nacks: false}
    policy: {count: 1000, period: 100ms}
pipeline:
  threads: -1
  processors:
    - mutation: |
        if this.level == "warn" || this.level == "error" {
          root.fahrenheit = this.value * 1.8 + 32
        } else {
          root = deleted()
        }
    - archive: {format: lines}
output:
  file: {path: out/events, codec: lines}
