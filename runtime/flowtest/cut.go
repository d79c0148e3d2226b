package flowtest

import (
	"math/rand/v2"
	"sync"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/store"
)

// CutPoint is a moment just before or after a guest calls a host operation.
type CutPoint struct {
	Operation string
	// Skip is how many calls of the operation pass first.
	Skip  int
	After bool
	// Meanwhile, if set, runs while the power is off.
	Meanwhile func()
}

// PowerCutAt calls act, waits for the flow to reach a point, and cuts the power
// there as PowerCut does. From then on the old engine's operations fail, so it
// has no more effect on the outside.
func (r *Rig) PowerCutAt(point CutPoint, rng *rand.Rand, act func()) {
	r.t.Helper()
	cut, disk := r.fuse, r.disk
	var survivor *store.MemoryDisk
	cut.mutex.Lock()
	cut.point, cut.blow = point, func() { survivor = disk.PowerCut(rng) }
	cut.mutex.Unlock()
	act()
	r.Await("the operation "+point.Operation, func() bool { return cut.pass("", false) != nil })
	r.Shut()
	if point.Meanwhile != nil {
		point.Meanwhile()
	}
	r.disk = survivor
	r.open()
}

// fuse sits between one engine and its operations.
type fuse struct {
	mutex sync.Mutex
	point CutPoint
	blow  func()
	blown bool
}

func (f *fuse) guard(operations host.Operations) host.Operations {
	for name, operation := range operations {
		operations[name] = func(call host.Call, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
			if err := f.pass(name, false); err != nil {
				return nil, err
			}
			defer f.pass(name, true) //nolint:errcheck // the next operation meets it
			return operation(call, arguments, answer)
		}
	}
	return operations
}

// pass blows the fuse if this is its point, and fails once it has blown.
func (f *fuse) pass(operation string, after bool) error {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if !f.blown && f.blow != nil && f.point.Operation == operation && f.point.After == after {
		if f.point.Skip--; f.point.Skip < 0 {
			f.blow()
			f.blown = true
		}
	}
	if f.blown {
		return host.Errorf(hostabi.Failed, "the power is off")
	}
	return nil
}
