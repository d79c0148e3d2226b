type: CryptographicHashContent
cases:
  - name: hashes with SHA-256
    input: [hello]
    expect:
      success:
        - {content: hello, attributes: {content_SHA-256: 2cf24dba5fb0a30e26e83b2ac5b9e29e1b161e5c1fa7425e73043362938b9824}}
  - name: hashes with MD5
    properties: {Hash Algorithm: MD5}
    input: [hello]
    expect:
      success: [{content: hello, attributes: {content_MD5: 5d41402abc4b2a76b9719d911017c592}}]
  - name: hashes with SHA-512/224
    properties: {Hash Algorithm: SHA-512/224}
    input: [{base64: AP8A}]
    expect:
      success:
        - {base64: AP8A, attributes: {content_SHA-512/224: 9b9ab7c538adeb7601848af4d47044390c9514891d562f71e3203c08}}
  - name: hashes with SHA-3
    properties: {Hash Algorithm: SHA3-256}
    input: [hello]
    expect:
      success:
        - {content: hello, attributes: {content_SHA3-256: 3338be694f50c5f338814986cdf0686453a888b84f424d792af4b9202398f392}}
  - name: hashes with BLAKE2
    properties: {Hash Algorithm: BLAKE2-160}
    input: [hello]
    expect:
      success: [{content: hello, attributes: {content_BLAKE2-160: b5531c7037f06c9f2947132a6a77202c308e8939}}]
  - name: hashes empty content
    properties: {Hash Algorithm: SHA-1}
    input: [""]
    expect:
      success: [{content: "", attributes: {content_SHA-1: da39a3ee5e6b4b0d3255bfef95601890afd80709}}]
  - name: fails empty content if told to
    properties: {Fail When Content Empty: true}
    input: [""]
    expect:
      failure: [""]
