package engine

import (
	"errors"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weirflow/weir/runtime/sandbox"
)

// meter has what a node or a service has used. It outlives restarts.
type meter struct {
	// cpu is in nanoseconds.
	cpu atomic.Int64

	mu    sync.Mutex
	traps map[sandbox.TrapKind]int64
}

func (m *meter) countIfTrap(err error) {
	trap, trapped := errors.AsType[*sandbox.Trap](err)
	if !trapped {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.traps == nil {
		m.traps = map[sandbox.TrapKind]int64{}
	}
	m.traps[trap.Kind]++
}

// read adds the memory of the component that runs, if one does.
func (m *meter) read(running *component) Consumption {
	m.mu.Lock()
	used := Consumption{CPUSeconds: time.Duration(m.cpu.Load()).Seconds(), Traps: maps.Clone(m.traps)}
	m.mu.Unlock()
	if running == nil {
		return used
	}
	if running.guest != nil {
		used.MemoryBytes, used.SharedMemoryBytes = running.guest.Memory()
	}
	used.MemoryBytes += running.kept.Load()
	return used
}
