package server

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/workspace"
)

const (
	eventStreamType = "text/event-stream"
	eventInterval   = time.Second
	// streamsPerRole keeps the streams of a tenant's viewers from crowding out its editors.
	streamsPerRole = 100
)

// statusEvent is a flow at one moment. Status is left out while it does not change.
type statusEvent struct {
	Time     time.Time      `json:"time"`
	Revision int            `json:"revision"`
	Status   *engine.Status `json:"status,omitempty"`
}

// watchStatus ends when the client leaves, its token ends, the flow goes or the server stops.
func watchStatus(r *request) error {
	server, tenant, name, watch := r.server, r.tenant, r.param("flow"), r.server.turnsOf(r.tenant).watch
	place := watch.admit(r.token.Role)
	if place == nil {
		return refuse(http.StatusTooManyRequests, "the tenant's tokens of the role %s have %d event streams open, which is the limit", r.token.Role, streamsPerRole)
	}
	r.c.Set("X-Accel-Buffering", "no") // or nginx would hold the events back
	return r.stream(eventStreamType, unknownLength, &stream{unbuffered: true, turn: place, produce: func(w io.Writer) error {
		ticker := time.NewTicker(eventInterval)
		defer ticker.Stop()
		var previous []byte
		for {
			seen := watch.observe(tenant, name, server.now())
			if seen == nil {
				return nil
			}
			event := seen.whole
			if bytes.Equal(seen.status, previous) {
				event = seen.brief
			}
			previous = seen.status
			if _, err := w.Write(event); err != nil {
				return err
			}
			select {
			case <-ticker.C:
			case <-server.accepting.Done():
				return nil
			}
		}
	}})
}

// watch is what the event streams of one tenant share, so that many cost little more than one.
type watch struct {
	places sync.Map // a turn for each role
	mu     sync.Mutex
	recent map[string]*observation
}

// observation is an encoded event, with and without its status.
type observation struct{ whole, brief, status []byte }

// admit gives nil if there is no place left.
func (w *watch) admit(role workspace.Role) turn {
	found, _ := w.places.LoadOrStore(role, make(turn, streamsPerRole))
	select {
	case found.(turn) <- struct{}{}:
		return found.(turn)
	default:
		return nil
	}
}

// observe gives nil if the flow is gone.
func (w *watch) observe(tenant *workspace.Tenant, name string, now time.Time) *observation {
	revisions, err := tenant.Revisions(name)
	if err != nil || len(revisions) == 0 {
		return nil
	}
	deployed, err := tenant.Flow(name)
	if err != nil {
		return nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if seen := w.recent[name]; seen != nil {
		return seen
	}
	// Neither holds anything that could fail to encode.
	head, _ := json.Marshal(statusEvent{Time: now, Revision: revisions[0].Revision})
	status, _ := json.Marshal(deployed.Status())
	seen := &observation{
		whole: fmt.Appendf(nil, "data: %s,\"status\":%s}\n\n", head[:len(head)-1], status),
		brief: fmt.Appendf(nil, "data: %s\n\n", head), status: status,
	}
	w.recent[name] = seen
	time.AfterFunc(eventInterval/2, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.recent, name)
	})
	return seen
}
