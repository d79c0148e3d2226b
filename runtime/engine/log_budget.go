package engine

import (
	"sync"
	"time"

	"golang.org/x/time/rate"
)

const (
	// logLineBytes stands for what the log adds to each message.
	logLineBytes = 128
	// logBurst is how many seconds' worth of log may be written at once.
	logBurst = 32
	// logNotices is the least time between two notices of lines left out.
	logNotices = 10 * time.Second
)

// logBudget bounds the volume that a tenant adds to the server's log.
type logBudget struct {
	limiter *rate.Limiter

	mu       sync.Mutex
	omitted  int64
	noticeAt time.Time
}

// logBudgets are separate so that a chatty guest cannot hide its own failures.
type logBudgets struct{ guests, engine *logBudget }

func newLogBudgets(bytesPerSecond int) logBudgets {
	burst := int(min(logBurst*int64(bytesPerSecond), 1<<30))
	one := func() *logBudget { return &logBudget{limiter: rate.NewLimiter(rate.Limit(bytesPerSecond), burst)} }
	return logBudgets{one(), one()}
}

// spend reports whether a message may be logged and, from time to time, how
// many have been left out. A nil budget allows all.
func (b *logBudget) spend(now time.Time, bytes int) (allowed bool, omitted int64) {
	if b == nil {
		return true, 0
	}
	allowed = b.limiter.AllowN(now, bytes+logLineBytes)
	b.mu.Lock()
	defer b.mu.Unlock()
	if !allowed {
		b.omitted++
	}
	if b.omitted > 0 && !now.Before(b.noticeAt) {
		omitted, b.omitted, b.noticeAt = b.omitted, 0, now.Add(logNotices)
	}
	return allowed, omitted
}
