package flow

// Options is what a flow is checked against.
type Options struct {
	Catalog Catalog
	// Parameters overrides the values of declared parameters. A key is a name,
	// for every parameter of that name, or "context/name" for one of them.
	Parameters map[string]string
	// Resolve fetches a value that the file does not hold in the clear. It is
	// asked only for values in use, and its errors are shown to users.
	Resolve func(source ParameterSource) (string, error)
	// OpenEnds lets processors lack connections, which the caller adds to the Plan.
	OpenEnds bool
}

// ParameterSource says where a value is kept. It has one of Env, File and Sealed.
type ParameterSource struct {
	// Env names an environment variable.
	Env string
	// File names a file.
	File string
	// Sealed is text that Seal put in the flow, SealedPrefix included.
	Sealed string
	// Where comes with Sealed, and is the place that Seal named.
	Where string
}

// Check parses and compiles a flow file.
func Check(source []byte, options Options) (*Plan, Problems) {
	document, problems := Parse(source)
	if document == nil {
		return nil, problems
	}
	document.tree = nil // only rewriting needs it, and a module's own checks may take long
	return Compile(document, options)
}
