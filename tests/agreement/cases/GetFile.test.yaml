type: GetFile
properties: {Input Directory: '#{dir}/in'}
cases:
  - name: takes a file in, and deletes it
    files: {in/2030/a.txt: hello}
    expect:
      success:
        - {content: hello, attributes: {filename: a.txt, path: 2030/}}
    expectFiles: {in/2030/a.txt: null}
  - name: takes only names that match
    properties: {File Filter: '.*\.csv'}
    files: {in/x/a.csv: a, in/x/a.csv.tmp: b}
    expect:
      success:
        - {content: a, attributes: {filename: a.csv, path: x/}}
    expectFiles: {in/x/a.csv: null, in/x/a.csv.tmp: b}
  - name: takes only paths that match
    properties: {Path Filter: new}
    files: {in/new/a: a, in/old/b: b}
    expect:
      success:
        - {content: a, attributes: {filename: a, path: new/}}
    expectFiles: {in/old/b: b}
  - name: leaves hidden files, and stays at the top if told to
    properties: {Recurse Subdirectories: false}
    files: {in/.hidden: a, in/x/b: b}
    expectFiles: {in/.hidden: a, in/x/b: b}
  - name: takes only sizes within bounds
    properties: {Minimum File Size: 2 B, Maximum File Size: 3 B}
    files: {in/x/short: a, in/x/fits: abc, in/x/long: abcd}
    expect:
      success:
        - {content: abc, attributes: {filename: fits, path: x/}}
  - name: leaves a file that is too young
    properties: {Minimum File Age: 2 hours}
    files: {in/a: a}
    advance: 0 sec
    expectFiles: {in/a: a}
  - name: unlike NiFi, gives the top level the path ./
    files: {in/a: a}
    expect:
      success: [{attributes: {path: ./}}]
