package store

import (
	"bytes"
	"errors"
	"math/rand/v2"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
)

// MemoryDisk is a disk for tests, which knows what was synced.
type MemoryDisk struct {
	files *vfs.MemFS
	// isScratch says that it need not know.
	isScratch bool
}

// NewMemoryDisk makes an empty disk.
func NewMemoryDisk() *MemoryDisk { return &MemoryDisk{files: vfs.NewCrashableMem()} }

// PowerCut returns the disk as it might be found if power failed now: with what
// was synced and, given random, some of the rest. The original goes on.
func (d *MemoryDisk) PowerCut(random *rand.Rand) *MemoryDisk {
	config := vfs.CrashCloneCfg{RNG: random}
	if random != nil {
		config.UnsyncedDataPercent = random.IntN(3) * 50
	}
	return &MemoryDisk{files: d.files.CrashClone(config)}
}

// SetFree sets the size and the free space that the disk reports.
func (d *MemoryDisk) SetFree(total, free uint64) {
	d.files.TestingSetDiskUsage(vfs.DiskUsage{TotalBytes: total, AvailBytes: free, UsedBytes: total - free})
}

// Damage alters, in a closed store, each value that contains some bytes.
func (d *MemoryDisk) Damage(dir string, target []byte) error {
	s, err := Open(Options{Dir: dir, Disk: d})
	if err != nil {
		return err
	}
	err = s.each(nil, nil, func(stored, value []byte) (bool, error) {
		if !bytes.Contains(value, target) {
			return true, nil
		}
		return true, s.db.Set(stored, bytes.ReplaceAll(value, target, make([]byte, len(target))), pebble.Sync)
	})
	return errors.Join(err, s.Close())
}
