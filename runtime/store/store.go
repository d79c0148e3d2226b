// Package store keeps content, queues, state, provenance and documents in one
// Pebble database. It is the only package that imports Pebble.
//
// Changes are made by a [Txn]. A commit takes effect in memory and reaches the
// disk a moment later, together with all commits before it; [Store.Sync] waits
// for that. docs/architecture.md gives the layout and the reasons for it.
package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/jonboulle/clockwork"
)

// formatVersion numbers the layout of keys and values.
const formatVersion = 2

// leastBudget leaves room beside Pebble's own logs.
const leastBudget = 16 << 20

var versionKey = newKey(spaceMeta).text("version")

// ErrNotFound means that there is no such document or state.
var ErrNotFound = errors.New("not found")

// Options configures a store. Only Dir is needed.
type Options struct {
	Dir string
	// Disk replaces the real file system.
	Disk *MemoryDisk
	// DiskBudget is the most bytes that the store should take; 0 is the disk.
	DiskBudget int64
	// Edge trades speed for less memory.
	Edge bool
	// Clock dates provenance.
	Clock  clockwork.Clock
	Logger *slog.Logger
}

// Store is an open store.
type Store struct {
	db              *pebble.DB
	fs              vfs.FS
	dir, stagingDir string
	tableOptions    sstable.WriterOptions
	tuning          tuning
	clock           clockwork.Clock
	log             *slog.Logger
	lastError       atomic.Int64
	ids             idSource
	space           space
	janitor         janitor
	// window is the memory that each queue may keep.
	window      atomic.Int64
	tenantsByID sync.Map
	// contentTags tells apart the contents that provenance keeps in one block.
	contentTags atomic.Uint64
	documentsMu sync.Mutex

	// flushMu is held through a flush, and is taken before mu.
	flushMu     sync.Mutex
	flushWanted chan struct{}
	// roomWanted asks for a flush that gives up kept content.
	roomWanted chan struct{}
	flushTimer *time.Timer

	// mu orders commits and flushes. It is taken before a queue's lock.
	mu                sync.Mutex
	drained           sync.Cond
	pending, flushing *pending
	dirtyBytes        int64
	// cuts counts the flushes that have begun, and flushed those that have ended.
	cuts       Moment
	flushed    atomic.Uint64
	tenants    map[string]*Tenant
	queueCount int64

	background context.Context
	closing    <-chan struct{}
	cancel     context.CancelFunc
	workers    sync.WaitGroup
}

// Open opens the store in a directory, making it if need be.
func Open(options Options) (*Store, error) {
	if options.DiskBudget != 0 && options.DiskBudget < leastBudget {
		return nil, errors.New("the disk budget must be at least 16 MiB")
	}
	s := &Store{
		dir: cmp.Or(options.Dir, "store"), tuning: tune(options),
		clock: options.Clock, log: cmp.Or(options.Logger, slog.Default()),
		flushWanted: make(chan struct{}, 1), roomWanted: make(chan struct{}, 1), pending: newPending(), tenants: map[string]*Tenant{},
	}
	if s.clock == nil {
		s.clock = clockwork.NewRealClock()
	}
	s.drained.L = &s.mu
	s.space.store, s.space.budget = s, options.DiskBudget
	s.janitor = janitor{store: s, wake: make(chan struct{}, 1), pins: map[uint64]int{}, spans: map[string]*deletedSpan{}}
	if err := s.openFiles(options.Disk); err != nil {
		if errors.Is(err, syscall.EAGAIN) {
			return nil, fmt.Errorf("the store in %s is in use by another process", s.dir)
		}
		return nil, fmt.Errorf("open the store in %s: %w", s.dir, err)
	}
	if err := s.recover(); err != nil {
		return nil, errors.Join(fmt.Errorf("open the store in %s: %w", s.dir, err), s.db.Close())
	}
	s.background, s.cancel = context.WithCancel(context.Background())
	s.closing = s.background.Done()
	s.flushTimer = time.AfterFunc(flushDelay, s.requestFlush)
	s.workers.Go(s.flushLoop)
	s.workers.Go(s.janitor.run)
	return s, nil
}

// stagingFolder has the tables of blobs until they are ingested.
const stagingFolder = "staging"

func (s *Store) openFiles(disk *MemoryDisk) error {
	files := vfs.Default
	if disk != nil {
		if files = disk.files; disk.isScratch {
			files = wholeTables{files}
		}
	} else if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return err
	}
	s.fs = vfs.OnDiskFull(files, func() { _ = files.Remove(s.ballastPath()) })
	s.stagingDir = s.fs.PathJoin(s.dir, stagingFolder)
	return s.openDatabase()
}

// recover checks the format and clears away what the last run left unfinished.
func (s *Store) recover() error {
	version, err := s.get(versionKey)
	unindexed := string(version) == "1"
	if err == nil && !unindexed && string(version) != strconv.Itoa(formatVersion) {
		return fmt.Errorf("it has format version %s, and this release of Weir reads version %d; use a newer release", version, formatVersion)
	}
	if err != nil && !errors.Is(err, ErrNotFound) {
		return err
	}
	batch := s.db.NewBatch()
	defer batch.Close()
	_ = batch.Set(versionKey, []byte(strconv.Itoa(formatVersion)), nil)
	for _, step := range []func() error{
		func() error { return s.fs.RemoveAll(s.stagingDir) },
		func() error { return s.fs.MkdirAll(s.stagingDir, 0o700) },
		func() error { return s.deleteUnfinished(key{spaceUnfinished}) },
		func() error { return s.ids.open(s, batch) },
		s.loadTenants,
		func() error {
			if unindexed {
				return s.indexHistories(batch)
			}
			return nil
		},
		func() error { return batch.Commit(pebble.Sync) },
		s.janitor.findGarbage,
	} {
		if err := step(); err != nil {
			return err
		}
	}
	s.space.measure()
	s.janitor.suspectAll()
	signal(s.janitor.wake)
	return s.ensureBallast()
}

// Close writes what is committed and closes the store. All of its users must
// have stopped.
func (s *Store) Close() error {
	s.Sync()
	s.cancel()
	s.workers.Wait()
	s.flushTimer.Stop()
	return s.db.Close()
}
