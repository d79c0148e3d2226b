package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/weirflow/weir/runtime/flow"
)

// RunUntilIdle starts the flow, and stops it once nothing more can happen.
// Generators fire once, other sources run until they find nothing, penalties
// are waited out, and then bins are closed, upstream first.
//
// FlowFiles at a root output port count as delivered, unless the port is one of
// received, which the caller is emptying. Anything else left over, quarantined
// or failing gives a *StuckError.
func (f *Flow) RunUntilIdle(ctx context.Context, received ...string) error {
	if err := f.Stop(""); err != nil {
		return err
	}
	f.untilIdle.Store(true)
	defer f.untilIdle.Store(false)
	err := f.Start("")
	if err == nil {
		err = f.awaitIdle(ctx, received)
	}
	if stopErr := f.Stop(""); err == nil {
		err = stopErr
	}
	f.store.Sync()
	return err
}

func (f *Flow) awaitIdle(ctx context.Context, received []string) error {
	const pause = 2 * time.Millisecond
	for {
		before := f.activity.Load()
		g := f.graph.Load()
		if !f.busy(g, received) && f.activity.Load() == before {
			if !g.drainOne() {
				return f.leftOver(g)
			}
			continue
		}
		select {
		case <-f.changed:
			time.Sleep(pause) // a busy flow changes far more often than is worth a look
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (f *Flow) busy(g *graph, received []string) bool {
	for _, port := range received {
		if n := g.rootPorts[rootPort{flow.OutputPort, port}]; n != nil && queued(n.wiring.Load().inputs) > 0 {
			return true
		}
	}
	return slices.ContainsFunc(g.nodes, func(n *node) bool {
		r := n.run.Load()
		return r != nil && (n.active.Load() > 0 || n.readiness(r.wiring, f.clock.Now(), n.snapshot().nextRun).expected || n.active.Load() > 0)
	})
}

// drainOne tells the most upstream node that holds FlowFiles to let them go,
// and reports whether there was one that has not been told.
func (g *graph) drainOne() bool {
	for _, n := range slices.Backward(g.downstreamFirst) {
		holding := slices.ContainsFunc(n.wiring.Load().inputs, func(c *connection) bool { return c.held.count.Load() > 0 })
		if t := n.snapshot(); holding && !t.drained && !t.draining {
			n.update(func(t *timing) { t.draining = true })
			n.wake()
			return true
		}
	}
	return false
}

func (f *Flow) leftOver(g *graph) error {
	var reasons []string
	for i, n := range g.nodes {
		w, status, timing := g.wirings[i], f.nodeStatus(n), n.snapshot()
		switch {
		case status.State == StateInvalid:
			reasons = append(reasons, fmt.Sprintf("%q is invalid: %s", status.Path, strings.Join(status.Problems, "; ")))
		case w.source && n.run.Load() != nil && !timing.exhausted:
			reasons = append(reasons, fmt.Sprintf("%q did not finish: %s", status.Path, status.Reason))
		}
		for _, c := range w.inputs {
			stats := c.queue.Stats()
			if count := stats.Quarantined.Count; count > 0 {
				reasons = append(reasons, fmt.Sprintf("connection %q has %s in quarantine%s", c.name(), countFlowFiles(count), f.firstQuarantined(c)))
			}
			count, held := stats.Ready.Count+stats.Penalized.Count, c.held.count.Load()
			switch {
			case count == 0 || w.endpoint:
			case held == count:
				reasons = append(reasons, fmt.Sprintf("%q holds %s in bins that it cannot complete", status.Path, countFlowFiles(count)))
			default:
				reasons = append(reasons, fmt.Sprintf("connection %q has %s that %q does not take: %s", c.name(), countFlowFiles(count), status.Path, status.Reason))
			}
		}
	}
	if reasons == nil {
		return nil
	}
	return &StuckError{Reasons: reasons}
}

func (f *Flow) firstQuarantined(c *connection) string {
	files, _, _ := f.quarantineOf(c).List("", 1)
	if len(files) == 0 {
		return ""
	}
	return fmt.Sprintf("; the first is %s: %s", files[0].UUID, files[0].Quarantine.Reason)
}
