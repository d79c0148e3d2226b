package expr

import "time"

// Attributes is a Scope of fixed attributes and the real clock, for evaluating outside a flow.
type Attributes map[string]string

// Lookup returns an attribute.
func (a Attributes) Lookup(name string) (string, bool) {
	value, found := a[name]
	return value, found
}

// Each lists the attributes in no particular order.
func (a Attributes) Each(yield func(name, value string) bool) {
	for name, value := range a {
		if !yield(name, value) {
			return
		}
	}
}

// Now returns the local time.
func (Attributes) Now() time.Time { return time.Now() }

// Checkpoint does nothing.
func (Attributes) Checkpoint() {}
