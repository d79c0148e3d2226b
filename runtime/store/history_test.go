package store

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/require"
)

func (f *fixture) history() *History {
	f.Sync()
	return f.tenant.History(func() {})
}

func (f *fixture) events(id uint64) []Event {
	events, err := f.history().Of(id)
	require.NoError(f.t, err)
	return events
}

// passThrough queues some content and then drops it, with provenance.
func (f *fixture) passThrough(content []byte) uint64 {
	f.put("through", content)
	claim, r := f.take("through")
	txn := f.txn()
	txn.Remove(claim, &r.Content)
	txn.Trace(claim, r)
	txn.Event(EventDrop, r.ID, 0, "")
	txn.Commit()
	return r.ID
}

func (f *fixture) lastStep(id uint64) *Step {
	events := f.events(id)
	step, err := f.history().Step(&events[len(events)-1], id)
	require.NoError(f.t, err)
	return step
}

func (f *fixture) keptContent(id uint64) (content []byte, keeping Keeping) {
	keeping, err := f.tenant.UseContent(f.lastStep(id).Before, func(c *Content) error {
		content = f.read(c)
		return nil
	})
	require.NoError(f.t, err)
	return content, keeping
}

func TestEventsAreFoundFromEitherEndUntilTheyAge(t *testing.T) {
	clock := clockwork.NewFakeClock()
	f := newFixture(t, Options{Clock: clock})
	txn := f.txn()
	parent, children := txn.NewID(), []uint64(nil)
	txn.Event(EventReceive, parent, 0, "file:a")
	for range 10_000 {
		children = append(children, txn.NewID())
		txn.Event(EventFork, children[len(children)-1], parent, "")
	}
	txn.Commit()
	f.restart()
	require.Less(t, f.tenant.Used(), int64(600), "a run of events is stored as one")

	events := f.events(children[7777])
	require.Equal(t, []Event{{
		Place: events[0].Place, Type: EventFork, First: children[0], Count: 10_000, Related: parent,
		Time: time.UnixMilli(clock.Now().UnixMilli()), Flow: "flow", Component: "component",
	}}, events)
	require.Len(t, f.events(parent), 2)

	kept := f.passThrough(noise(1, 100<<10))
	_, keeping := f.keptContent(kept)
	require.Equal(t, Kept, keeping)
	clock.Advance(25 * time.Hour)
	txn = f.txn()
	txn.Event(EventDrop, parent, 0, "")
	txn.Commit()
	events = f.events(parent)
	require.Len(t, events, 1)
	require.Equal(t, EventDrop, events[0].Type)
	require.Equal(t, 1, f.countKeys(spaceEventIndex))
	require.Less(t, f.tenant.Used(), int64(200))
	f.eventually("the kept blob goes", func() bool { return f.countKeys(spaceChunk)+f.countKeys(spaceContent) == 0 })
}

func TestStepsGiveBackWhatWasTracedAndAreBoundedInRate(t *testing.T) {
	clock := clockwork.NewFakeClock()
	f, random := newFixture(t, Options{Clock: clock}), rand.New(rand.NewPCG(3, 4))
	var base Attributes
	base.Add("filename", "shared")
	txn, traced, ids := f.txn(), map[uint64]map[string]string{}, []uint64(nil)
	for range 10_000 {
		r := &Record{ID: txn.NewID(), Attributes: base.Share()}
		for range random.IntN(4) {
			r.Attributes.Set([]string{"filename", "a", "my.filename"}[random.IntN(3)], fmt.Sprint("value ", random.IntN(3)))
		}
		if random.IntN(9) == 0 {
			r.Attributes.Remove("filename")
		}
		txn.Trace(Claim{}, r)
		txn.Event(EventCreate, r.ID, 0, "")
		traced[r.ID], ids = attributeMap(&r.Attributes), append(ids, r.ID)
	}
	txn.Commit()
	for i := 0; i < len(ids); i += 97 {
		require.Equal(t, traced[ids[i]]["filename"], f.events(ids[i])[0].Filename)
		if step := f.lastStep(ids[i]); i < 2000 {
			require.Equal(t, traced[ids[i]], attributeMap(&step.After.Attributes))
		} else if i > 5000 {
			require.Nil(t, step)
		}
	}
	require.NotNil(t, f.lastStep(f.passThrough(nil)), "what is taken has an allowance of its own")
	clock.Advance(time.Second)
	r := &Record{ID: txn.NewID()}
	txn.Trace(Claim{}, r)
	txn.Event(EventCreate, r.ID, 0, "")
	txn.Commit()
	require.NotNil(t, f.lastStep(r.ID))
}

func TestKeptContentOutlivesARestartAndTheOldestGoesFirst(t *testing.T) {
	const quota = 100 << 20
	f := newFixture(t, Options{})
	f.tenant.SetLimits(quota, time.Hour)
	small, large, tooLarge := f.passThrough([]byte("small")), f.passThrough(noise(1, 2<<20)), f.passThrough(noise(2, 6<<20))
	f.Sync()
	used := f.tenant.Used()
	f.powerCut(nil)
	f.tenant.SetLimits(quota, time.Hour)
	require.InDelta(t, 2<<20, f.tenant.Used(), 1000)
	require.Equal(t, used, f.tenant.Used())
	content, _ := f.keptContent(small)
	require.Equal(t, "small", string(content))
	content, _ = f.keptContent(large)
	require.Equal(t, noise(1, 2<<20), content)
	_, keeping := f.keptContent(tooLarge)
	require.Equal(t, TooLarge, keeping)

	content, _ = f.keptContent(f.passThrough(noise(3, 4<<20)))
	require.Equal(t, noise(3, 4<<20), content)
	_, keeping = f.keptContent(large)
	require.Equal(t, GivenUp, keeping)
	require.LessOrEqual(t, f.tenant.Used(), int64(quota/20))

	require.NoError(t, f.queue("through").Delete())
	require.NoError(t, f.tenant.Delete())
	require.Zero(t, f.Usage().Live)
	f.eventually("nothing is left", func() bool {
		return f.countKeys(spaceChunk)+f.countKeys(spaceContent)+f.countKeys(spaceReferences) == 0
	})
}

func TestKeptContentGivesWayToData(t *testing.T) {
	const quota = 20 << 20
	for name, squeeze := range map[string]func(*fixture){
		"quota": func(f *fixture) {
			f.put("q", noise(2, quota*78/100))
			require.NoError(t, f.tenant.Admit(), "with the kept content, 80% would be passed")
		},
		"disk": func(f *fixture) {
			f.options.Disk.SetFree(10<<30, 500<<20)
			f.Usage()
			require.NoError(t, f.tenant.Admit())
		},
	} {
		f := newFixture(t, Options{})
		f.tenant.SetLimits(quota, time.Hour)
		id := f.passThrough(noise(1, quota*4/100))
		_, keeping := f.keptContent(id)
		require.Equal(t, Kept, keeping)
		squeeze(f)
		f.eventually(name, func() bool { return f.tenant.content.Load() == 0 })
		_, keeping = f.keptContent(id)
		require.Equal(t, GivenUp, keeping)
	}
}

func TestTheEventsOfFormatOneAreIndexed(t *testing.T) {
	f := newFixture(t, Options{})
	now := time.Now().UnixMilli()
	runs := []byte{byte(EventReceive), 5, 1, 0, 3, 'u', 'r', 'l', byte(EventFork) | sameDetails, 6, 0xd0, 0x0f, 5} // 2,000 children
	block := appendBytes(appendBytes(appendBytes(binary.AppendVarint(appendInts(nil, 5, 2005), now), "flow"), "old"), runs)
	stored := f.tenant.prefix(spaceProvenance).block(blockName{now, 1})
	size := int64(len(stored) + len(block))
	require.NoError(t, f.db.Set(stored, block, pebble.Sync))
	require.NoError(t, f.db.Set(tenantKey("tenant"), appendInts(nil, int64(f.tenant.id), 0, size, now, now), pebble.Sync))
	require.NoError(t, f.db.Set(versionKey, []byte("1"), pebble.Sync))
	for range 2 {
		f.restart()
		require.Equal(t, size+2*indexKeySize, f.tenant.Used())
		require.Len(t, f.events(5), 2)
		events := f.events(2005)
		require.Len(t, events, 1)
		require.Equal(t, []any{EventFork, uint64(5), "url", "old"}, []any{events[0].Type, events[0].Related, events[0].Details, events[0].Component})
	}
}
