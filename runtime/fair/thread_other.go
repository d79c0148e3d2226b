//go:build !linux

package fair

import "time"

const hasThreadClock = false

func threadClock() time.Duration { return 0 }
