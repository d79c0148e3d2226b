package store

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheOldestRecordIsDatedUnderAnyOrderAndAcrossRestarts(t *testing.T) {
	f, random := newFixture(t, Options{}), rand.New(rand.NewPCG(1, 2))
	waiting, now, longest := map[uint64]int64{}, int64(1_800_000_000_000), int64(0)
	for step := 0; step < 1200 || len(waiting) > 0; step++ {
		now += random.Int64N(1500)
		txn, q := f.txn(), f.queue("q")
		if step < 1200 && random.IntN(3) > 0 {
			at, content := Placement{Lane: Lane(random.IntN(3)), Rank: []byte{byte(random.IntN(3))}}, []byte(nil)
			if at.Lane == Penalized {
				at.Due = now
			}
			count := 1 + random.IntN(2)
			if step == 300 { // enough to spill
				at, content = Placement{Rank: at.Rank}, make([]byte, 8000)
				count = 2 + f.tuning.spillBytes/len(content)
			}
			for range count {
				r := f.record(txn, content)
				r.Queued = now
				require.NoError(t, txn.Put(q, at, r))
				if at.Lane != Quarantined {
					waiting[r.ID] = now
				}
			}
		} else {
			require.NoError(t, q.Promote(now))
			for range random.IntN(5) {
				var r Record
				claim, found, err := q.Take(&r)
				require.NoError(t, err)
				if found {
					txn.Remove(claim, &r.Content)
					delete(waiting, r.ID)
				}
			}
		}
		txn.Commit()
		if step%500 == 499 {
			f.restart()
		}

		since := f.queue("q").WaitingSince()
		if len(waiting) == 0 {
			require.Zero(t, since, step)
			continue
		}
		oldest := slices.Min(slices.Collect(maps.Values(waiting)))
		longest = max(longest, now-oldest)
		require.LessOrEqual(t, since, oldest, step)
		require.LessOrEqual(t, oldest-since, max(cohortMillis, longest/25), step)
	}
}
