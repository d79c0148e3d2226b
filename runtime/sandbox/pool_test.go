package sandbox

import (
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	w "github.com/weirflow/weir/guests/testguests/wasmtest"
	"github.com/weirflow/weir/hostabi"
)

// counting is a module whose validate gives 10 for each start in its instance,
// plus 1 for each stop.
func counting(manifest string) []byte {
	return guest(manifest,
		exported(hostabi.ExportStart, increment(0)+w.Const(0)),
		exported(hostabi.ExportStop, increment(1)+w.Const(0)),
		exported(hostabi.ExportTrigger, transfer()+w.Const(0)),
		exported(hostabi.ExportValidate, w.GetGlobal(0)+w.Const(10)+w.Mul+w.GetGlobal(1)+w.Add),
	).Bytes()
}

func (r *rig) instances() int { return int(r.sandbox.Stats().Instances) }

func TestAnInstanceIsStartedOnceAndServesOneComponent(t *testing.T) {
	a := newRig(t, Config{}, counting(plainManifest))
	b := a.sibling(t, a.account)
	assert.Equal(t, 0, a.status(t, hostabi.ExportValidate), "validation does not start it")
	assert.Equal(t, 0, a.status(t, hostabi.ExportStart))
	require.NoError(t, a.during(nil))
	require.NoError(t, b.during(nil))
	assert.Equal(t, 10, a.status(t, hostabi.ExportValidate))
	assert.Equal(t, 2, a.instances())

	a.component.Close()
	assert.Equal(t, 1, a.instances())
	assert.Equal(t, ErrStopped, a.trigger())
}

func TestAShareableInstanceServesOneAccount(t *testing.T) {
	a := newRig(t, Config{}, counting(shareableManifest))
	b, c, stranger := a.sibling(t, a.account), a.sibling(t, a.account), a.sibling(t, a.sandbox.NewAccount(0))
	for _, r := range []*rig{a, b, c, stranger, a} {
		require.NoError(t, r.during(nil))
	}
	assert.Equal(t, 2, a.instances())
	assert.Equal(t, 30, a.status(t, hostabi.ExportValidate))
	assert.Equal(t, 10, stranger.status(t, hostabi.ExportValidate))

	b.component.Close()
	assert.Equal(t, 31, a.status(t, hostabi.ExportValidate), "stopped while idle")
	require.NoError(t, a.during(c.component.Close))
	assert.Equal(t, 32, a.status(t, hostabi.ExportValidate), "stopped after another's call")
}

func TestEntryPointsLearnTheTypeAndComponent(t *testing.T) {
	a := newRig(t, Config{}, guest(plainManifest, exported(hostabi.ExportTrigger, w.Get(1)), exported(hostabi.ExportValidate, w.Get(0))).Bytes())
	b := a.ofType(t, a.account, 7)
	assert.Equal(t, 7, b.status(t, hostabi.ExportValidate))
	assert.NotEqual(t, a.status(t, hostabi.ExportTrigger), b.status(t, hostabi.ExportTrigger))
	assert.Equal(t, 0, a.status(t, hostabi.ExportLookup), "a missing export succeeds")
}

func TestAStopThatMisbehavesCostsTheInstance(t *testing.T) {
	for _, body := range []w.Code{transfer(), w.Forever("")} {
		r := newRig(t, Config{Limits: Limits{CallTime: time.Hour}}, guest(shareableManifest,
			exported(hostabi.ExportTrigger, w.Const(0)), exported(hostabi.ExportStop, body+w.Const(0))).Bytes())
		require.NoError(t, r.trigger())
		r.component.Close()
		assert.Zero(t, r.instances())
	}
}

func TestFailuresToStart(t *testing.T) {
	starting := func(body w.Code) *rig {
		return newRig(t, Config{}, triggering(w.Unreachable, exported(hostabi.ExportStart, body)))
	}
	var failure *StartError
	r := starting(w.Const(3, 10) + w.Call(callReply) + w.Const(1))
	require.ErrorAs(t, r.trigger(), &failure)
	require.NoError(t, failure.Err)
	assert.Equal(t, plainManifest[3:13], r.reply)

	require.ErrorAs(t, starting(w.Const(1, 0)+w.DivU).trigger(), &failure)
	assert.EqualError(t, failure, "the component failed to start: fault: integer divide by zero (in weir_start)")
}

func TestIdleInstancesAreDropped(t *testing.T) {
	r := newRig(t, Config{IdleTime: 20 * time.Millisecond}, triggering(""))
	for range 2 {
		require.NoError(t, r.trigger())
		require.NoError(t, r.sibling(t, r.account).trigger())
		require.Eventually(t, func() bool {
			r.sandbox.mu.Lock()
			defer r.sandbox.mu.Unlock()
			return r.sandbox.stats.Instances == 0 && r.sandbox.idleTimer == nil
		}, time.Minute, time.Millisecond)
		assert.Zero(t, r.account.Memory())
	}
}

func TestTheQuotaEvictsIdleInstancesBeforeItRefuses(t *testing.T) {
	const mebibyteInPages = 16
	growOnce := w.GetGlobal(0) + w.Eqz + w.If(increment(0)+grow(4*mebibyteInPages)+w.Drop)
	first := newRig(t, Config{}, triggering(growOnce+transfer()))
	require.NoError(t, first.during(nil))

	tenant := first.sandbox.NewAccount(10 << 20)
	a, b, c := first.sibling(t, tenant), first.sibling(t, tenant), first.sibling(t, tenant)
	for _, r := range []*rig{a, b, c} {
		require.NoError(t, r.during(nil))
		assert.LessOrEqual(t, tenant.Memory(), int64(10<<20))
	}
	assert.Empty(t, a.component.pool.idle, "the longest idle goes first")
	assert.Len(t, first.component.pool.idle, 1, "and not another tenant's")

	require.NoError(t, b.during(func() {
		require.NoError(t, c.during(func() { assert.Equal(t, ErrMemoryQuota, a.during(nil)) }))
	}))

	require.NoError(t, b.during(func() { tenant.SetMemoryLimit(1) }))
	assert.Zero(t, tenant.Memory())
	assert.Equal(t, ErrMemoryQuota, a.during(nil))
}

func TestAnInstanceThatNeedsMuchToStartIsKept(t *testing.T) {
	config := Config{Limits: Limits{InstanceMemory: 100 << 16}}
	r := newRig(t, config, triggering(grow(4)+w.Drop, exported(hostabi.ExportStart, grow(79)+w.Drop+w.Const(0))))
	for _, kept := range []int{1, 1, 0} {
		require.NoError(t, r.trigger())
		assert.Equal(t, kept, r.instances())
	}
}

func TestANewInstanceSeesNothingOfAnEarlierOne(t *testing.T) {
	const address = 70_000
	r := newRig(t, Config{}, guest(plainManifest, exported(hostabi.ExportTrigger,
		grow(1)+w.Drop+w.Const(address)+w.Load+w.Const(address, 42)+w.Store)).Bytes())
	for range 3 {
		next := r.sibling(t, r.account)
		assert.Equal(t, 0, next.status(t, hostabi.ExportTrigger))
		assert.Equal(t, 42, next.status(t, hostabi.ExportTrigger))
		next.component.Close()
	}
}

func TestEverythingIsGivenBackAfterConcurrentUse(t *testing.T) {
	s := open(t, Config{IdleTime: time.Millisecond})
	account := s.NewAccount(1 << 20)
	var workers sync.WaitGroup
	for worker := range 8 {
		wasm := counting([]string{plainManifest, shareableManifest}[worker%2])
		workers.Go(func() {
			for range 30 {
				module, err := s.Load(t.Context(), wasm)
				if !assert.NoError(t, err) {
					return
				}
				component := module.NewComponent(account, 0)
				module.Release()
				caller := component.NewCaller(&fakeHost{discard: true})
				for range 10 {
					if _, err := caller.Call(t.Context(), hostabi.ExportTrigger); err != nil {
						assert.ErrorIs(t, err, ErrMemoryQuota)
					}
				}
				component.Close()
			}
		})
	}
	workers.Wait()
	require.Eventually(t, func() bool { return s.Stats().Instances == 0 }, time.Minute, time.Millisecond)
	assert.EqualValues(t, 2, s.Stats().Compilations)
	assert.Zero(t, s.Stats().Modules)
	assert.Zero(t, account.Memory())
	s.mu.Lock()
	defer s.mu.Unlock()
	assert.Empty(t, s.pools)
}
