type: ExecuteScript
cases:
  - name: rewrites the content
    properties:
      Script Body: |
        const flowFile = session.get()
        if (!flowFile) return
        session.write(flowFile, session.read(flowFile).text().toUpperCase())
        session.transfer(flowFile, REL_SUCCESS)
    input: [hello]
    expect:
      success: [HELLO]
  - name: evaluates a property of its own
    properties:
      greeting: Hello ${name}
      Script Body: |
        const flowFile = session.get()
        if (!flowFile) return
        session.putAttribute(flowFile, 'greeting', greeting.evaluateAttributeExpressions(flowFile).getValue())
        session.transfer(flowFile, REL_SUCCESS)
    input: [{attributes: {name: Ada}}]
    expect:
      success: [{attributes: {greeting: Hello Ada}}]
  - name: makes children, which inherit attributes
    properties:
      Script Body: |
        const parent = session.get()
        if (!parent) return
        for (const word of session.read(parent).text().split(' ')) {
          session.transfer(session.write(session.create(parent), word), REL_SUCCESS)
        }
        session.remove(parent)
    input: [{content: a b, attributes: {shop: north}}]
    expect:
      success: [{content: a, attributes: {shop: north}}, {content: b, attributes: {shop: north}}]
  - name: penalizes
    properties:
      Script Body: |
        const flowFile = session.get()
        if (flowFile) session.transfer(session.penalize(flowFile), REL_FAILURE)
    input: [a]
    expect:
      failure: [{content: a, penalized: true}]
  - name: is a source without input
    properties: {Script Body: "session.transfer(session.write(session.create(), 'tick'), REL_SUCCESS)"}
    expect:
      success: [tick]
  - name: needs a script
    expectInvalid: Script Body
