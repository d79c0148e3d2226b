// Package heap gives memory back to the system after a burst of work. Left to
// itself, an idle Go process would keep it for minutes.
package heap

import (
	"runtime/debug"
	"sync"
	"time"
)

const quiet = time.Second

var timer = sync.OnceValue(func() *time.Timer { return time.AfterFunc(quiet, debug.FreeOSMemory) })

// ReleaseSoon collects garbage once nobody has called it for a second.
func ReleaseSoon() { timer().Reset(quiet) }
