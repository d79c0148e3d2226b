# Splits each file of a directory into lines, upper-cases them in two tasks at
# once, and puts them together again in order. It deletes the files that it takes.
#
#   mkdir -p in && cp LICENSE in/
#   weir run examples/shout-lines/flow.yaml --until-idle
name: shout-lines
parameters: {in: ./in, out: ./out}
processors:
  - name: take
    type: GetFile
    properties: {Input Directory: "#{in}"}
  - name: split
    type: SplitText
    properties: {Line Split Count: 1, Remove Trailing Newlines: false}
    autoTerminate: [original]
  - {name: upper, type: Upper, module: ../../guests/examples/upper, concurrentTasks: 2}
  - name: join
    type: MergeContent
    properties: {Merge Strategy: Defragment, Maximum Number of Bins: 100}
    autoTerminate: [original]
  - name: save
    type: PutFile
    properties: {Directory: "#{out}"}
    autoTerminate: [success]
# Nothing reads this port, so whatever fails stays queued.
outputPorts: [{name: failed}]
connections:
  - {from: take, relationships: [success], to: split}
  - {from: split, relationships: [splits], to: upper}
  - {from: upper, relationships: [success], to: join}
  - {from: join, relationships: [merged], to: save}
  - {from: split, relationships: [failure], to: failed}
  - {from: join, relationships: [failure], to: failed}
  - {from: save, relationships: [failure], to: failed}
