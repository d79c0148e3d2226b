// Package weir carries the source of the SDKs, which `weir new` copies into a
// project. It is at the root because a package can embed only what is below it.
package weir

import "embed"

// SDKs has the files under their paths in this repository.
//
//go:embed LICENSE hostabi/*.go hostabi/units/*.go guests/sdk/*.go guests/sdk/sdktest/*.go
//go:embed guests/sdk/rust/Cargo.toml guests/sdk/rust/src guests/sdk/c/*.h guests/script/sdk/*.d.ts
var SDKs embed.FS
