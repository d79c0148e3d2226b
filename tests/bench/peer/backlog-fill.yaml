# The buffer is fastest with few rows, so each holds 10,000 lines. The sleeps
# keep it from draining, and the second input says when the first is stored.
input:
  sequence:
    inputs:
      - file: {paths: [in/events], scanner: {to_the_end: {}}, auto_replay_nacks: false}
        processors:
          - unarchive: {format: lines}
          - split: {size: 10000}
      - generate: {count: 1, interval: "", mapping: 'root = ""'}
        processors:
          - log: {level: WARN, message: the buffer is filled}
          - sleep: {duration: 1h}
buffer:
  sqlite:
    path: buffer.db
    pre_processors:
      - archive: {format: lines}
pipeline:
  threads: 1
  processors:
    - sleep: {duration: 1h}
output:
  reject: the buffer must not drain yet
