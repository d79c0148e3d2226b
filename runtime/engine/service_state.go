package engine

import (
	"errors"

	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/store"
)

// serviceState implements [host.State]. Its changes ride on the transaction of
// whichever session uses the service.
type serviceState struct {
	tenant *Tenant
	owner  store.Owner
}

func (state serviceState) Each(visit func(key, value string) error) error {
	return state.tenant.eachStateOf(state.owner.Flow, state.owner.Component, visit)
}

func (state serviceState) Get(call host.Call, key string) ([]byte, bool) {
	s := call.(*session)
	for s.asked.by != nil {
		s = s.asked.by
	}
	txn := s.txn
	if txn == nil {
		txn = state.tenant.disk.NewTxn(state.owner.Flow, state.owner.Component)
	}
	value, err := txn.StateOf(state.owner, key)
	if errors.Is(err, store.ErrNotFound) {
		return nil, false
	}
	must(err)
	return value, true
}

func (state serviceState) Change(call host.Call) host.StateChanges {
	s := call.(*session)
	s.lockState() // first, so that all sessions take their locks in one order
	return stateChanges{s, state.owner}
}

type stateChanges struct {
	*session
	owner store.Owner
}

func (c stateChanges) Set(key string, value []byte) {
	before := c.txn.StateBytes()
	must(c.txn.SetStateOf(c.owner, key, value))
	c.use(c.txn.StateBytes() - before)
}

func (c stateChanges) Delete(key string) {
	before := c.txn.StateBytes()
	c.txn.DeleteStateOf(c.owner, key)
	c.use(c.txn.StateBytes() - before)
}
