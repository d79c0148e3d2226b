package sandbox

import (
	"encoding/binary"
	"fmt"

	"github.com/tetratelabs/wazero/experimental"
)

// memory is an instance's linear memory, mapped outside the Go heap. Its whole
// limit is reserved at once, so it grows in place and views of it stay valid.
type memory struct {
	owner       *instance
	reservation []byte
	bytes       []byte // the part that the guest has
	// refused says that the guest asked for more than the limit.
	refused bool
}

func (m *memory) open(initial, limit int64) (err error) {
	if m.reservation, err = reserve(int(limit)); err != nil {
		return fmt.Errorf("%w: the machine has no room for another instance: %w", ErrMemoryQuota, err)
	}
	m.bytes = m.reservation[:0:0]
	return m.grow(int(initial))
}

func (m *memory) grow(size int) error {
	if size <= len(m.bytes) {
		return nil
	}
	added := m.reservation[len(m.bytes):size]
	if err := m.owner.charge(int64(len(added))); err != nil {
		return err
	}
	if err := commit(added); err != nil {
		return fmt.Errorf("%w: the machine has no more memory: %w", ErrMemoryQuota, err)
	}
	m.bytes = m.reservation[:size:size]
	return nil
}

// close must wait until the guest's call has returned.
func (m *memory) close() error {
	if m.reservation == nil {
		return nil
	}
	reservation := m.reservation
	m.reservation, m.bytes = nil, nil
	return unreserve(reservation)
}

// Allocate hands wazero the memory that was opened for it.
func (m *memory) Allocate(_, _ uint64) experimental.LinearMemory { return m }

// Reallocate serves memory.grow. The limit is the guest's to cope with; a full
// quota is not its fault, and ends the call.
func (m *memory) Reallocate(size uint64) []byte {
	if size > uint64(len(m.reservation)) {
		m.refused = true
		return nil
	}
	if err := m.grow(int(size)); err != nil {
		panic(err)
	}
	return m.bytes
}

// Free does nothing, since wazero may call it during a call, or never.
func (m *memory) Free() {}

// view returns a part of the guest's memory, or ends the call. Both arguments
// are i32 values as wazero passes them, with undefined upper halves.
func (m *memory) view(pointer, length uint64) []byte {
	return m.span(pointer, uint64(uint32(length)))
}

// span is view for a length that the host has worked out.
func (m *memory) span(pointer, length uint64) []byte {
	start := uint64(uint32(pointer))
	if start+length > uint64(len(m.bytes)) {
		panic(badBuffer{start, length, len(m.bytes)})
	}
	return m.bytes[start : start+length : start+length]
}

func (m *memory) putU32(pointer uint64, value int) {
	binary.LittleEndian.PutUint32(m.span(pointer, 4), uint32(value))
}

func (m *memory) putU64(pointer uint64, value int64) {
	binary.LittleEndian.PutUint64(m.span(pointer, 8), uint64(value))
}

type badBuffer struct {
	start, length uint64
	memory        int
}

func (b badBuffer) Error() string {
	return fmt.Sprintf("the host was given a buffer of length %d at address %d, outside the module's memory of %d bytes",
		b.length, b.start, b.memory)
}
