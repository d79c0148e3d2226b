# Faster than reading line by line, but the whole file must fit in memory.
input:
  file: {paths: [in/events], scanner: {to_the_end: {}}, auto_replay_nacks: false}
  processors:
    - unarchive: {format: lines}
    - split: {size: 1000}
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
