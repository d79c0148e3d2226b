type: FetchFile
properties: {File to Fetch: '#{dir}/in/${filename}'}
files: {in/a.txt: hello}
cases:
  - name: reads the file that a FlowFile names
    input: [{attributes: {filename: a.txt}}, {attributes: {filename: b.txt}}]
    expect:
      success: [hello]
      not.found: [{attributes: {filename: b.txt}, penalized: true}]
    expectFiles: {in/a.txt: hello}
  - name: deletes the file, so that it is fetched once
    properties: {Completion Strategy: Delete File}
    input: [{attributes: {filename: a.txt}, repeat: 2}]
    expect: {success: [hello], not.found: ['']}
    expectFiles: {in/a.txt: null}
  - name: moves the file to a new directory
    properties: {Completion Strategy: Move File, Move Destination Directory: '#{dir}/done/${year}'}
    input: [{attributes: {filename: a.txt, year: 2030}}]
    expect: {success: [hello]}
    expectFiles: {in/a.txt: null, done/2030/a.txt: hello}
  - name: replaces a file at the destination
    properties: {Completion Strategy: Move File, Move Destination Directory: '#{dir}/done', Move Conflict Strategy: Replace File}
    files: {done/a.txt: old}
    input: [{attributes: {filename: a.txt}}]
    expect: {success: [hello]}
    expectFiles: {in/a.txt: null, done/a.txt: hello}
  - name: keeps the file at the destination
    properties: {Completion Strategy: Move File, Move Destination Directory: '#{dir}/done', Move Conflict Strategy: Keep Existing}
    files: {done/a.txt: old}
    input: [{attributes: {filename: a.txt}}]
    expect: {success: [hello]}
    expectFiles: {in/a.txt: null, done/a.txt: old}
  - name: fails at a conflict
    properties: {Completion Strategy: Move File, Move Destination Directory: '#{dir}/done', Move Conflict Strategy: Fail}
    files: {done/a.txt: old}
    input: [{content: untouched, attributes: {filename: a.txt}}]
    expect: {failure: [{content: untouched, penalized: false}]}
    expectFiles: {in/a.txt: hello, done/a.txt: old}
  - name: fails if the destination is a file
    properties: {Completion Strategy: Move File, Move Destination Directory: '#{dir}/done'}
    files: {done: old}
    input: [{content: untouched, attributes: {filename: a.txt}}]
    expect: {failure: [untouched]}
    expectFiles: {in/a.txt: hello}
  - name: replaces content with an empty file
    files: {in/empty: ''}
    input: [{content: old, attributes: {filename: empty}}]
    expect: {success: ['']}
