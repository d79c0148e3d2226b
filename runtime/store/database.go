package store

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
)

// tuning holds the sizes that follow from the profile and the disk budget.
type tuning struct {
	memtable int64
	// flushBytes of unflushed changes start a flush.
	flushBytes int64
	// spillBytes of pages are the most that a transaction keeps in memory.
	spillBytes int
	// windows is the memory for the heads of all queues together.
	windows int64
	// waste is how much deleted data is left to Pebble while the store is busy.
	waste int64
}

func tune(options Options) tuning {
	t := tuning{memtable: 4 << 20, flushBytes: 8 << 20, spillBytes: 1 << 20, windows: 16 << 20, waste: 1 << 30}
	if options.Edge {
		t = tuning{memtable: 2 << 20, flushBytes: 2 << 20, spillBytes: 512 << 10, windows: 4 << 20, waste: 64 << 20}
	}
	if budget := options.DiskBudget; budget > 0 {
		// Pebble keeps about five logs, each the size of a memtable or a flush.
		log := max(budget/40, 1<<20)
		t.memtable, t.flushBytes, t.waste = min(t.memtable, log), min(t.flushBytes, log), min(t.waste, budget/4)
		t.spillBytes = int(t.memtable / 4)
	}
	return t
}

func (s *Store) openDatabase() (err error) {
	options := &pebble.Options{
		FS:                          s.fs,
		Logger:                      pebbleLog{s},
		FormatMajorVersion:          pebble.FormatValueSeparation, // pinned, since upgrades are one-way
		MemTableSize:                uint64(s.tuning.memtable),
		MemTableStopWritesThreshold: 3,
		CacheSize:                   7 * s.tuning.memtable / 2, // memtables are reserved from it
		L0StopWritesThreshold:       48,
		FlushDelayDeleteRange:       time.Minute,
		MaxOpenFiles:                512,
		EventListener:               &pebble.EventListener{BackgroundError: s.logBackgroundError},
	}
	// Most data is deleted within moments, so compressing it would be wasted work.
	options.ApplyCompressionSettings(func() pebble.DBCompressionSettings { return pebble.DBCompressionNone })
	options.Levels[0].FilterPolicy = bloom.FilterPolicy(10)
	options.Levels[0].BlockSize = 16 << 10
	options.Experimental.IngestSplit = func() bool { return true }
	// Content and pages get files of their own, so that long-lived data is not
	// rewritten along with data that comes and goes.
	options.Experimental.SpanPolicyFunc = func(start []byte) (pebble.SpanPolicy, []byte, error) {
		for _, boundary := range []byte{spaceChunk + 1, spaceContent + 1, spacePage, spacePage + 1} {
			if len(start) == 0 || start[0] < boundary {
				return pebble.SpanPolicy{}, []byte{boundary}, nil
			}
		}
		return pebble.SpanPolicy{}, nil, nil
	}
	options.EnsureDefaults()
	// A compaction needs room for a copy of its input, so a small budget needs them early.
	// A smaller base level would not help: it has live data copied more often.
	if tenth := s.space.budget / 10; tenth > 0 {
		options.L0CompactionFileThreshold = int(min(int64(options.L0CompactionFileThreshold), max(4, tenth/s.tuning.memtable)))
	}
	if s.db, err = pebble.Open(s.dir, options); err != nil {
		return err
	}
	s.tableOptions = options.MakeWriterOptions(0, s.db.TableFormat())
	return nil
}

// newBatch starts a batch with room for about size bytes. Growing one, or
// leaving a large one to the collector, would cost more than filling it.
func (s *Store) newBatch(size int) *pebble.Batch {
	return s.db.NewBatchWithSize(size, pebble.WithMaxRetainedSizeBytes(int(s.tuning.flushBytes)))
}

// get returns a copy of a value, or ErrNotFound.
func (s *Store) get(k key) ([]byte, error) {
	value, closer, err := s.db.Get(k)
	if errors.Is(err, pebble.ErrNotFound) {
		return nil, ErrNotFound
	}
	if err != nil {
		return nil, err
	}
	defer closer.Close()
	return slices.Clone(value), nil
}

// each visits a range of keys until visit reports false. The bytes that it
// gets are valid until it returns.
func (s *Store) each(from, to key, visit func(stored, value []byte) (bool, error)) error {
	it, err := s.db.NewIter(&pebble.IterOptions{LowerBound: from, UpperBound: to})
	if err != nil {
		return err
	}
	for more := it.First(); more; more = more && it.Next() {
		if more, err = visit(it.Key(), it.Value()); err != nil {
			break
		}
	}
	return errors.Join(err, it.Close())
}

// fail ends the process. After a failed write nobody can tell what is on disk,
// and going on would acknowledge data that may be lost; a panic could be
// recovered by mistake. The next start recovers the last consistent moment.
func (s *Store) fail(err error) {
	s.log.Error("the store cannot go on", "error", err)
	fmt.Fprintln(os.Stderr, "weir: the store cannot go on:", err)
	os.Exit(1)
}

// logBackgroundError is rate-limited, because Pebble retries with no pause.
func (s *Store) logBackgroundError(err error) {
	if errors.Is(err, pebble.ErrCancelledCompaction) {
		return // dropping a large blob makes a memtable's flush start over
	}
	now := time.Now().Unix()
	if last := s.lastError.Load(); now-last >= 10 && s.lastError.CompareAndSwap(last, now) {
		s.log.Error("the store has trouble in the background", "error", err.Error())
	}
}

type pebbleLog struct{ store *Store }

func (pebbleLog) Infof(string, ...any) {}

func (l pebbleLog) Errorf(format string, values ...any) {
	l.store.logBackgroundError(fmt.Errorf(format, values...))
}

func (l pebbleLog) Fatalf(format string, values ...any) { l.store.fail(fmt.Errorf(format, values...)) }
