// Package examples holds the runnable flows, for the demo that shows them on a server.
package examples

import "embed"

// Flows has each example's flow.yaml, in the example's directory.
//
//go:embed */flow.yaml
var Flows embed.FS
