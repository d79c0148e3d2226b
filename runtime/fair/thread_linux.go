package fair

import (
	"time"

	"golang.org/x/sys/unix"
)

const hasThreadClock = true

// threadClock reads the CPU time of the calling thread.
func threadClock() time.Duration {
	var reading unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &reading) // every kernel that Go supports has it
	return time.Duration(reading.Nano())
}
