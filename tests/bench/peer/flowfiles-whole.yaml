# Faster than reading line by line, but the whole file must fit in memory.
input:
  file: {paths: [in/events], scanner: {to_the_end: {}}, auto_replay_nacks: false}
  processors:
    - unarchive: {format: lines}
    - split: {size: 1000}
pipeline:
  threads: -1
  processors:
    - wasm: {module_path: "${GUEST}", function: process}
    - archive: {format: lines}
output:
  file: {path: out/events, codec: lines}
