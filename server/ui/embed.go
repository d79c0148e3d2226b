// Package ui holds the canvas. `make` builds its bundle from the sources beside this file.
package ui

import "embed"

// Files has the bundle under dist/app, unless the binary was built without it.
//
//go:embed all:dist
var Files embed.FS
