package engine

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestATenantHasBoundedCountersAndGetsThemBack(t *testing.T) {
	tenant := &Tenant{flows: map[string]*Flow{}}
	work := &uncommitted{counters: map[string]int64{}}
	for i := range mostCounters {
		work.counters[strconv.Itoa(i)] = 1
	}
	addFlow := func(name string) int {
		f := &Flow{tenant: tenant}
		n := f.newNode("counting")
		f.graph.Store(&graph{nodes: []*node{n}})
		tenant.setFlow(name, f)
		n.count(work)
		return len(n.copyTotals().counters)
	}
	for i := range mostTenantCounters / mostCounters {
		assert.Equal(t, mostCounters, addFlow(strconv.Itoa(i)))
	}
	assert.Zero(t, addFlow("one too many"))
	tenant.setFlow("0", nil)
	assert.Equal(t, mostCounters, addFlow("replacement"))
}
