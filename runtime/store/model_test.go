package store

import (
	"bytes"
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

// modelFile is a FlowFile in the plain list that the store is compared with.
type modelFile struct {
	id      uint64
	queue   string
	rank    byte
	due     int64
	arrival int
	content []byte
}

// history drives a store and a model through the same random commits.
type history struct {
	*fixture
	random  *rand.Rand
	files   []modelFile
	arrival int
	now     int64
	// moments has the model after each commit; a counter in state says which it is.
	moments [][]modelFile
	synced  int
}

var modelQueues = []string{"a", "b"}

func (h *history) add(txn *Txn, r *Record, content []byte) {
	file := modelFile{id: r.ID, queue: modelQueues[h.random.IntN(2)], content: content, arrival: h.arrival}
	h.arrival++
	at := Placement{}
	if file.queue == "b" {
		file.rank = byte(h.random.IntN(3))
		at.Rank = []byte{file.rank}
	}
	if file.queue == "b" && h.random.IntN(20) == 0 {
		// A rank of its own keeps its place among those of one commit defined.
		file.rank = byte(3 + h.arrival%250)
		file.due = h.now + 1 + h.random.Int64N(5)
		at = Placement{Lane: Penalized, Due: file.due, Rank: []byte{file.rank}}
	}
	r.Attributes.Set("id", strconv.FormatUint(r.ID, 10))
	require.NoError(h.t, txn.Put(h.queue(file.queue), at, r))
	h.files = append(h.files, file)
}

func (h *history) create(txn *Txn) {
	count, size := 1+h.random.IntN(5), 1<<h.random.IntN(18)
	if h.random.IntN(8) == 0 { // enough to spill and to outgrow the window
		count, size = 1500, 1500
	}
	for range count {
		content := noise(h.random.Uint64(), h.random.IntN(size))
		h.add(txn, h.record(txn, content), content)
	}
}

// consume checks the head of a queue, and removes, releases or slices what it takes.
func (h *history) consume(txn *Txn) (claims []Claim, release []Claim) {
	name := modelQueues[h.random.IntN(2)]
	require.NoError(h.t, h.queue(name).Promote(h.now))
	ready := h.ready(name)
	gone := map[uint64]bool{}
	for _, want := range ready[:min(len(ready), 1<<h.random.IntN(12))] {
		claim, r := h.take(name)
		if want.due != 0 { // equal ranks may fall due in any order
			want = ready[slices.IndexFunc(ready, func(f modelFile) bool { return f.id == r.ID && f.rank == want.rank })]
		}
		require.Equal(h.t, want.id, r.ID)
		require.Equal(h.t, strconv.FormatUint(r.ID, 10), attributeMap(&r.Attributes)["id"])
		require.True(h.t, bytes.Equal(want.content, h.read(&r.Content)))
		if h.random.IntN(10) == 0 {
			release = append(release, claim)
			continue
		}
		txn.Remove(claim, &r.Content)
		gone[r.ID], claims = true, append(claims, claim)
		if h.random.IntN(3) == 0 {
			start := h.random.IntN(len(want.content) + 1)
			slice, err := r.Content.Slice(int64(start), int64(len(want.content)-start))
			require.NoError(h.t, err)
			h.add(txn, &Record{ID: txn.NewID(), Attributes: r.Attributes.Share(), Content: slice}, want.content[start:])
		}
	}
	h.files = slices.DeleteFunc(h.files, func(f modelFile) bool { return gone[f.id] })
	return claims, release
}

func (h *history) ready(queue string) []modelFile {
	ready := slices.DeleteFunc(slices.Clone(h.files), func(f modelFile) bool { return f.queue != queue || f.due > h.now })
	slices.SortFunc(ready, func(a, b modelFile) int { return cmp.Or(cmp.Compare(a.rank, b.rank), a.arrival-b.arrival) })
	return ready
}

func (h *history) step() {
	before, txn := slices.Clone(h.files), h.txn()
	h.now++
	var claims, release []Claim
	if h.random.IntN(2) == 0 {
		h.create(txn)
	} else {
		claims, release = h.consume(txn)
	}
	require.NoError(h.t, txn.SetState("moment", []byte(strconv.Itoa(len(h.moments)))))
	switch h.random.IntN(12) {
	case 0:
		txn.Rollback()
		h.files, release = before, append(release, claims...)
	case 1:
		h.cut()
		txn.abandonBlobs()
		return
	default:
		txn.Commit()
		h.moments = append(h.moments, slices.Clone(h.files))
	}
	for _, claim := range release {
		claim.Release()
	}
	if h.random.IntN(4) == 0 {
		h.Sync()
		h.synced = len(h.moments) - 1
	}
}

// cut fails the power in mid-transaction, and goes on from the moment that survives.
func (h *history) cut() {
	h.powerCut(h.random)
	stored, _ := h.txn().State("moment")
	moment, _ := strconv.Atoi(string(stored))
	require.GreaterOrEqual(h.t, moment, h.synced, "a synced commit was lost")
	h.moments, h.synced, h.files = h.moments[:moment+1], moment, slices.Clone(h.moments[moment])
}

func (h *history) checkCounts() {
	for _, name := range modelQueues {
		var want Volume
		for _, file := range h.files {
			if file.queue == name {
				want.add(1, int64(len(file.content)))
			}
		}
		stats := h.queue(name).Stats()
		require.Equal(h.t, want, Volume{stats.Total(), stats.Ready.Bytes + stats.Penalized.Bytes})
		require.Zero(h.t, stats.Claimed)
	}
}

func TestQueuesMatchAModelThroughRollbacksAndPowerCuts(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			h := &history{fixture: newFixture(t, Options{}), random: rand.New(rand.NewPCG(seed, 1)), moments: [][]modelFile{nil}}
			for range 120 {
				h.step()
				h.checkCounts()
			}
			require.NoError(t, h.queue("b").Promote(h.now+10))
			require.Equal(t, len(h.files), h.drain("a")+h.drain("b"))
			require.NoError(t, h.tenant.ClearState("flow", "component", ""))
			h.Sync()
			h.eventually("all content is deleted", func() bool { return h.countKeys(spaceChunk)+h.countKeys(spaceGarbage) == 0 })
			require.Zero(t, h.countKeys(spacePage)+h.countKeys(spaceReferences)+h.countKeys(spaceUnfinished))
			require.Zero(t, h.tenant.Used())
		})
	}
}
