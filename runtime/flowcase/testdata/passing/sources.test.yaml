type: GetFile
properties: {Input Directory: "#{dir}/in"}
files: {in/a.txt: first}
cases:
  - name: takes files as they come
    steps:
      - expect: {success: [{content: first, attributes: {filename: a.txt, absolute.path: {matches: /in/$}}}]}
        expectFiles: {in/a.txt: null}
      - files: {in/b.bin: {base64: AP8}, in/sub: {file: ../tree}}
        anyOrder: true
        expect: {success: [{}, {base64: AP8=}]}
      - files: {in/fresh: {content: new, modified: 2026-06-01}}
        restart: true
        expect: {success: [new]}
