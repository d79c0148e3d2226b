package workspace

import (
	"errors"
	"fmt"
	"sync/atomic"

	"golang.org/x/time/rate"

	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/flow"
)

// reservedRate is how many urgent requests a second pass a used-up quota.
const reservedRate = 5

const mostCPUWeight = 1000

func (q Quotas) check() error {
	if min(q.CPUWeight, q.RequestRate, q.HTTPConnections, q.Flows, q.Modules, q.Components, q.Connections) < 0 {
		return errors.New("a quota cannot be negative; 0 gives the server's default")
	}
	if q.CPUWeight > mostCPUWeight {
		return fmt.Errorf(`the quota "cpuWeight" can be at most %d`, mostCPUWeight)
	}
	return nil
}

// checkCount refuses a change that takes a count past its quota. One that adds
// nothing passes, so that a tenant whose quota was lowered can still shrink.
func checkCount(name string, quota, before, after int) error {
	if after > quota && after > before {
		return refuse(engine.ErrConflict, "this would give the tenant %d %s, and its quota %q is %d", after, name, name, quota)
	}
	return nil
}

// CheckFlowQuota refuses a new flow that would be one too many.
func (t *Tenant) CheckFlowQuota(name string) error {
	if _, err := t.storedFlow(name); err == nil {
		return nil
	}
	count := len(t.storedFlows())
	return checkCount("flows", t.quotas().Flows, count, count+1)
}

// CheckModuleQuota refuses a new name for a module that would be one too many.
func (t *Tenant) CheckModuleQuota(name string) error {
	current := t.currentModules()
	if _, exists := current[name]; exists {
		return nil
	}
	return checkCount("modules", t.quotas().Modules, len(current), len(current)+1)
}

// flowParts counts what a flow is made of.
type flowParts struct {
	// Components are processors, ports, funnels and controller services.
	Components  int `json:"components"`
	Connections int `json:"connections"`
}

func partsOf(plan *flow.Plan) flowParts {
	return flowParts{Components: len(plan.Nodes) + len(plan.Services), Connections: len(plan.Links)}
}

// countParts adds up those of every flow but one.
func (t *Tenant) countParts(except string) (total flowParts) {
	for _, stored := range t.storedFlows() {
		if stored.name != except {
			total.Components += stored.Components
			total.Connections += stored.Connections
		}
	}
	return total
}

func (t *Tenant) checkParts(next *storedFlow) error {
	quotas, before, others := t.quotas(), t.countParts(""), t.countParts(next.name)
	if err := checkCount("components", quotas.Components, before.Components, others.Components+next.Components); err != nil {
		return err
	}
	return checkCount("connections", quotas.Connections, before.Connections, others.Connections+next.Connections)
}

// gate holds a tenant's tokens to its quotas on requests.
type gate struct {
	// requests is nil without a quota.
	requests            atomic.Pointer[rate.Limiter]
	reserve             *rate.Limiter
	connections, atMost atomic.Int64
}

func (g *gate) configure(quotas Quotas) {
	g.atMost.Store(int64(quotas.HTTPConnections))
	if quotas.RequestRate == 0 {
		g.requests.Store(nil)
	} else if old := g.requests.Load(); old == nil || old.Burst() != quotas.RequestRate {
		g.requests.Store(rate.NewLimiter(rate.Limit(quotas.RequestRate), quotas.RequestRate))
	}
}

// AdmitRequest takes one request from the quota on their rate.
func (t *Tenant) AdmitRequest() error {
	if limiter := t.gate.requests.Load(); limiter != nil && !limiter.AllowN(t.workspace.runtime.Settings.Clock.Now(), 1) {
		return refuse(engine.ErrBackPressure, `the tenant's quota "requestRate" is %d a second`, limiter.Burst())
	}
	return nil
}

// AdmitUrgent takes one request from a small reserve, so that a token which
// uses up the quotas cannot keep itself from being revoked.
func (t *Tenant) AdmitUrgent() bool {
	return t.gate.reserve.AllowN(t.workspace.runtime.Settings.Clock.Now(), 1)
}

// AdmitConnection counts an HTTP connection until ReleaseConnection.
func (t *Tenant) AdmitConnection() error {
	if quota := t.gate.atMost.Load(); t.gate.connections.Add(1) > quota {
		t.ReleaseConnection()
		return refuse(engine.ErrBackPressure, `the tenant's quota "httpConnections" is %d, and that many are open`, quota)
	}
	return nil
}

// ReleaseConnection undoes AdmitConnection.
func (t *Tenant) ReleaseConnection() { t.gate.connections.Add(-1) }
