package workspace

import (
	"context"
	"fmt"
	"time"

	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/flow"
)

// Loading a flow runs its components' own checks, each of which may take
// seconds. This file keeps that time from being anybody's but the tenant's.

const (
	// loadPatience is how long a start waits for one tenant before it goes on to the next.
	loadPatience = 3 * time.Second
	// flowPatience is how long a request then waits for one of its flows.
	flowPatience = 30 * time.Second
)

// resumeAtStart deploys the stored flows, in the background if they are slow.
func (t *Tenant) resumeAtStart(ctx context.Context) {
	t.loading = make(chan struct{})
	t.edit.Lock()
	t.workspace.loaders.Go(func() {
		defer close(t.loading)
		defer t.edit.Unlock()
		t.redeployAll(ctx)
	})
	if !t.awaitLoad(loadPatience) {
		t.logger.Warn("The tenant's flows are slow to load; going on without waiting")
	}
}

func (t *Tenant) awaitLoad(patience time.Duration) (loaded bool) {
	if t.loading == nil {
		return true
	}
	timer := time.NewTimer(patience)
	defer timer.Stop()
	select {
	case <-t.loading:
		return true
	case <-timer.C:
		return false
	}
}

// shortcut is a catalog that can answer for a component without running its checks.
type shortcut struct {
	*engine.Catalog
	take func() (problems flow.Problems, taken bool)
}

func (s shortcut) Check(component *flow.Component) flow.Problems {
	if problems, taken := s.take(); taken {
		return problems
	}
	return s.Catalog.Check(component)
}

// abandonEdit makes an edit that begins now fail once its request ends or the
// tenant is suspended. The operator can still edit one that already is.
func (t *Tenant) abandonEdit(ctx context.Context) func() (flow.Problems, bool) {
	before := t.suspension.Load()
	return func() (flow.Problems, bool) {
		reason := ctx.Err()
		if t.suspension.Load() != before && t.CheckActive() != nil {
			reason = ErrSuspended
		}
		if reason == nil {
			return nil, false
		}
		return flow.Problems{{Message: fmt.Sprintf("it was not checked: %v", reason)}}, true
	}
}

// skipWhileStill passes the components of a stored flow that cannot run anyway.
// Resume checks them.
func (t *Tenant) skipWhileStill() (flow.Problems, bool) {
	return nil, t.suspension.Load() != nil || t.workspace.runtime.closing.Load()
}
