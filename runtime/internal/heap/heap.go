// Package heap gives memory back to the system after a burst of work. Left to
// itself, an idle Go process would keep it for minutes.
package heap

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"sync/atomic"
	"time"
)

const (
	quiet = time.Second
	// burstBytes is how much the heap must have grown since the last release to be worth another.
	burstBytes = 16 << 20
)

var (
	timer = sync.OnceValue(func() *time.Timer { return time.AfterFunc(quiet, release) })
	// rested is the heap's size after the last release, and unknown during one.
	rested atomic.Int64
)

// ReleaseSoon collects garbage once nobody has called it for a second.
func ReleaseSoon() { timer().Reset(quiet) }

func release() {
	rested.Store(1 << 62)
	runtime.GC() // what a sync.Pool holds outlives one collection
	debug.FreeOSMemory()
	rested.Store(size())
}

// size is the memory that Go has from the system.
func size() int64 {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return int64(samples[0].Value.Uint64() - samples[1].Value.Uint64())
}

// Watch has ReleaseSoon called after any burst, whatever caused it. It looks at
// the heap only when a collection ends, so it costs an idle process nothing.
var Watch = sync.OnceFunc(afterNextCollection)

func afterNextCollection() {
	runtime.AddCleanup(new(*byte), func(struct{}) {
		if size() > rested.Load()+burstBytes {
			ReleaseSoon()
		}
		afterNextCollection()
	}, struct{}{})
}
