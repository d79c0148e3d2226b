type: IdentifyMimeType
cases:
  - name: tells the type from the content
    input:
      - {content: "%PDF-1.4\n", attributes: {filename: scan}}
      - {content: "a,b\n1,2\n", attributes: {filename: table.csv}}
    expect:
      success:
        - {attributes: {mime.type: application/pdf, mime.extension: ".pdf"}}
        - {attributes: {mime.type: text/csv, mime.extension: ".csv"}}

  - name: knows archives and compression
    input:
      - {base64: UEsDBBQAAAAAAD2NJF6DFtyMAQAAAAEAAAABAAAAeHhQSwECFAMUAAAAAAA9jSRegxbcjAEAAAABAAAAAQAAAAAAAAAAAAAAgAEAAAAAeFBLBQYAAAAAAQABAC8AAAAgAAAAAAA=}
      - {base64: H4sIAOfZO2sC/6sAAIMW3IwBAAAA}
      - {base64: QlpoOTFBWSZTWXdLsBQAAAAAgABAIAAhGEaC7kinChIO6XYCgA==}
      - {base64: "/Td6WFoAAATm1rRGAgAhARYAAAB0L+WjAQAAeAAAAABFru+D+O4WCgABGQGlLIHMH7bzfQEAAAAABFla"}
      - {base64: KLUv/SQBCQAAeAAAAAA=}
      - {base64: N3q8ryccAAQ=}
      - {base64: UmFyIRoHAAA=}
      - {base64: YQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAADAwMDA2NDAAMDAwMDAwMAAwMDAwMDAwADAwMDAwMDAwMDAxADE1MTUxMDQ2NTUwADAwNzYxNQAgMAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAB1c3RhciAgAGFubgAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAc3RhZmYAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAABiAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA==}
      - {base64: TmlGaUZGMwABAAFrAAF2AAAAAAAAAAF4}
    expect:
      success:
        - {attributes: {mime.type: application/zip, mime.extension: ".zip", mime.charset: null}}
        - {attributes: {mime.type: application/gzip, mime.extension: ".gz", mime.charset: null}}
        - {attributes: {mime.type: application/x-bzip2, mime.extension: ".bz2", mime.charset: null}}
        - {attributes: {mime.type: application/x-xz, mime.extension: ".xz", mime.charset: null}}
        - {attributes: {mime.type: application/zstd, mime.extension: ".zst", mime.charset: null}}
        - {attributes: {mime.type: application/x-7z-compressed, mime.extension: ".7z", mime.charset: null}}
        - {attributes: {mime.type: application/x-rar-compressed, mime.extension: ".rar", mime.charset: null}}
        - {attributes: {mime.type: application/x-tar, mime.extension: ".tar", mime.charset: null}}
        - {attributes: {mime.type: application/flowfile-v3, mime.extension: "", mime.charset: null}}

  - name: knows media and documents
    input:
      - {base64: iVBORw0KGgoAAAANSUhEUg==}
      - {base64: "/9j/4AAQSkZJRgA="}
      - {base64: UklGRiQAAABXQVZFZm10IBAAAAABAAEAQB8AAEAfAAABAAgAZGF0YQAAAAA=}
      - {base64: UEFSMQAAUEFSMQ==}
      - {base64: UEsDBBQAAAAAAD2NJF6DFtyMAQAAAAEAAAATAAAAW0NvbnRlbnRfVHlwZXNdLnhtbHhQSwMEFAAAAAAAPY0kXoMW3IwBAAAAAQAAABoAAAB4bC9fcmVscy93b3JrYm9vay54bWwucmVsc3hQSwECFAMUAAAAAAA9jSRegxbcjAEAAAABAAAAEwAAAAAAAAAAAAAAgAEAAAAAW0NvbnRlbnRfVHlwZXNdLnhtbFBLAQIUAxQAAAAAAD2NJF6DFtyMAQAAAAEAAAAaAAAAAAAAAAAAAACAATIAAAB4bC9fcmVscy93b3JrYm9vay54bWwucmVsc1BLBQYAAAAAAgACAIkAAABrAAAAAAA=}
      - '<?xml version="1.0"?><a>x</a>'
      - "<!DOCTYPE html><html><body>x</body></html>"
      - '<svg xmlns="http://www.w3.org/2000/svg"></svg>'
      - "{\\rtf1 x}"
      - "#!/bin/sh\necho\n"
    expect:
      success:
        - {attributes: {mime.type: image/png, mime.extension: ".png", mime.charset: null}}
        - {attributes: {mime.type: image/jpeg, mime.extension: ".jpg", mime.charset: null}}
        - {attributes: {mime.type: audio/vnd.wave, mime.extension: ".wav", mime.charset: null}}
        - {attributes: {mime.type: application/x-parquet, mime.extension: ".parquet", mime.charset: null}}
        - {attributes: {mime.type: application/vnd.openxmlformats-officedocument.spreadsheetml.sheet, mime.extension: ".xlsx", mime.charset: null}}
        - {attributes: {mime.type: application/xml, mime.extension: ".xml", mime.charset: null}}
        - {attributes: {mime.type: text/html, mime.extension: ".html", mime.charset: ISO-8859-1}}
        - {attributes: {mime.type: image/svg+xml, mime.extension: ".svg", mime.charset: null}}
        - {attributes: {mime.type: application/rtf, mime.extension: ".rtf", mime.charset: null}}
        - {attributes: {mime.type: application/x-sh, mime.extension: ".sh", mime.charset: null}}

  - name: narrows text down by the filename
    input:
      - {content: '{"a": 1}', attributes: {filename: A.JSON}}
      - {content: "<a/>", attributes: {filename: a.xml}}
      - {content: "a: 1\n", attributes: {filename: a.yml}}
      - {base64: iVBORw0KGgoAAAANSUhEUg==, attributes: {filename: a.txt}}
      - {content: words, attributes: {filename: a.zip}}
    expect:
      success:
        - {attributes: {mime.type: application/json, mime.extension: ".json", mime.charset: null}}
        - {attributes: {mime.type: application/xml, mime.extension: ".xml", mime.charset: null}}
        - {attributes: {mime.type: text/x-yaml, mime.extension: ".yaml", mime.charset: ISO-8859-1}}
        - {attributes: {mime.type: image/png, mime.extension: ".png", mime.charset: null}}
        - {attributes: {mime.type: text/plain, mime.extension: ".txt", mime.charset: ISO-8859-1}}

  - name: can leave the filename aside
    properties: {Use Filename In Detection: false}
    input:
      - {content: '{"a": 1}', attributes: {filename: a.json}}
      - {content: "", attributes: {filename: a.txt}}
      - {base64: AAECAw==}
    expect:
      success:
        - {attributes: {mime.type: text/plain, mime.extension: ".txt", mime.charset: ISO-8859-1}}
        - {attributes: {mime.type: application/octet-stream, mime.extension: ".bin", mime.charset: null}}
        - {attributes: {mime.type: application/octet-stream, mime.extension: ".bin", mime.charset: null}}

  - name: names the character set
    input:
      - "Grüße aus Köln, schöne Grüße\n"
      - "hello\r\nworld\r\n"
      - {base64: "//5oAGUAbABsAG8A"}
      - {content: "", attributes: {filename: a.txt}}
    expect:
      success:
        - {attributes: {mime.charset: UTF-8}}
        - {attributes: {mime.charset: windows-1252}}
        - {attributes: {mime.charset: UTF-16LE}}
        - {attributes: {mime.charset: UTF-8}}
