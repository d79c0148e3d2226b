type: HashContent
cases:
  - name: puts the MD5 in an attribute
    input: [hello]
    expect:
      success: [{content: hello, attributes: {hash.value: "5d41402abc4b2a76b9719d911017c592"}}]

  - name: takes the name of the attribute
    properties: {Hash Attribute Name: sum, Hash Algorithm: SHA-256}
    input: [hello]
    expect:
      success:
        - {attributes: {sum: "2cf24dba5fb0a30e26e83b2ac5b9e29e1b161e5c1fa7425e73043362938b9824", hash.value: null}}

  - name: hashes empty content
    input: [""]
    expect:
      success: [{attributes: {hash.value: d41d8cd98f00b204e9800998ecf8427e}}]

  - name: replaces an earlier value
    properties: {Hash Algorithm: SHA-1}
    input: [{content: Köln, attributes: {hash.value: old}}]
    expect:
      success: [{attributes: {hash.value: ac71a2588d8a3d3247bb70f7825fcc96b04ef8cc}}]

  - name: has SHA-3
    properties: {Hash Algorithm: SHA3-256}
    input: [hello]
    expect:
      success: [{attributes: {hash.value: "3338be694f50c5f338814986cdf0686453a888b84f424d792af4b9202398f392"}}]
