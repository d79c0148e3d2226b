input:
  http_server: {address: "127.0.0.1:${PORT}", path: /in}
pipeline:
  threads: -1
  processors:
    - wasm: {module_path: "${GUEST}", function: process}
output:
  drop: {}
