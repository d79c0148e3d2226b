# Watches a directory and moves each file to a folder named for its extension.
# A file whose name is taken there is tried again every ten seconds.
#
#   mkdir -p in && cp README.md go.mod in/
#   weir run examples/sort-files/flow.yaml
name: sort-files
parameters: {in: ./in, out: ./out}
processors:
  - name: take
    type: GetFile
    properties: {Input Directory: "#{in}"}
  - name: classify
    type: UpdateAttribute
    properties:
      folder: "${filename:contains('.'):ifElse(${filename:substringAfterLast('.'):toLower()}, 'other')}"
  - name: save
    type: PutFile
    properties: {Directory: "#{out}/${folder}"}
    penaltyDuration: 10 sec
    autoTerminate: [success]
connections:
  - {from: take, relationships: [success], to: classify}
  - {from: classify, relationships: [success], to: save}
  - {from: save, relationships: [failure], to: save}
