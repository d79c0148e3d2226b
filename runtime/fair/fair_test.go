package fair

import (
	"context"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// machine plays runners that never rest, on a clock of its own.
type machine struct {
	*Scheduler
	clock time.Duration
}

func newMachine(cores int) *machine {
	m := &machine{Scheduler: &Scheduler{cores: cores, watching: true}}
	m.now = func() time.Duration { return m.clock }
	return m
}

func (m *machine) spinning(weight, runners int) *Share {
	share := m.NewShare()
	share.SetWeight(weight)
	for range runners {
		m.enqueue(share.NewRunner(), m.clock)
	}
	m.dispatch(m.clock)
	return share
}

// run returns the cores that each share had on average.
func (m *machine) run(span time.Duration, eachSlice func(), shares ...*Share) (cores []float64) {
	for _, share := range shares {
		share.used.Store(0)
	}
	for end := m.clock + span; m.clock < end; {
		m.clock += slice
		if eachSlice != nil {
			eachSlice()
		}
		for _, r := range slices.Clone(m.holders) {
			r.charge(slice)
			m.release(r)
			m.enqueue(r, m.clock)
			m.dispatch(m.clock)
		}
	}
	for _, share := range shares {
		cores = append(cores, float64(share.Used())/float64(span))
	}
	return cores
}

func TestSharesGetCoresByWeightNotByRunners(t *testing.T) {
	type tenant struct{ weight, runners int }
	for name, test := range map[string]struct {
		cores   int
		tenants []tenant
		want    []float64
	}{
		"many against few":   {2, []tenant{{1, 64}, {1, 2}}, []float64{1, 1}},
		"many against one":   {2, []tenant{{1, 64}, {1, 1}}, []float64{1, 1}},
		"weights":            {4, []tenant{{1, 64}, {3, 4}}, []float64{1, 3}},
		"more than cores":    {2, []tenant{{1, 9}, {1, 2}, {2, 5}, {4, 2}}, []float64{0.25, 0.25, 0.5, 1}},
		"what one leaves":    {8, []tenant{{1, 64}, {100, 1}}, []float64{7, 1}},
		"a machine of one":   {1, []tenant{{1, 16}, {1, 1}}, []float64{0.5, 0.5}},
		"nothing to contend": {4, []tenant{{1, 1}, {5, 2}}, []float64{1, 2}},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(test.cores)
			var shares []*Share
			for _, tenant := range test.tenants {
				shares = append(shares, m.spinning(tenant.weight, tenant.runners))
			}
			assert.InDeltaSlice(t, test.want, m.run(10*time.Second, nil, shares...), 0.02)
		})
	}
}

func TestNeitherRestNorAnEmptyMachineIsHeldAgainstAnyone(t *testing.T) {
	m := newMachine(2)
	early := m.spinning(1, 2)
	m.run(time.Minute, nil)
	late := m.spinning(1, 8)
	assert.InDeltaSlice(t, []float64{1, 1}, m.run(time.Second, nil, early, late), 0.05)
}

func TestACoreIsLeftForATenantsRequestsOnlyWhileTheyCome(t *testing.T) {
	m := newMachine(2)
	busy, serving, other := m.spinning(1, 16), m.NewShare(), m.NewShare()
	assert.InDelta(t, 1, m.run(time.Second, func() { serving.Expect(); other.Expect() }, busy)[0], 0.05)
	assert.InDelta(t, 2, m.run(solitude/2, nil, busy)[0], 0.05)
}

// Each runner would wait for ever if the blocked one kept the only core.
func TestABlockedHolderLosesItsCore(t *testing.T) {
	s := &Scheduler{cores: 1, now: monotonic}
	var all, started sync.WaitGroup
	started.Add(2 * overcommit)
	for range 2 * overcommit {
		r := s.NewShare().NewRunner()
		all.Go(func() {
			r.Start(t.Context())
			defer r.Stop()
			started.Done()
			started.Wait()
			r.Pace()
		})
	}
	all.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	assert.Empty(t, s.holders)
	assert.Zero(t, s.waiters)
}

func TestAStopDoesNotWaitForACore(t *testing.T) {
	m := newMachine(1)
	m.spinning(1, overcommit)
	ctx, stop := context.WithCancel(t.Context())
	stop()
	r := m.NewShare().NewRunner()
	r.Start(ctx)
	r.Stop()
	assert.Zero(t, m.waiters)
}

func TestABlockIsChargedForComputingAndNotForWaiting(t *testing.T) {
	if !hasThreadClock {
		t.Skip("this system is charged a guess")
	}
	const span = 50 * time.Millisecond
	m := newMachine(1) // its clock stands still, so only the thread's counts
	r := m.NewShare().NewRunner()
	r.Start(t.Context())
	defer r.Stop()
	r.Block(func() { time.Sleep(span) })
	assert.Less(t, r.share.Used(), span/2)
	r.Block(func() {
		for began := threadClock(); threadClock()-began < span; {
			r.Pace()
		}
	})
	assert.GreaterOrEqual(t, r.share.Used(), span)
	assert.Zero(t, r.Used(), "it does not count toward a call's limit")
	assert.Zero(t, m.measuring.Load())
}

func TestDetachedWorkOutlivesAStopAndIsStillCharged(t *testing.T) {
	share := NewScheduler().NewShare()
	ctx, stop := context.WithCancel(t.Context())
	release := make(chan struct{})
	require.False(t, share.NewRunner().Detach(ctx, func() { stop(); <-release }))
	require.False(t, share.NewRunner().Detach(ctx, func() { t.Error("a second one ran beside the first") }))

	const span = 10 * time.Millisecond
	time.AfterFunc(span, func() { close(release) })
	require.True(t, share.NewRunner().Detach(t.Context(), func() {}))
	assert.GreaterOrEqual(t, share.Used(), span)
	assert.PanicsWithValue(t, "broken", func() { share.NewRunner().Detach(t.Context(), func() { panic("broken") }) })
}
