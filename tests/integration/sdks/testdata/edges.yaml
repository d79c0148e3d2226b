module: .
cases:
  - name: formats
    input: [format]
    expect: {success: ['-2147483648 -0042 -9223372036854775808 18446744073709551615 0a c 6% []"\"\\\u000a"!']}
  - name: reads whole numbers alone
    input: ["9223372036854775807", "-9223372036854775808", " +7\n", "9223372036854775808", "92233720368547758070", "1.5", "-", ""]
    expect:
      success: ["9223372036854775807", "-9223372036854775808", "7"]
      failure: ["9223372036854775808", "92233720368547758070", "1.5", "-", ""]
  - name: rolls back what was sent after an ignored error
    input: [ignore]
    expectError: '"ignore" is not a whole number'
  - name: names the memory limit
    input: [hog]
    expectCrash: memory limit
  - name: names a failed assertion
    input: [assert]
    expectCrash: 'assertion failed: !weir_equal(content, "assert")'
