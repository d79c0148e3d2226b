type: MergeContent
cases:
  - name: joins FlowFiles with a line break between them
    properties: {Delimiter Strategy: Text, Demarcator: "\n"}
    input:
      - {content: one, attributes: {segment.original.filename: all}}
      - {content: two, attributes: {segment.original.filename: all}}
    expect:
      merged: [{content: "one\ntwo", attributes: {merge.count: 2, filename: all}}]
      original: [one, two]

  - name: reads delimiters from files
    properties: {Delimiter Strategy: Filename, Header: "#{dir}/head", Footer: "#{dir}/foot", Demarcator: "#{dir}/comma"}
    files: {head: "[", foot: "]", comma: ","}
    input:
      - {content: "1", attributes: {segment.original.filename: all}}
      - {content: "2", attributes: {segment.original.filename: all}}
    expect:
      merged: ["[1,2]"]
      original: ["1", "2"]
    settings: {grants: {}}

  - name: puts fragments in order
    properties: {Merge Strategy: Defragment}
    input:
      - {content: b, attributes: {fragment.identifier: s, fragment.index: 1, fragment.count: 2, segment.original.filename: whole.txt}}
      - {content: a, attributes: {fragment.identifier: s, fragment.index: 0, fragment.count: 2, segment.original.filename: whole.txt}}
    expect:
      merged: [{content: ab, attributes: {filename: whole.txt, fragment.index: null}}]
      original: [{}, {}]

  - name: keeps the attributes on which none disagree
    properties: {Attribute Strategy: Keep All Unique Attributes}
    input:
      - {content: "1", attributes: {segment.original.filename: all, a: 1, b: 1}}
      - {content: "2", attributes: {segment.original.filename: all, b: 2, c: 3}}
    expect:
      merged: [{content: "12", attributes: {a: 1, b: null, c: 3}}]
      original: [{}, {}]

  - name: starts a bin with the FlowFile that ends one
    properties: {Bin Termination Check: "${cut:notNull()}", FlowFile Insertion Strategy: First in New Bin}
    input:
      - {content: a, attributes: {segment.original.filename: all, filename: f}}
      - {content: b, attributes: {segment.original.filename: all, cut: 1}}
      - {content: c, attributes: {segment.original.filename: all}}
    expect:
      merged: [a, bc]
      original: [{repeat: 3}]

  - name: writes a tar archive
    properties: {Merge Format: TAR, Keep Path: true}
    input:
      - {content: one, attributes: {segment.original.filename: all, filename: a.txt, path: d/}}
      - {content: two, attributes: {segment.original.filename: all, filename: b.txt}}
    expect:
      merged:
        - {matches: "(?s)^d/a.txt.*ustar.*one.*b.txt.*two", attributes: {filename: all.tar, mime.type: application/tar}}
      original: [{}, {}]

  - name: writes a ZIP archive
    properties: {Merge Format: ZIP, Compression Level: 0}
    input:
      - {content: one, attributes: {segment.original.filename: all, filename: a.txt}}
      - {content: two, attributes: {segment.original.filename: all, filename: b.txt}}
    expect:
      merged:
        - {matches: "(?s)^PK.*a.txt.*one.*b.txt.*two", attributes: {filename: all.zip, mime.type: application/zip}}
      original: [{}, {}]

  - name: writes a v3 stream
    properties: {Merge Format: "FlowFile Stream, v3"}
    input:
      - {content: one, attributes: {segment.original.filename: all, k: v}}
      - {content: two, attributes: {segment.original.filename: all}}
    expect:
      merged:
        - {matches: "(?s)^NiFiFF3.*k..v.*oneNiFiFF3.*two$", attributes: {filename: all.pkg, mime.type: application/flowfile-v3}}
      original: [{}, {}]

  - name: writes a v2 stream
    properties: {Merge Format: "FlowFile Stream, v2"}
    input:
      - {content: one, attributes: {segment.original.filename: all, k: v}}
      - {content: two, attributes: {segment.original.filename: all}}
    expect:
      merged: [{matches: "(?s)^\\x00.*k..v.*one\\x00.*two$", attributes: {mime.type: application/flowfile-v2}}]
      original: [{}, {}]

  - name: writes a v1 package
    properties: {Merge Format: "FlowFile Tar, v1"}
    input: [{content: one, attributes: {k: v, filename: a}}]
    expect:
      merged:
        - {matches: '(?s)^flowfile.attributes.*<entry key="k">v</entry>.*flowfile.content.*one', attributes: {filename: a.pkg, mime.type: application/flowfile-v1}}
      original: [{}]

  - name: joins Avro files
    properties: {Merge Format: Avro}
    input:
      - {base64: T2JqAQYWYXZyby5zY2hlbWGIAXsidHlwZSI6InJlY29yZCIsIm5hbWUiOiJyIiwiZmllbGRzIjpbeyJuYW1lIjoicyIsInR5cGUiOiJzdHJpbmcifV19FGF2cm8uY29kZWMIbnVsbAxzb3VyY2UGem9vADAxMjM0NTY3ODlhYmNkZWYCCAZhbnQwMTIzNDU2Nzg5YWJjZGVm, attributes: {segment.original.filename: all, filename: all}}
      - {base64: T2JqAQQWYXZyby5zY2hlbWGOAXsidHlwZSI6InJlY29yZCIsICJuYW1lIjoiciIsICJmaWVsZHMiOlt7Im5hbWUiOiJzIiwgInR5cGUiOiJzdHJpbmcifV19FGF2cm8uY29kZWMIbnVsbABmZWRjYmE5ODc2NTQzMjEwBBAGYmVlBmNhdGZlZGNiYTk4NzY1NDMyMTA=, attributes: {segment.original.filename: all, filename: all}}
    expect:
      merged:
        - {matches: "(?s)^Obj.*source.zoo.*ant.+bee.+cat", attributes: {mime.type: application/avro-binary, merge.count: 2}}
      original: [{}, {}]

  - name: uses the first metadata
    properties: {Merge Format: Avro, Metadata Strategy: Use First Metadata}
    input:
      - {base64: T2JqAQYWYXZyby5zY2hlbWGIAXsidHlwZSI6InJlY29yZCIsIm5hbWUiOiJyIiwiZmllbGRzIjpbeyJuYW1lIjoicyIsInR5cGUiOiJzdHJpbmcifV19FGF2cm8uY29kZWMIbnVsbAxzb3VyY2UGem9vADAxMjM0NTY3ODlhYmNkZWYCCAZhbnQwMTIzNDU2Nzg5YWJjZGVm, attributes: {segment.original.filename: all, filename: all}}
      - {base64: T2JqAQYWYXZyby5zY2hlbWGIAXsidHlwZSI6InJlY29yZCIsIm5hbWUiOiJyIiwiZmllbGRzIjpbeyJuYW1lIjoicyIsInR5cGUiOiJzdHJpbmcifV19FGF2cm8uY29kZWMIbnVsbAxzb3VyY2UIZmFybQAwMTIzNDU2Nzg5YWJjZGVmAggGYmVlMDEyMzQ1Njc4OWFiY2RlZg==, attributes: {segment.original.filename: all, filename: all}}
    expect:
      merged: [{matches: "(?s)^Obj.*source.zoo.*ant.+bee"}]
      original: [{}, {}]

  - name: drops metadata that the first lacks
    properties: {Merge Format: Avro, Metadata Strategy: Keep Only Common Metadata}
    input:
      - {base64: T2JqAQQWYXZyby5zY2hlbWGIAXsidHlwZSI6InJlY29yZCIsIm5hbWUiOiJyIiwiZmllbGRzIjpbeyJuYW1lIjoicyIsInR5cGUiOiJzdHJpbmcifV19FGF2cm8uY29kZWMIbnVsbAAwMTIzNDU2Nzg5YWJjZGVmAggGYW50MDEyMzQ1Njc4OWFiY2RlZg==, attributes: {segment.original.filename: all, filename: all}}
      - {base64: T2JqAQYWYXZyby5zY2hlbWGIAXsidHlwZSI6InJlY29yZCIsIm5hbWUiOiJyIiwiZmllbGRzIjpbeyJuYW1lIjoicyIsInR5cGUiOiJzdHJpbmcifV19FGF2cm8uY29kZWMIbnVsbAxzb3VyY2UIZmFybQAwMTIzNDU2Nzg5YWJjZGVmAggGYmVlMDEyMzQ1Njc4OWFiY2RlZg==, attributes: {segment.original.filename: all, filename: all}}
    expect:
      merged: [{matches: "(?s)^Obj.*.*ant.+bee"}]
      original: [{}, {}]

  - name: unlike NiFi, sends Avro that does not fit to failure alone
    properties: {Merge Format: Avro}
    input:
      - {content: text, attributes: {n: 1}}
      - {base64: T2JqAQQWYXZyby5zY2hlbWGIAXsidHlwZSI6InJlY29yZCIsIm5hbWUiOiJyIiwiZmllbGRzIjpbeyJuYW1lIjoicyIsInR5cGUiOiJzdHJpbmcifV19FGF2cm8uY29kZWMIbnVsbAAwMTIzNDU2Nzg5YWJjZGVmAggGYW50MDEyMzQ1Njc4OWFiY2RlZg==, attributes: {segment.original.filename: all, filename: all}}
      - {base64: T2JqAQQWYXZyby5zY2hlbWGIAXsidHlwZSI6InJlY29yZCIsIm5hbWUiOiJyIiwiZmllbGRzIjpbeyJuYW1lIjoicyIsInR5cGUiOiJzdHJpbmcifV19FGF2cm8uY29kZWMOZGVmbGF0ZQAwMTIzNDU2Nzg5YWJjZGVmAgxjS0pNBQAwMTIzNDU2Nzg5YWJjZGVm, attributes: {n: 2}}
      - {base64: T2JqAQQWYXZyby5zY2hlbWGIAXsidHlwZSI6InJlY29yZCIsIm5hbWUiOiJyIiwiZmllbGRzIjpbeyJuYW1lIjoidCIsInR5cGUiOiJzdHJpbmcifV19FGF2cm8uY29kZWMIbnVsbAAwMTIzNDU2Nzg5YWJjZGVmAggGY2F0MDEyMzQ1Njc4OWFiY2RlZg==, attributes: {n: 3}}
      - {base64: T2JqAQYWYXZyby5zY2hlbWGIAXsidHlwZSI6InJlY29yZCIsIm5hbWUiOiJyIiwiZmllbGRzIjpbeyJuYW1lIjoicyIsInR5cGUiOiJzdHJpbmcifV19FGF2cm8uY29kZWMIbnVsbAxzb3VyY2UIZmFybQAwMTIzNDU2Nzg5YWJjZGVmAggGZG9nMDEyMzQ1Njc4OWFiY2RlZg==, attributes: {n: 4}}
    expect:
      merged:
        - {base64: T2JqAQQWYXZyby5zY2hlbWGIAXsidHlwZSI6InJlY29yZCIsIm5hbWUiOiJyIiwiZmllbGRzIjpbeyJuYW1lIjoicyIsInR5cGUiOiJzdHJpbmcifV19FGF2cm8uY29kZWMIbnVsbAAwMTIzNDU2Nzg5YWJjZGVmAggGYW50MDEyMzQ1Njc4OWFiY2RlZg==, attributes: {merge.count: 1}}
      original: [{}]
      failure: [{attributes: {n: 1}}, {attributes: {n: 2}}, {attributes: {n: 3}}, {attributes: {n: 4}}]

  - name: unlike NiFi, copies blocks under a header without metadata
    properties: {Merge Format: Avro, Metadata Strategy: Ignore Metadata}
    input:
      - {base64: T2JqAQYWYXZyby5zY2hlbWGIAXsidHlwZSI6InJlY29yZCIsIm5hbWUiOiJyIiwiZmllbGRzIjpbeyJuYW1lIjoicyIsInR5cGUiOiJzdHJpbmcifV19FGF2cm8uY29kZWMIbnVsbAxzb3VyY2UGem9vADAxMjM0NTY3ODlhYmNkZWYCCAZhbnQwMTIzNDU2Nzg5YWJjZGVm, attributes: {segment.original.filename: all, filename: all}}
      - {base64: T2JqAQQWYXZyby5zY2hlbWGIAXsidHlwZSI6InJlY29yZCIsIm5hbWUiOiJyIiwiZmllbGRzIjpbeyJuYW1lIjoicyIsInR5cGUiOiJzdHJpbmcifV19FGF2cm8uY29kZWMIbnVsbABmZWRjYmE5ODc2NTQzMjEwAggGYmVlZmVkY2JhOTg3NjU0MzIxMA==, attributes: {segment.original.filename: all, filename: all}}
    expect:
      merged:
        - {base64: T2JqAQQWYXZyby5zY2hlbWGIAXsidHlwZSI6InJlY29yZCIsIm5hbWUiOiJyIiwiZmllbGRzIjpbeyJuYW1lIjoicyIsInR5cGUiOiJzdHJpbmcifV19FGF2cm8uY29kZWMIbnVsbAAwMTIzNDU2Nzg5YWJjZGVmAggGYW50MDEyMzQ1Njc4OWFiY2RlZgIIBmJlZTAxMjM0NTY3ODlhYmNkZWY=}
      original: [{}, {}]
