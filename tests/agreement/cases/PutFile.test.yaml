type: PutFile
properties: {Directory: '#{dir}/out'}
cases:
  - name: writes a file
    input: [{content: hello, attributes: {filename: a.txt}}]
    expect:
      success: [hello]
    expectFiles: {out/a.txt: hello}
  - name: fails on a conflict
    files: {out/a.txt: old}
    input: [{content: new, attributes: {filename: a.txt}}]
    expect:
      failure: [{content: new, penalized: true}]
    expectFiles: {out/a.txt: old}
  - name: replaces
    properties: {Conflict Resolution Strategy: replace}
    files: {out/a.txt: old}
    input: [{content: new, attributes: {filename: a.txt}}]
    expect:
      success: [new]
    expectFiles: {out/a.txt: new}
  - name: ignores a conflict
    properties: {Conflict Resolution Strategy: ignore}
    files: {out/a.txt: old}
    input: [{content: new, attributes: {filename: a.txt}}]
    expect:
      success: [new]
    expectFiles: {out/a.txt: old}
  - name: makes a directory named by an attribute
    properties: {Directory: '#{dir}/out/${shop}'}
    input: [{attributes: {filename: empty, shop: north/2}}]
    expect:
      success: [""]
    expectFiles: {out/north/2/empty: ""}
  - name: fails without the directory, if it may not make it
    properties: {Create Missing Directories: false}
    input: [{content: a, attributes: {filename: a.txt}}]
    expect:
      failure: [{content: a, penalized: true}]
    expectFiles: {out/a.txt: null}
  - name: fails in a full directory
    properties: {Maximum File Count: 1}
    files: {out/old.txt: old}
    input: [{content: a, attributes: {filename: a.txt}}]
    expect:
      failure: [{content: a, penalized: true}]
    expectFiles: {out/a.txt: null}
  - name: sets permissions and a time
    properties: {Permissions: rw-------, Last Modified Time: 2030-01-02T03:04:05+0000}
    input: [{content: a, attributes: {filename: a.txt}}]
    expect:
      success: [a]
    expectFiles: {out/a.txt: a}
