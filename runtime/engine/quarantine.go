package engine

import (
	"strings"

	"github.com/weirflow/weir/runtime/store"
)

// Quarantine says why a FlowFile was set aside.
type Quarantine struct {
	Reason string `json:"reason"`
	// Stack has the guest's functions, innermost first, a line each.
	Stack string `json:"stack,omitempty"`
}

// A quarantined record carries its reason in attributes that nobody is shown.
const (
	quarantineReason = "\x00reason"
	quarantineStack  = "\x00stack"
)

// quarantine moves a claimed record, as it was read, to its connection's quarantine.
func quarantine(txn *store.Txn, claim store.Claim, r *store.Record, why Quarantine) error {
	txn.Remove(claim, &r.Content)
	txn.Trace(claim, r)
	r.Attributes.Set(quarantineReason, why.Reason)
	r.Attributes.Set(quarantineStack, why.Stack)
	txn.Event(store.EventQuarantine, r.ID, 0, why.Reason)
	return txn.Put(claim.Queue(), store.Placement{Lane: store.Quarantined}, r)
}

// takeQuarantine removes and returns what quarantine added.
func takeQuarantine(attributes *store.Attributes) *Quarantine {
	reason, _ := attributes.Get(quarantineReason)
	stack, _ := attributes.Get(quarantineStack)
	attributes.Remove(quarantineReason)
	attributes.Remove(quarantineStack)
	return &Quarantine{Reason: strings.Clone(reason), Stack: strings.Clone(stack)}
}
