package server

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"time"

	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/workspace"
)

const (
	eventStreamType = "text/event-stream"
	eventInterval   = time.Second
)

// statusEvent is a flow at one moment. Status is left out while it does not change.
type statusEvent struct {
	Time     time.Time      `json:"time"`
	Revision int            `json:"revision"`
	Status   *engine.Status `json:"status,omitempty"`
}

// watchStatus ends when the client leaves, its token ends, the flow goes or the server stops.
func watchStatus(r *request) error {
	server, tenant, name := r.server, r.tenant, r.param("flow")
	r.c.Set("X-Accel-Buffering", "no") // or nginx would hold the events back
	return r.stream(eventStreamType, unknownLength, &stream{unbuffered: true, produce: func(w io.Writer) error {
		ticker := time.NewTicker(eventInterval)
		defer ticker.Stop()
		var previous []byte
		for {
			event, exists := server.observe(tenant, name)
			if !exists {
				return nil
			}
			// Neither holds anything that could fail to encode.
			if status, _ := json.Marshal(event.Status); bytes.Equal(status, previous) {
				event.Status = nil
			} else {
				previous = status
			}
			data, _ := json.Marshal(event)
			if _, err := fmt.Fprintf(w, "data: %s\n\n", data); err != nil {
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

func (s *Server) observe(tenant *workspace.Tenant, name string) (event statusEvent, exists bool) {
	revisions, err := tenant.Revisions(name)
	if err != nil || len(revisions) == 0 {
		return event, false
	}
	deployed, err := tenant.Flow(name)
	if err != nil {
		return event, false
	}
	return statusEvent{Time: s.now(), Revision: revisions[0].Revision, Status: new(deployed.Status())}, true
}
