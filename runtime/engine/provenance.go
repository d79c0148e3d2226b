package engine

import (
	"time"

	"github.com/weirflow/weir/runtime/store"
)

// Event is something that happened to a FlowFile.
type Event struct {
	Type string    `json:"type"`
	Time time.Time `json:"time"`
	Flow string    `json:"flow"`
	// Component is the ID of a node or a connection.
	Component string `json:"component"`
	Details   string `json:"details,omitempty"`
	// Parents and Children are set for FORK, JOIN and CLONE. A long list is cut
	// short, and Count has its full length.
	Parents  []string `json:"parents,omitempty"`
	Children []string `json:"children,omitempty"`
	Count    int64    `json:"count,omitempty"`
}

// Provenance returns up to most events of a FlowFile, oldest first.
func (t *Tenant) Provenance(uuid string, most int) ([]Event, error) {
	const mostListed = 100
	ids := t.config.Store
	id, known := ids.ID(uuid)
	if !known {
		return nil, nil
	}
	stored, err := t.disk.Events(id, most)
	events := make([]Event, len(stored))
	for i, e := range stored {
		events[i] = Event{Type: e.Type.String(), Time: e.Time, Flow: e.Flow, Component: e.Component, Details: e.Details}
		if e.Related == 0 {
			continue
		}
		related, run := []string{ids.UUID(e.Related).String()}, []string(nil)
		for offset := range min(e.Count, mostListed) {
			run = append(run, ids.UUID(e.First+offset).String())
		}
		events[i].Parents, events[i].Children, events[i].Count = related, run, int64(e.Count)
		if e.Type == store.EventJoin {
			events[i].Parents, events[i].Children = run, related
		}
	}
	return events, err
}
