package engine

import (
	"errors"
	"slices"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/store"
)

// listens reports whether the node is a source that clients push data to.
func (w *wiring) listens() bool {
	descriptor := w.plan.Type.Descriptor
	return w.source && descriptor != nil && slices.Contains(descriptor.Needs, hostabi.NeedListen)
}

var (
	errNotRunning  = host.Errorf(hostabi.Invalid, "only a running processor takes data from outside")
	errBackPressed = host.Errorf(hostabi.Unavailable, "a queue is full")
	errNoRoom      = host.Errorf(hostabi.Unavailable, "there is no room on disk")
)

// Admit implements [host.Component].
func (c *component) Admit() error {
	if c.node == nil {
		return errNotRunning
	}
	c.account.CPU().Expect()
	if c.wiring.blockingOutput() != nil || c.wiring.fullOnCycle() != nil {
		return errBackPressed
	}
	if c.node.flow.tenant.outside.admit() != nil {
		return errNoRoom
	}
	return nil
}

// Gate implements [host.Component].
func (c *component) Gate() host.Gate {
	if c.node == nil || c.node.flow.tenant.listeners == nil {
		return host.OpenGate{}
	}
	return c.node.flow.tenant.listeners
}

// spool implements [host.Spool] as a transaction that is never committed.
type spool struct {
	store.Writer
	txn     *store.Txn
	content store.Content
}

// NewSpool implements [host.Component].
func (c *component) NewSpool(bytes int64) (host.Spool, error) {
	if c.node == nil {
		return nil, errNotRunning
	}
	f := c.node.flow
	if err := f.tenant.disk.AdmitContent(bytes, 0); errors.Is(err, store.ErrOversized) {
		return nil, host.Errorf(hostabi.Limit, "the content is larger than the disk quota")
	} else if err != nil {
		return nil, errNoRoom
	}
	made := &spool{txn: f.tenant.disk.NewTxn(f.name, c.node.id)}
	made.Reset(made.txn)
	return made, nil
}

func (s *spool) Finish() (err error) {
	s.content, err = s.Writer.Finish()
	s.Writer = store.Writer{}
	return err
}

func (s *spool) Discard() { s.txn.Rollback() }

// Adopt implements [host.Call].
func (s *session) Adopt(handle hostabi.Handle, from host.Spool) {
	s.needTrigger()
	f, given := s.file(handle), from.(*spool)
	s.txn.Adopt(given.txn)
	size := given.content.Size()
	must(s.writerOf(f).Append(s.reader, &given.content, 0, size))
	s.trigger.unread += size // it comes from outside, like an input
	s.weigh(f)
}

// OnceDurable implements [host.Call].
func (s *session) OnceDurable(done func(committed bool)) {
	s.needTrigger()
	s.work.onceDurable = append(s.work.onceDurable, done)
}

// reportDurable leaves the wait to another goroutine, so that the next session
// can gather what will share the next fsync.
func (s *session) reportDurable(committed bool) {
	waiting, disk := s.work.onceDurable, s.config.Store
	s.work.onceDurable = nil
	report := func() {
		for _, done := range waiting {
			done(committed)
		}
	}
	if !committed {
		report()
	} else if len(waiting) > 0 {
		s.task.run.tasks.Go(func() {
			disk.Sync()
			report()
		})
	}
}
