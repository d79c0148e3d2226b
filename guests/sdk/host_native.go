//go:build !wasm

package sdk

import "github.com/weirflow/weir/hostabi"

var host hostabi.Host

// EntryPoints are a module's exports, as docs/abi.md describes them.
type EntryPoints = entryPoints

// Attach runs the exported components natively against a host, for tests.
func Attach(to hostabi.Host) EntryPoints {
	host = to
	return EntryPoints{}
}

// Exported lists the descriptors of what was exported, for tests.
func Exported() []Descriptor { return module.described }
