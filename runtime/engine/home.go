package engine

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"sync"
	"time"

	"github.com/weirflow/weir/hostabi/units"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/store"
)

// outside counts what a tenant keeps outside its queues toward its disk quota:
// its documents, and the files in its home. It implements [host.Disk].
type outside struct {
	disk *store.Tenant

	// measuring is held while the home is read.
	measuring sync.Mutex
	due       time.Time

	mu sync.Mutex
	// home is empty for the operator, whose files are not counted.
	home  string
	quota int64
	// pending is reserved for files that are being written, and written sums all
	// that have been.
	documents, files, pending, written int64
}

// change alters the counts and tells the store.
func (o *outside) change(alter func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	alter()
	o.disk.SetOutsideBytes(o.documents + o.files + o.pending)
}

func (o *outside) fileBytes() int64 {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.files + o.pending
}

// Reserve lets files take half of the quota, so that a flow always has room to
// read them in again. Content counts twice on its way out, so they may overdraw.
func (o *outside) Reserve(bytes int64) {
	var files, quota int64
	o.change(func() {
		o.pending += bytes
		files, quota = o.files+o.pending, o.quota
	})
	err := o.disk.AdmitGrowth(true)
	if quota > 0 && files > quota/2 {
		err = fmt.Errorf("%w: the tenant's files would take %s, and may take half of its disk quota of %s",
			store.ErrFull, units.FormatSize(files), units.FormatSize(quota))
	}
	if err != nil {
		o.Settle(bytes, 0)
		o.measure()
		must(err)
	}
}

func (o *outside) Settle(reserved, growth int64) {
	o.change(func() {
		o.pending, o.files = o.pending-reserved, max(o.files+growth, 0)
		o.written += max(growth, 0)
	})
}

// admit is the store's Admit. A refusal may rest on files that are long gone.
func (o *outside) admit() error {
	err := o.disk.Admit()
	if err != nil {
		o.measure()
	}
	return err
}

// measure reads the home, which the operator may change too, unless it was
// read lately. It takes at most a hundredth of the time.
func (o *outside) measure() {
	began := time.Now()
	if !o.measuring.TryLock() {
		return
	}
	defer o.measuring.Unlock()
	o.mu.Lock()
	home, written := o.home, o.written
	o.mu.Unlock()
	if home == "" || began.Before(o.due) {
		return
	}
	var total int64
	// The separator makes the walk follow a home that is a link.
	top := home + string(filepath.Separator)
	_ = filepath.Walk(top, func(path string, file fs.FileInfo, err error) error {
		if err == nil && path != top {
			total += host.Footprint(file.Size())
		}
		return nil
	})
	// The walk may have missed what was written meanwhile.
	o.change(func() {
		if o.home == home {
			o.files = total + o.written - written
		}
	})
	o.due = began.Add(100 * time.Since(began))
}
