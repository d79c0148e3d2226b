package workspace

import (
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/jonboulle/clockwork"
	"golang.org/x/time/rate"

	"github.com/weirflow/weir/hostabi/units"
	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/flow"
	"github.com/weirflow/weir/runtime/host"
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

// About what the engine keeps for the parts of a running flow.
const (
	componentBytes = 4 * units.KiB
	taskBytes      = 10 * units.KiB
	groupBytes     = 512
	// linkBytes is taken for a connection by each task that may write to it.
	linkBytes = 128
)

const (
	// leastFlowBytes lets a tenant with a very small quota have a flow.
	leastFlowBytes = 16 * units.MiB
	// footprintSlack keeps a new warning from stopping a flow whose quota was lowered.
	footprintSlack = 64 * units.KiB
)

// footprint estimates the memory of a deployed flow, without its instances.
func footprint(plan *flow.Plan, source []byte) int64 {
	total := plan.ExpandedBytes + int64(len(source)) + componentBytes*int64(len(plan.Nodes)+len(plan.Services))
	for _, node := range plan.Nodes {
		total += taskBytes * int64(max(node.ConcurrentTasks, 1))
	}
	for _, link := range plan.Links {
		total += linkBytes * int64(max(link.From.ConcurrentTasks, 1))
	}
	for _, group := range plan.Groups {
		total += groupBytes * int64(1+len(group.Labels))
	}
	return total
}

// checkFootprint holds the tenant's flows to a quarter of its memory quota.
// Like checkCount, it passes a change that adds nothing.
func (t *Tenant) checkFootprint(name string, size int64) error {
	before, after := int64(0), size
	for _, stored := range t.storedFlows() {
		if before += stored.Footprint; stored.name != name {
			after += stored.Footprint
		}
	}
	if limit := max(int64(t.quotas().Memory)/4, leastFlowBytes); after > limit && after > before {
		return refuse(engine.ErrConflict, `with their values, expressions and concurrent tasks, the tenant's flows would take about %s, and its quota "memory" allows them %s`,
			units.FormatSize(after), units.FormatSize(limit))
	}
	return nil
}

func (t *Tenant) checkParts(next *storedFlow) error {
	quotas, before, others := t.quotas(), t.countParts(""), t.countParts(next.name)
	if err := checkCount("components", quotas.Components, before.Components, others.Components+next.Components); err != nil {
		return err
	}
	return checkCount("connections", quotas.Connections, before.Connections, others.Connections+next.Connections)
}

// traffic holds clients to the quotas on requests and connections. It implements [host.Gate].
type traffic struct {
	clock               clockwork.Clock
	requests            atomic.Pointer[rate.Limiter]
	connections, atMost atomic.Int64
}

func (t *traffic) configure(quotas Quotas) {
	t.atMost.Store(int64(quotas.HTTPConnections))
	if old := t.requests.Load(); old == nil || old.Burst() != quotas.RequestRate {
		t.requests.Store(rate.NewLimiter(rate.Limit(quotas.RequestRate), quotas.RequestRate))
	}
}

// AdmitRequest takes one request from the quota on their rate.
func (t *traffic) AdmitRequest() error {
	if limiter := t.requests.Load(); !limiter.AllowN(t.clock.Now(), 1) {
		return refuse(engine.ErrBackPressure, `the tenant's quota "requestRate" is %d a second`, limiter.Burst())
	}
	return nil
}

// AdmitConnection counts an HTTP connection until ReleaseConnection.
func (t *traffic) AdmitConnection() error {
	if quota := t.atMost.Load(); t.connections.Add(1) > quota {
		t.ReleaseConnection()
		return refuse(engine.ErrBackPressure, `the tenant's quota "httpConnections" is %d, and that many are open`, quota)
	}
	return nil
}

// ReleaseConnection undoes AdmitConnection.
func (t *traffic) ReleaseConnection() { t.connections.Add(-1) }

// gate holds a tenant to its quotas on requests.
type gate struct {
	// Listeners are counted apart, or anyone who reaches one could lock the tenant out of the API.
	tokens, listeners traffic
	reserve           *rate.Limiter
	changes           map[Role]*rate.Limiter
}

// Gate counts the requests and connections that have the tenant's tokens.
func (t *Tenant) Gate() host.Gate { return &t.gate.tokens }

// AdmitUrgent takes one request from a small reserve, so that a token which
// uses up the quotas cannot keep itself from being revoked.
func (t *Tenant) AdmitUrgent() bool {
	return t.gate.reserve.AllowN(t.workspace.runtime.Settings.Clock.Now(), 1)
}
