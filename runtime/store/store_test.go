package store

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/stretchr/testify/require"
)

func TestANewerFormatIsRefused(t *testing.T) {
	options := Options{Disk: NewMemoryDisk()}
	s, err := Open(options)
	require.NoError(t, err)
	require.NoError(t, s.db.Set(versionKey, []byte("99"), pebble.Sync))
	require.NoError(t, s.Close())
	_, err = Open(options)
	require.ErrorContains(t, err, "format version 99")
}

func TestDocumentsAreDurableAtAnySize(t *testing.T) {
	f, large := newFixture(t, Options{}), noise(1, 2*documentPart)
	require.NoError(t, f.Save(map[string][]byte{"a/large": large, "a/empty": {}, "a/shrinks": large, "a/gone": large, "b": []byte("b")}))
	require.NoError(t, f.Save(map[string][]byte{"a/shrinks": []byte("small"), "a/gone": nil}))
	f.powerCut(nil)

	names, err := f.Keys("a/")
	require.NoError(t, err)
	require.Equal(t, []string{"a/empty", "a/large", "a/shrinks"}, names)
	for name, want := range map[string][]byte{"a/large": large, "a/empty": {}, "a/shrinks": []byte("small")} {
		got, err := f.Load(name)
		require.NoError(t, err)
		require.Equal(t, want, got)
	}
	_, err = f.Load("a/gone")
	require.ErrorIs(t, err, ErrNotFound)
}

func TestADocumentNeverOvertakesEarlierCommits(t *testing.T) {
	f := newFixture(t, Options{})
	f.put("before", []byte("a"))
	require.NoError(t, f.Save(map[string][]byte{"after": {1}}))
	f.powerCut(nil)
	require.EqualValues(t, 1, f.queue("before").Stats().Total())
}

func TestUUIDsLeadBackToIDsThatAreNeverReused(t *testing.T) {
	f := newFixture(t, Options{})
	id := f.txn().NewID()
	uuid := f.UUID(id)
	require.EqualValues(t, 4, uuid.Version())
	f.powerCut(nil)

	require.Greater(t, f.txn().NewID(), id)
	found, known := f.ID(uuid.String())
	require.True(t, known)
	require.Equal(t, id, found)
	_, known = newFixture(t, Options{}).ID(uuid.String())
	require.False(t, known, "another store has another key")
}

func TestStateListsTheSessionOverCommitsOverTheDisk(t *testing.T) {
	f := newFixture(t, Options{})
	change := func(txn *Txn, set, drop string) {
		require.NoError(t, txn.SetState(set, []byte(set)))
		txn.DeleteState(drop)
	}
	txn := f.txn()
	for _, name := range []string{"a", "b", "c", "d"} {
		change(txn, name, "none")
	}
	txn.Commit()
	f.Sync()
	change(txn, "e", "a")
	txn.Commit()
	change(txn, "bb", "b")
	require.NoError(t, f.tenant.NewTxn("flow", "componen").SetState("tx", nil))

	var names []string
	for from := ""; ; from = names[len(names)-1] + "\x00" {
		entries, err := txn.ListState(from, 1)
		require.NoError(t, err)
		if len(entries) == 0 {
			break
		}
		names = append(names, entries[0].Value)
	}
	require.Equal(t, []string{"bb", "c", "d", "e"}, names)
	txn.Rollback()
	value, err := txn.State("b")
	require.NoError(t, err)
	require.Equal(t, "b", string(value))
}

func TestProvenanceKeepsToATenthOfTheQuota(t *testing.T) {
	f := newFixture(t, Options{})
	f.tenant.SetLimits(1<<20, time.Hour)
	txn := f.txn()
	for i := range 300 {
		txn.Event(EventAddInfo, txn.NewID(), 0, fmt.Sprintf("%1000d", i))
		txn.Commit()
		f.Sync()
	}
	require.InDelta(t, 100<<10, f.tenant.Used(), 8<<10)
}

func TestOneFlushOfEventsCannotFillTheQuota(t *testing.T) {
	const quota = 100 << 10
	f := newFixture(t, Options{})
	f.tenant.SetLimits(quota, time.Hour)
	txn := f.txn()
	for id := range uint64(quota / 4) {
		txn.Event(EventDrop, 2*id+1, 0, "")
	}
	txn.Commit()
	f.Sync()
	require.LessOrEqual(t, f.tenant.Used(), int64(quota/10))
}

func TestIntakeStopsBeforeWritesAndResumesAfterADrain(t *testing.T) {
	f := newFixture(t, Options{})
	f.tenant.SetLimits(10<<20, time.Hour)
	for seed := uint64(0); f.tenant.Admit() == nil; seed++ {
		f.put("q", noise(seed, 500<<10))
	}
	require.InDelta(t, 8<<20, f.tenant.Used(), 500<<10)
	other, err := f.Tenant("other")
	require.NoError(t, err)
	require.NoError(t, other.Admit())

	var w Writer
	txn := f.txn()
	w.Reset(txn)
	_, err = w.Write(noise(0, 1<<20))
	require.NoError(t, err)
	_, err = w.Write(noise(0, 2<<20))
	require.ErrorIs(t, err, ErrFull)
	require.ErrorContains(t, err, "disk quota of 10")
	txn.Rollback()

	f.drain("q")
	f.eventually("intake resumes", func() bool { return f.tenant.Admit() == nil })
}

func TestANearlyFullDiskRefusesIntake(t *testing.T) {
	f := newFixture(t, Options{})
	f.options.Disk.SetFree(10<<30, 300<<20)
	f.Usage()
	require.ErrorContains(t, f.tenant.Admit(), "of the disk is free")
	require.NoError(t, f.tenant.AdmitGrowth(false), "what was accepted can still be processed")
	f.options.Disk.SetFree(10<<30, 1<<30)
	f.eventually("intake resumes", func() bool { return f.tenant.Admit() == nil })
}

func directorySize(t *testing.T, dir string) (size int64) {
	t.Helper()
	require.NoError(t, filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		var info fs.FileInfo
		if err == nil {
			info, err = entry.Info()
		}
		if err == nil {
			size += info.Size()
		}
		if errors.Is(err, fs.ErrNotExist) { // a compaction removed it meanwhile
			return nil
		}
		return err
	}))
	return size
}

func TestFilesStayNearTheBudgetAndShrinkAfterwards(t *testing.T) {
	const budget = 40 << 20
	f := newFixture(t, Options{Dir: t.TempDir(), DiskBudget: budget})
	var peak int64
	for seed, passed := uint64(0), 0; passed < 120_000; passed += f.drain("q") {
		f.eventually("intake resumes", func() bool { return f.tenant.Admit() == nil })
		for ; f.tenant.Admit() == nil; seed++ {
			f.put("q", slices.Collect(slices.Chunk(noise(seed, 500<<10), 1<<10))...)
			peak = max(peak, directorySize(t, f.dir))
		}
	}
	t.Log(peak)
	require.Greater(t, peak, int64(budget/2))
	require.Less(t, peak, int64(budget*3/2))
	f.eventually("the space is given back", func() bool { return directorySize(t, f.dir) < budget/4 })
}

func TestADeepQueueKeepsOnlyItsWindowInMemory(t *testing.T) {
	f := newFixture(t, Options{})
	for seed := range uint64(100) {
		f.put("q", slices.Collect(slices.Chunk(noise(seed, 200<<10), 200))...)
	}
	f.Sync()
	q := f.queue("q")
	q.mu.Lock()
	require.LessOrEqual(t, q.warmBytes, f.window.Load())
	require.Less(t, len(q.lanes[Ready].resident), 50)
	q.mu.Unlock()

	var at Cursor
	seen := 0
	for more := true; more; {
		var err error
		_, more, err = q.Scan(Ready, &at, func(*Scanned) Verdict {
			seen++
			return Pass
		})
		require.NoError(t, err)
	}
	require.Equal(t, 100*1024, seen)
	require.Equal(t, seen, f.drain("q"))
}

func TestADeletedTenantLeavesNothing(t *testing.T) {
	f := newFixture(t, Options{})
	txn := f.txn()
	require.NoError(t, txn.SetState("key", []byte("value")))
	txn.Event(EventCreate, txn.NewID(), 0, "")
	txn.Commit()
	f.put("q", []byte("content"))
	require.Error(t, f.queue("q").Delete())
	f.drain("q")
	require.NoError(t, f.queue("q").Delete())
	require.NoError(t, f.tenant.Delete())
	require.Zero(t, f.Usage().Live)
	for _, space := range []byte{spaceState, spaceProvenance, spaceEventIndex, spaceQueueInfo, spaceTenant, spacePage} {
		require.Zero(t, f.countKeys(space), string(space))
	}
}

func TestAPatientSyncEndsWithTheDataOnDiskWhetherOrNotCommitsGoOn(t *testing.T) {
	for _, busy := range []bool{false, true} {
		f := newFixture(t, Options{})
		f.put("kept", slices.Repeat([][]byte{noise(1, 4<<10)}, 300)...)
		synced := make(chan struct{})
		go func() { f.SyncPatiently(); close(synced) }()
		for waiting := busy; waiting; {
			select {
			case <-synced:
				waiting = false
			case <-time.After(time.Millisecond):
				f.put("other", nil)
			}
		}
		<-synced
		f.powerCut(rand.New(rand.NewPCG(1, 2)))
		require.Equal(t, 300, f.drain("kept"))
	}
}
