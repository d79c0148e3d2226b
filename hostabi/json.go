package hostabi

// JSONKind is what a JSONPath gives, in the json operations.
type JSONKind int64

// The kinds of JSON value. Those from JSONArray on are not scalars.
const (
	JSONMissing JSONKind = iota
	JSONNull
	JSONBoolean
	JSONNumber
	JSONString
	JSONArray
	JSONObject
)

// FlattenMode says what json.flatten does with arrays.
type FlattenMode int64

// The modes of flattening.
const (
	FlattenAll              FlattenMode = iota // an element's key is a[0]
	FlattenKeepArrays                          // arrays stay, and the objects in them are flattened
	FlattenKeepScalarArrays                    // arrays stay if they have only scalars
	FlattenDotted                              // an element's key is a.0
)
