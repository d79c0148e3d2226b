input:
  batched:
    child:
      file: {paths: [in/events], scanner: {lines: {}}, auto_replay_nacks: false}
    policy: {count: 1000, period: 100ms}
pipeline:
  threads: -1
  processors:
    - wasm: {module_path: "${GUEST}", function: process}
    - archive: {format: lines}
output:
  file: {path: out/events, codec: lines}
