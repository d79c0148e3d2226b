# The input is empty, so the process ends once the buffer is.
input:
  stdin: {}
buffer:
  sqlite:
    path: buffer.db
    post_processors:
      - unarchive: {format: lines}
pipeline:
  threads: -1
  processors:
    - archive: {format: lines}
output:
  file: {path: out/events, codec: lines}
