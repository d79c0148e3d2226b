# Its fastest way. Every value stays text, which spares it a mapping.
input:
  csv: {paths: [in/events], batch_count: 1000, auto_replay_nacks: false}
pipeline:
  threads: -1
  processors:
    - archive: {format: lines}
output:
  file: {path: out/events, codec: lines}
