package store

import (
	"errors"
	"fmt"
	"io/fs"
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/weirflow/weir/runtime/internal/heap"

	"github.com/weirflow/weir/hostabi/units"
)

// ErrFull means that a quota, the disk budget or the disk itself has no room.
var ErrFull = errors.New("storage is full")

// ErrOversized means that content is larger than a whole quota or the disk budget.
var ErrOversized = errors.New("it can never be stored")

// Intake stops before writes do, so that what was accepted can still be
// processed. These are percentages of a quota or budget.
const (
	intakeShare = 80
	fullShare   = 100
	// overdraftShare lets FlowFiles gain a few attributes on their way out.
	overdraftShare = 120
)

// space watches the disk. Pebble ends the process when a write finds it full,
// so the store keeps a reserve for compaction and refuses data before that.
type space struct {
	store  *Store
	budget int64
	// live is what all tenants use, apart from the content that provenance keeps.
	live, content atomic.Int64
	// squeezed asks for all of that content to be given up.
	squeezed atomic.Bool
	// free, onDisk and reserve are as last measured, less what was written since.
	free, onDisk, reserve atomic.Int64
	unmeasured            atomic.Int64
	measuredAt            atomic.Int64
}

// Usage describes the store's use of the disk, in bytes.
type Usage struct {
	// Live is the size of what is stored.
	Live int64
	// OnDisk is the size of the files, with the log and with deleted data that
	// has not been reclaimed yet.
	OnDisk int64
	Free   int64
}

// Usage measures the store.
func (s *Store) Usage() Usage {
	s.space.measure()
	return Usage{Live: s.space.live.Load() + s.space.content.Load(), OnDisk: s.space.onDisk.Load(), Free: s.space.free.Load()}
}

func (sp *space) measure() {
	s := sp.store
	sp.unmeasured.Store(0)
	sp.measuredAt.Store(time.Now().UnixNano())
	sp.onDisk.Store(int64(s.db.Metrics().DiskSpaceUsage()))
	disk, err := s.fs.GetDiskUsage(s.dir)
	if err != nil { // a file system that cannot tell is taken to have room
		disk = vfs.DiskUsage{AvailBytes: 1 << 60}
	}
	sp.free.Store(int64(disk.AvailBytes))
	sp.reserve.Store(min(max(int64(disk.TotalBytes/50), 8*s.tuning.flushBytes), 512<<20))
}

func (sp *space) wrote(bytes int64) {
	sp.free.Add(-bytes)
	if sp.unmeasured.Add(bytes) > sp.store.tuning.memtable {
		sp.measure()
		heap.ReleaseSoon()
	}
}

// refresh measures again if others may have changed the disk since.
func (sp *space) refresh(age time.Duration) {
	if time.Now().UnixNano()-sp.measuredAt.Load() > int64(age) {
		sp.measure()
	}
}

// overBudget reports that the files, as opposed to the live data, are too large.
func (sp *space) overBudget() bool { return sp.budget > 0 && sp.onDisk.Load() > sp.budget*9/10 }

// diskTight reports that free space is below the mark that stops intake.
func (sp *space) diskTight() bool { return sp.free.Load() < 2*sp.reserve.Load() }

// Admit fails with ErrFull if the tenant should take no new data for now.
func (t *Tenant) Admit() error {
	sp := &t.store.space
	sp.refresh(time.Second)
	if err := t.check(0, intakeShare); err != nil {
		return err
	}
	if sp.overBudget() {
		t.store.seekRoom()
		return fmt.Errorf("%w: the store's files take up the disk budget of %s", ErrFull, units.FormatSize(sp.budget))
	}
	return nil
}

// AdmitGrowth fails with ErrFull if FlowFiles that are already in a flow may
// not grow or multiply for now. Slight growth is allowed a little past the limit.
func (t *Tenant) AdmitGrowth(slight bool) error {
	if slight {
		return t.check(0, overdraftShare)
	}
	return t.check(0, fullShare)
}

// AdmitContent fails with ErrFull if there is no room for content of a size
// and some to spare, and with ErrOversized if the content alone is too large.
func (t *Tenant) AdmitContent(bytes, spare int64) error {
	oversized := func(what string, limit int64) error {
		return fmt.Errorf("%w: %s is more than the disk %s of %s", ErrOversized, units.FormatSize(bytes), what, units.FormatSize(limit))
	}
	if quota := t.quota.Load(); quota > 0 && bytes > quota {
		return oversized("quota", quota)
	}
	if budget := t.store.space.budget; budget > 0 && bytes > budget {
		return oversized("budget", budget)
	}
	return t.check(bytes+spare, fullShare)
}

func (t *Tenant) reserve(bytes int64) error {
	err := t.check(bytes, fullShare)
	if err == nil {
		t.charge(bytes)
	}
	return err
}

func (t *Tenant) check(bytes, share int64) error {
	t.makeRoom(bytes)
	err := t.shortage(bytes, share)
	if err != nil {
		t.store.seekRoom()
	}
	return err
}

// seekRoom follows a refusal. Space that commits have given up comes free only
// after a flush and a compaction.
func (s *Store) seekRoom() {
	s.requestFlush()
	s.janitor.hurry()
	s.space.refresh(10 * time.Millisecond)
}

func (t *Tenant) shortage(bytes, share int64) error {
	sp := &t.store.space
	if used, quota := t.used.Load(), t.quota.Load(); quota > 0 && used+bytes > quota/100*share {
		return fmt.Errorf("%w: tenant %q uses %s of its disk quota of %s", ErrFull, t.name, units.FormatSize(used), units.FormatSize(quota))
	}
	if live := sp.live.Load(); sp.budget > 0 && live+bytes > sp.budget/100*share {
		return fmt.Errorf("%w: %s of the disk budget of %s is in use", ErrFull, units.FormatSize(live), units.FormatSize(sp.budget))
	}
	floor := sp.reserve.Load()
	if share == overdraftShare {
		floor /= 2
	}
	if free := sp.free.Load(); free-bytes < floor || share == intakeShare && sp.diskTight() {
		return fmt.Errorf("%w: only %s of the disk is free", ErrFull, units.FormatSize(max(free, 0)))
	}
	return nil
}

// ensureBallast sets space aside that is given up if the disk fills anyway,
// since even deleting needs room. It skips a disk that is already tight.
func (s *Store) ensureBallast() error {
	if _, err := s.fs.Stat(s.ballastPath()); !errors.Is(err, fs.ErrNotExist) || s.space.diskTight() {
		return nil
	}
	file, err := s.fs.Create(s.ballastPath(), vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	block := make([]byte, chunkSize)
	for left := s.tuning.flushBytes; left > 0 && err == nil; left -= chunkSize {
		_, err = file.Write(block)
	}
	return errors.Join(err, file.Close())
}

func (s *Store) ballastPath() string { return s.fs.PathJoin(s.dir, "ballast") }
