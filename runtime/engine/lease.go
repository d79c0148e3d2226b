package engine

import (
	"cmp"
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/google/uuid"
	"github.com/jonboulle/clockwork"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/flow"
	"github.com/weirflow/weir/runtime/store"
)

const (
	defaultLease = 30 * time.Second
	// Content up to this size is checked for damage before it is leased.
	verifiedBytes = 16 << 20
)

// LeaseOptions says what to take from an output port.
type LeaseOptions struct {
	// Max is the most FlowFiles; the default is one.
	Max int
	// MaxBytes bounds their content and attributes together; 0 is no bound.
	MaxBytes int64
	// Duration is how long until the lease lapses; the default is 30 s.
	Duration time.Duration
	// Wait is how long to wait if the port is empty.
	Wait time.Duration
}

// Lease is FlowFiles that a client has taken and not yet acknowledged. They
// stay in their queues, so a lapse or a restart puts them back in their places.
type Lease struct {
	ID      string
	Expires time.Time
	Count   int
	// Bytes is the size of the content.
	Bytes int64

	port *node
	// The flow's lease lock guards the rest.
	files    []leasedFile
	duration time.Duration
	deadline time.Time
	timer    clockwork.Timer
	readers  int
}

type leasedFile struct {
	claim   store.Claim
	content store.Content
	id      uint64
	source  *connection
}

type leases struct {
	mu   sync.Mutex
	byID map[string]*Lease
}

// Lease takes FlowFiles from a root output port, once they are on disk. It
// returns nil if there are none.
func (f *Flow) Lease(ctx context.Context, port string, options LeaseOptions) (*Lease, error) {
	giveUp, alarm := f.clock.Now().Add(options.Wait), alarm{clock: f.clock}
	for {
		n, w, err := f.endpoint(flow.OutputPort, port)
		if err != nil {
			return nil, err
		}
		f.tenant.account.CPU().Expect()
		now := f.clock.Now()
		in := n.survey(w, now, false)
		lease, err := f.tryLease(port, options)
		if lease != nil || err != nil {
			n.wake() // others may be waiting too
			if lease != nil {
				f.store.Sync()
			}
			return lease, err
		}
		if !now.Before(giveUp) || ctx.Err() != nil {
			return nil, nil
		}
		alarm.wait(ctx.Done(), n.wakeup, earliest(giveUp, in.firstDue))
	}
}

func (f *Flow) tryLease(port string, options LeaseOptions) (*Lease, error) {
	f.edits.RLock()
	defer f.edits.RUnlock()
	if f.closed {
		return nil, ErrClosed
	}
	n, w, err := f.endpoint(flow.OutputPort, port)
	if err != nil {
		return nil, err
	}
	lease := &Lease{port: n, duration: cmp.Or(options.Duration, defaultLease)}
	if err := f.fill(lease, w, options); err != nil {
		lease.release()
		return nil, err
	}
	if len(lease.files) == 0 {
		return nil, nil
	}
	f.leases.mu.Lock()
	defer f.leases.mu.Unlock()
	if f.leases.byID == nil {
		f.leases.byID = map[string]*Lease{}
	}
	lease.ID, lease.Count = uuid.NewString(), len(lease.files)
	f.leases.byID[lease.ID] = lease
	for _, file := range lease.files {
		lease.Bytes += file.claim.Size()
	}
	lease.Expires = f.renew(lease)
	return lease, nil
}

func (f *Flow) fill(lease *Lease, w *wiring, options LeaseOptions) error {
	var (
		r     store.Record
		total int64
	)
	reader, first := f.store.NewReader(), lease.port.nextTurn(len(w.inputs))
	for i := range w.inputs {
		source := w.inputs[(first+i)%len(w.inputs)]
		for len(lease.files) < max(options.Max, 1) {
			claim, found, err := f.takeUnexpired(source, &r, func() {})
			if err != nil {
				return err
			}
			if !found {
				break
			}
			size := r.Content.Size()
			if options.MaxBytes > 0 && (size > options.MaxBytes || len(lease.files) > 0 && total+size+int64(r.Attributes.Size()) > options.MaxBytes) {
				if claim.Release(); len(lease.files) == 0 {
					return &TooLargeError{Size: size, Limit: options.MaxBytes}
				}
				return nil
			}
			file := leasedFile{claim, r.Content.References(), r.ID, source}
			if total += size + int64(r.Attributes.Size()); total <= verifiedBytes {
				if err := reader.Verify(&r.Content); errors.Is(err, store.ErrDamaged) {
					lease.port.quarantineDamaged(file, err)
					continue
				}
			}
			lease.files = append(lease.files, file)
		}
	}
	return nil
}

func (n *node) quarantineDamaged(file leasedFile, damage error) {
	var r store.Record
	txn := n.flow.tenant.disk.NewTxn(n.flow.name, n.id)
	err := file.claim.Read(&r)
	if err == nil {
		err = quarantine(txn, file.claim, &r, Quarantine{Reason: damage.Error()})
	}
	if err != nil {
		txn.Rollback()
		file.claim.Release()
		return
	}
	txn.Commit()
	file.source.announceRoom()
	n.journal.logf(hostabi.LevelError, "%s is quarantined: %v", n.flow.label(&r), damage)
}

// renew starts a lease's time again. The lease lock must be held.
func (f *Flow) renew(lease *Lease) time.Time {
	if lease.timer != nil {
		lease.timer.Stop()
	}
	lease.deadline = f.clock.Now().Add(lease.duration)
	lease.timer = f.clock.AfterFunc(lease.duration, func() {
		f.leases.mu.Lock()
		defer f.leases.mu.Unlock()
		if f.leases.byID[lease.ID] == lease && lease.readers == 0 && !f.clock.Now().Before(lease.deadline) {
			f.leases.end(lease)
			lease.release()
		}
	})
	return lease.deadline
}

func (l *leases) end(lease *Lease) {
	lease.timer.Stop()
	delete(l.byID, lease.ID)
}

func (l *leases) revoke(chosen func(*Lease) bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, lease := range l.byID {
		if chosen(lease) {
			l.end(lease)
			lease.release()
		}
	}
}

func (l *Lease) release() {
	for _, file := range l.files {
		file.claim.Release()
	}
	l.files = nil
	l.port.wake()
	l.port.flow.noteActivity()
}

// Each passes the leased FlowFiles to use, in order. The lease does not lapse
// meanwhile, and has its full time afterwards.
func (l *Lease) Each(use func(FlowFile, io.Reader) error) error {
	f := l.port.flow
	if err := f.withLease("", l.ID, func(*Lease) { l.readers++ }); err != nil {
		return err
	}
	defer func() {
		_ = f.withLease("", l.ID, func(*Lease) { // it may have been acknowledged
			l.readers--
			f.renew(l)
		})
	}()
	reader := f.store.NewReader()
	for index := range l.Count {
		var (
			r       store.Record
			unpin   func()
			readErr error
		)
		if err := f.withLease("", l.ID, func(*Lease) { readErr, unpin = l.files[index].claim.Read(&r), f.store.Pin(&l.files[index].content) }); err != nil {
			return err
		}
		content := &watchedReader{Reader: reader.Open(&r.Content)}
		err := readErr
		if err == nil {
			err = use(f.describe(&r, store.Ready, 0), content)
		}
		unpin()
		if errors.Is(content.err, store.ErrDamaged) {
			l.giveUp(index, content.err)
			return content.err
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// watchedReader remembers its error, whatever its user makes of that.
type watchedReader struct {
	io.Reader
	err error
}

func (w *watchedReader) Read(into []byte) (n int, err error) {
	n, w.err = w.Reader.Read(into)
	return n, w.err
}

// giveUp ends a lease in which one FlowFile has turned out to be damaged.
func (l *Lease) giveUp(index int, damage error) {
	f := l.port.flow
	_ = f.withLease("", l.ID, func(*Lease) { // if it is gone, the next lease meets the damage
		f.leases.end(l)
		l.port.quarantineDamaged(l.files[index], damage)
		l.files = append(l.files[:index], l.files[index+1:]...)
		l.release()
	})
}

// withLease runs change under the lease lock. Port may be "" for any.
func (f *Flow) withLease(port, id string, change func(*Lease)) error {
	f.leases.mu.Lock()
	defer f.leases.mu.Unlock()
	lease := f.leases.byID[id]
	if lease == nil || port != "" && lease.port != f.graph.Load().rootPorts[rootPort{flow.OutputPort, port}] {
		return errorf(ErrNotFound, "there is no lease %q; if it has lapsed, its FlowFiles are back in the queue", id)
	}
	change(lease)
	return nil
}

// Acknowledge removes a lease's FlowFiles, and returns once that is on disk.
func (f *Flow) Acknowledge(port, id string) error {
	err := f.withLease(port, id, func(lease *Lease) {
		f.leases.end(lease)
		txn := f.tenant.disk.NewTxn(f.name, lease.port.id)
		var total Traffic
		var r store.Record
		for i, file := range lease.files {
			if file.claim.Read(&r) != nil {
				r = store.Record{ID: file.id} // it has been delivered, so only provenance is the poorer
			}
			txn.Remove(file.claim, &lease.files[i].content)
			txn.Trace(file.claim, &r)
			txn.Event(store.EventSend, file.id, 0, "")
			txn.Event(store.EventDrop, file.id, 0, "acknowledged")
			total.add(1, file.claim.Size())
		}
		txn.Commit()
		lease.port.count(&uncommitted{in: total, out: total})
		for _, c := range lease.port.wiring.Load().inputs {
			taken := lease.takenFrom(c)
			c.out.add(taken.Count, taken.Bytes)
			c.announceRoom()
		}
		lease.files = nil
	})
	if err == nil {
		f.progress.Add(1)
		f.noteActivity()
		f.store.Sync()
	}
	return err
}

func (l *Lease) takenFrom(c *connection) (taken Traffic) {
	for _, file := range l.files {
		if file.claim.Queue() == c.queue {
			taken.add(1, file.claim.Size())
		}
	}
	return taken
}

// Release gives a lease's FlowFiles back, to their old places.
func (f *Flow) Release(port, id string) error {
	return f.withLease(port, id, func(lease *Lease) {
		f.leases.end(lease)
		lease.release()
	})
}

// Extend makes a lease last for a duration from now, or for its own if that is 0.
func (f *Flow) Extend(port, id string, duration time.Duration) (expires time.Time, err error) {
	err = f.withLease(port, id, func(lease *Lease) {
		lease.duration = cmp.Or(duration, lease.duration)
		expires = f.renew(lease)
	})
	return expires, err
}
