package engine

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/store"
)

// An idempotency key is state of its port, so it commits with the FlowFiles.
// Keys are filed under their day, which lets old ones be dropped as a range.
const (
	keyLife  = 24 * time.Hour
	keyBytes = 256
)

type idempotency struct {
	mu sync.Mutex
	// busy has the keys of the requests under way.
	busy map[[2]string]chan struct{}
	// prunedOn has the day on which each port's old keys were last dropped.
	prunedOn map[string]string
	pruning  sync.WaitGroup
}

func dayOf(t time.Time) string { return t.UTC().Format("2006-01-02 ") }

// claim waits until no other request uses a key.
func (i *idempotency) claim(ctx context.Context, port, key string) (release func(), err error) {
	if len(key) > keyBytes {
		return nil, errorf(ErrInvalid, "an idempotency key must not exceed %d bytes", keyBytes)
	}
	name, done := [2]string{port, key}, make(chan struct{})
	for {
		i.mu.Lock()
		other := i.busy[name]
		if other == nil {
			if i.busy == nil {
				i.busy, i.prunedOn = map[[2]string]chan struct{}{}, map[string]string{}
			}
			i.busy[name] = done
		}
		i.mu.Unlock()
		if other == nil {
			return func() {
				i.mu.Lock()
				defer i.mu.Unlock()
				delete(i.busy, name)
				close(done)
			}, nil
		}
		select {
		case <-other:
		case <-ctx.Done():
			return nil, errorf(ErrConflict, "another request with this idempotency key is under way")
		}
	}
}

// recall fills in what an earlier request with the key sent. That is on disk,
// since the request kept the key claimed until it was.
func (in *Intake) recall(key string) (bool, error) {
	now := in.flow.clock.Now()
	for _, day := range [...]string{dayOf(now), dayOf(now.Add(-keyLife))} {
		stored, err := in.txn.State(day + key)
		if errors.Is(err, store.ErrNotFound) {
			continue
		}
		if err != nil {
			return false, fmt.Errorf("look up the idempotency key: %w", err)
		}
		fields := hostabi.ReadFields(stored)
		if now.Sub(time.UnixMilli(fields.Int())) > keyLife {
			continue
		}
		for in.total.Count = fields.Int(); fields.More(); {
			in.ids = append(in.ids, uint64(fields.Int()))
		}
		return true, nil
	}
	return false, nil
}

func (in *Intake) remember(key string) error {
	f, now := in.flow, in.flow.clock.Now()
	stored := hostabi.Fields(nil).Int(now.UnixMilli()).Int(in.total.Count)
	for _, id := range in.ids {
		stored = stored.Int(int64(id))
	}
	i, port, today := &f.idempotency, in.port.id, dayOf(now)
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.prunedOn[port] != today {
		i.prunedOn[port] = today
		i.pruning.Go(func() {
			if err := f.tenant.disk.ClearState(f.name, port, dayOf(now.Add(-keyLife))); err != nil {
				f.logger.Error("could not drop old idempotency keys", "port", port, "error", err)
			}
		})
	}
	return in.txn.SetState(today+key, stored)
}
