type: CompressContent
properties: {Mode: decompress, Update Filename: true}
cases:
  - name: unpacks gzip
    properties: {Compression Format: gzip}
    input: [{base64: H4sIAAAAAAACA8tIzcnJBwCGphA2BQAAAA==, attributes: {filename: a.txt.gz, mime.type: application/gzip}}]
    expect:
      success: [{content: hello, attributes: {filename: a.txt, mime.type: null}}]
  - name: unpacks gzip members that follow one another
    properties: {Compression Format: gzip, Update Filename: false}
    input: [{base64: H4sIAAAAAAACA0sEAEO+t+gBAAAAH4sIAAAAAAACA0sCAPnvvnEBAAAA, attributes: {filename: a.gz}}]
    expect:
      success: [ab]
  - name: picks the format by type
    input:
      - {base64: QlpoOTFBWSZTWRkxZT0AAACBAAJEoAAhmmgzTQczi7kinChIDJiynoA=, attributes: {filename: a.BZ2, mime.type: application/x-bzip2}}
      - {base64: H4sIAAAAAAACA8tIzcnJBwCGphA2BQAAAA==, attributes: {filename: plain, mime.type: application/x-gzip}}
    expect:
      success: [{content: hello, attributes: {filename: a}}, {content: hello, attributes: {filename: plain}}]
  - name: passes on an unknown type, and fails without one
    input: [{content: a, attributes: {mime.type: text/plain}}, b]
    expect:
      failure: [b]
      success: [{content: a, attributes: {mime.type: text/plain}}]
  - name: unpacks xz
    properties: {Compression Format: xz-lzma2}
    input: [{base64: /Td6WFoAAATm1rRGAgAhAQwAAACPmEGcAQAEaGVsbG8AAAAAsTe52+XaHpsAAR0FuC2Arx+2830BAAAAAARZWg==, attributes: {filename: a.xz}}]
    expect:
      success: [{content: hello, attributes: {filename: a}}]
  - name: unpacks deflate
    properties: {Compression Format: deflate}
    input: [{base64: eJzLSM3JyQcABiwCFQ==, attributes: {filename: a.zlib}}]
    expect:
      success: [{content: hello, attributes: {filename: a}}]
  - name: fails on what is cut short or not packed
    properties: {Compression Format: gzip}
    input: [{base64: H4sIAAAAAAACA8tIzcnJBwCGpg==}, plain, ""]
    expect:
      failure: [{base64: H4sIAAAAAAACA8tIzcnJBwCGpg==}, plain, ""]
  - name: packs gzip
    properties: {Mode: compress, Compression Format: gzip}
    input: [{content: hello, attributes: {filename: a}}]
    expect:
      success: [{matches: '^\x1f.\x08', attributes: {filename: a.gz, mime.type: application/gzip}}]
  - name: packs bzip2
    properties: {Mode: compress, Compression Format: bzip2}
    input: [{content: hello, attributes: {filename: a}}]
    expect:
      success: [{matches: '^BZh', attributes: {filename: a.bz2, mime.type: application/x-bzip2}}]
  - name: packs xz-lzma2
    properties: {Mode: compress, Compression Format: xz-lzma2}
    input: [{content: hello, attributes: {filename: a}}]
    expect:
      success: [{matches: '^.7zXZ', attributes: {filename: a.xz, mime.type: application/x-xz}}]
  - name: packs lzma
    properties: {Mode: compress, Compression Format: lzma}
    input: [{content: hello, attributes: {filename: a}}]
    expect:
      success: [{matches: '^\]', attributes: {filename: a.lzma, mime.type: application/x-lzma}}]
  - name: packs zstd
    properties: {Mode: compress, Compression Format: zstd}
    input: [{content: hello, attributes: {filename: a}}]
    expect:
      success: [{matches: '^\(./', attributes: {filename: a.zst, mime.type: application/zstd}}]
  - name: packs snappy
    properties: {Mode: compress, Compression Format: snappy}
    input: [{content: hello, attributes: {filename: a}}]
    expect:
      success: [{matches: '^.SNAPPY', attributes: {filename: a.snappy, mime.type: application/x-snappy}}]
  - name: packs snappy framed
    properties: {Mode: compress, Compression Format: snappy framed}
    input: [{content: hello, attributes: {filename: a}}]
    expect:
      success: [{matches: 'sNaPpY', attributes: {filename: a.sz, mime.type: application/x-snappy-framed}}]
  - name: packs brotli
    properties: {Mode: compress, Compression Format: brotli}
    input: [{content: hello, attributes: {filename: a}}]
    expect:
      success: [{matches: 'hello', attributes: {filename: a.br, mime.type: application/x-brotli}}]
  - name: packs by type
    properties: {Mode: compress}
    input: [{content: hello, attributes: {filename: a, mime.type: application/gzip}}]
    expect:
      success: [{matches: '^\x1f.\x08', attributes: {filename: a.gz}}]
  - name: packs lz4-framed
    properties: {Mode: compress, Compression Format: lz4-framed}
    input: [{content: hello, attributes: {filename: a}}]
    expect:
      success: [{matches: '(?s)^\x04"M\x18.*hello', attributes: {filename: a.lz4, mime.type: application/x-lz4-framed}}]
  - name: unpacks two lz4 frames
    properties: {Mode: decompress, Compression Format: lz4-framed}
    input: [{base64: BCJNGGRApw8AAABpaGVsbG8gBgBQZWxsbwoAAAAA4v8DQgQiTRhkQKcPAAAAaWhlbGxvIAYAUGVsbG8KAAAAAOL/A0I=, attributes: {filename: a.lz4}}]
    expect:
      success: [{content: "hello hello hello hello\nhello hello hello hello\n", attributes: {filename: a}}]
