// Package tab charges a session for the memory of a host service's work, and
// gives all of it back when that work ends.
package tab

// Payer is a session, as host.Call presents it. Use panics past its limit.
type Payer interface{ Use(bytes int) }

// Tab is what one reader, writer or evaluation has been charged. A nil Tab, and
// one without a Payer, charge nobody.
type Tab struct {
	Payer Payer
	held  int
}

// For charges a pacer or a scope, if it is a Payer too.
func For(caller any) Tab {
	payer, _ := caller.(Payer)
	return Tab{Payer: payer}
}

// Add is best called before the memory is taken. A negative amount gives some back.
func (t *Tab) Add(bytes int) {
	if t != nil && t.Payer != nil {
		bytes = max(bytes, -t.held)
		t.held += bytes
		t.Payer.Use(bytes)
	}
}

// Reach charges for a buffer that is used again and again, by its largest size,
// which it keeps in peak.
func (t *Tab) Reach(peak *int, bytes int) {
	if bytes > *peak {
		growth := bytes - *peak
		*peak = bytes
		t.Add(growth)
	}
}

// Close gives everything back.
func (t *Tab) Close() {
	if t != nil && t.held > 0 {
		t.Add(-t.held)
	}
}
