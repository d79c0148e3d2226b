package hosttest

import (
	"bytes"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
)

// OnceDurable implements host.Call. There is no disk to wait for.
func (c *Call) OnceDurable(done func(committed bool)) {
	c.finishers = append(c.finishers, func() error {
		done(true)
		return nil
	})
}

// Admit implements host.Component.
func (*Call) Admit() error { return nil }

// Gate implements host.Component.
func (*Call) Gate() host.Gate { return host.OpenGate{} }

// NewSpool implements host.Component.
func (*Call) NewSpool(int64) (host.Spool, error) { return &spool{}, nil }

// Adopt implements host.Call.
func (c *Call) Adopt(file hostabi.Handle, from host.Spool) {
	_, _ = from.(*spool).WriteTo(c.Writer(file)) // a buffer cannot fail
}

type spool struct{ bytes.Buffer }

func (s *spool) Footprint() int { return s.Len() }
func (*spool) Finish() error    { return nil }
func (s *spool) Discard()       { s.Reset() }
