// Package growth writes content that may be far larger than what it is made of.
package growth

import (
	"errors"
	"io"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
)

// Content that grows beyond these is measured before it is stored. A bomb
// would otherwise fill the disk quota, be rolled back and come again for ever.
const trustedBytes, trustedFactor = 1 << 20, 32

// ErrTooLarge is what a [Bounded] fails with.
var ErrTooLarge = errors.New("too large")

// Write adds up to most bytes to the target. It may run produce three times,
// which must return its writer's error.
func Write(call host.Call, target hostabi.Handle, sourceSize, most int64, produce func(io.Writer) error) error {
	attempt := func(to io.Writer, most int64) (size int64, err error) {
		out := &Bounded{to, most}
		err = produce(out)
		return most - out.Left, err
	}
	trusted := min(most, trustedBytes+trustedFactor*sourceSize)
	size, err := attempt(call.Writer(target), trusted)
	if !errors.Is(err, ErrTooLarge) || trusted == most {
		return err
	}
	call.Retract(target, size)
	if size, err = attempt(io.Discard, most); err == nil {
		err = Expect(call, size)
	}
	if err == nil {
		_, err = attempt(call.Writer(target), size)
	}
	return err
}

// Expect fails if the disk quota could never hold so much.
func Expect(call host.Call, size int64) error {
	if err := call.ExpectContent(size); err != nil {
		return host.Errorf(hostabi.Limit, "the content expands to too much: %v", err)
	}
	return nil
}

// Bounded refuses a write that is longer than what is left.
type Bounded struct {
	To   io.Writer
	Left int64
}

func (b *Bounded) Write(data []byte) (int, error) {
	if int64(len(data)) > b.Left {
		return 0, ErrTooLarge
	}
	b.Left -= int64(len(data))
	return b.To.Write(data)
}
