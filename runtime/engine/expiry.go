package engine

import (
	"context"
	"math"
	"time"

	"github.com/weirflow/weir/runtime/store"
)

// sweeper expires the FlowFiles of a connection whose consumer does not get to
// them. It sleeps until the oldest is due.
type sweeper struct {
	stop context.CancelFunc
	done chan struct{}
}

func (f *Flow) startSweeper(c *connection) {
	link := c.link.Load()
	if link.Expiration == 0 {
		return
	}
	ctx, stop := context.WithCancel(context.Background())
	done := make(chan struct{})
	c.sweeper = &sweeper{stop, done}
	go func() {
		defer close(done)
		alarm := alarm{clock: f.clock}
		for rest := (time.Time{}); ctx.Err() == nil; {
			oldest := c.queue.Oldest()
			if oldest == math.MaxInt64 {
				alarm.wait(ctx.Done(), link.arrived, time.Time{})
				continue
			}
			due := time.UnixMilli(max(oldest, 0) + 1).Add(link.Expiration)
			if now := f.clock.Now(); now.Before(due) || now.Before(rest) {
				// Arrivals may be older than what is there.
				alarm.wait(ctx.Done(), link.arrived, latest(due, rest))
				continue
			}
			started := time.Now()
			f.sweep(ctx, c, link)
			// A deep queue takes long to read, so it is read less often.
			rest = f.clock.Now().Add(max(time.Second, 20*time.Since(started)))
		}
	}()
}

func (c *connection) stopSweeper() {
	if c.sweeper != nil {
		c.sweeper.stop()
		<-c.sweeper.done
		c.sweeper = nil
	}
}

func (f *Flow) sweep(ctx context.Context, c *connection, link *link) {
	now, oldest := f.clock.Now().UnixMilli(), int64(math.MaxInt64)
	c.queue.ForgetOldest()
	// Claimed FlowFiles are not seen, and may come back.
	recheck := c.queue.Stats().Claimed > 0
	expired := func(met *store.Scanned) bool {
		if link.expired(&met.Record, now) && ctx.Err() == nil {
			return true
		}
		oldest = min(oldest, met.Entered)
		return false
	}
	for _, lane := range waitingLanes {
		if _, err := f.replace(c.queue, lane, expired, recordEvent(store.EventExpire, "")); err != nil {
			f.logger.Error("could not expire FlowFiles", "connection", c.name(), "error", err)
			recheck = true
		}
	}
	if recheck || c.queue.Stats().Claimed > 0 {
		const recheckAfter = 30 * time.Second
		oldest = min(oldest, now+(recheckAfter-link.Expiration).Milliseconds())
	}
	c.queue.NoteEntry(oldest)
	c.announceRoom()
	f.noteActivity()
}
