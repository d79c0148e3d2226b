// Package standard is the built-in components: a subpackage for each family,
// written on the public SDK alone, and module, which exports them all.
//
// The code runs about ten times slower in the sandbox than outside, so it leaves
// bulk work to the host's services and stays clear of fmt, regexp and
// encoding/json. The tests here run the compiled module, so run
// `go generate ./runtime/builtin` after a change.
package standard
