input:
  file: {paths: [in/events], scanner: {csv: {}}, auto_replay_nacks: false}
output:
  file: {path: out/events, codec: lines}
