package engine

import (
	"context"
	"encoding/base64"
	"encoding/binary"
	"strings"
	"time"

	"github.com/weirflow/weir/runtime/store"
)

// Event is something that happened to a FlowFile.
type Event struct {
	// ID tells it from the FlowFile's other events.
	ID       string    `json:"id"`
	UUID     string    `json:"uuid"`
	Filename string    `json:"filename,omitempty"`
	Type     string    `json:"type"`
	Time     time.Time `json:"time"`
	Flow     string    `json:"flow"`
	// Component is the ID of a node or a connection, and ComponentName its name
	// in the flow as that is now.
	Component     string `json:"component"`
	ComponentName string `json:"componentName,omitempty"`
	Details       string `json:"details,omitempty"`
	// Parents and Children are set for FORK, JOIN, CLONE and REPLAY. A long list
	// is cut short, and Count has its full length.
	Parents  []string `json:"parents,omitempty"`
	Children []string `json:"children,omitempty"`
	Count    int64    `json:"count,omitempty"`
}

// Provenance answers questions on one tenant's FlowFiles, on its share of the CPU.
type Provenance struct{ tenant *Tenant }

// Provenance is the record of what happened to the tenant's FlowFiles.
func (t *Tenant) Provenance() Provenance { return Provenance{t} }

// inquiry is one question to a tenant's history.
type inquiry struct {
	*store.History
	tenant *Tenant
	end    func()
}

func (p Provenance) inquire(ctx context.Context) *inquiry {
	t := p.tenant
	t.config.Store.Sync()
	runner := t.account.CPU().NewRunner()
	runner.Start(ctx)
	return &inquiry{History: t.disk.History(runner.Pace), tenant: t, end: runner.Stop}
}

func (q *inquiry) uuid(id uint64) string { return q.tenant.config.Store.UUID(id).String() }

// idOf takes a uuid as it may have been pasted.
func (q *inquiry) idOf(uuid string) (uint64, bool) {
	return q.tenant.config.Store.ID(strings.TrimSpace(uuid))
}

// nameOf is "" for a component that is gone.
func (q *inquiry) nameOf(flow, component string) string {
	f := q.tenant.Flow(flow)
	if f == nil {
		return ""
	}
	g := f.graph.Load()
	if n := g.nodeByID[component]; n != nil {
		return n.wiring.Load().plan.Name
	}
	if c := g.connectionByID[component]; c != nil {
		return c.name()
	}
	return ""
}

// occurrence is an event as one FlowFile had it. If that is the one FlowFile
// that many came from or went into, the event may be stored as several runs.
type occurrence struct {
	store.Event
	subject uint64
	// relatives are the FlowFiles at the event's other end.
	relatives []idRun
}

func (o *occurrence) count() (count int64) {
	for _, run := range o.relatives {
		count += int64(run.count)
	}
	return count
}

// filename is "" where the stored one is a relative's.
func (o *occurrence) filename() string {
	if o.IsParent(o.subject) {
		return ""
	}
	return o.Filename
}

func sameOccasion(a, b *store.Event) bool {
	return a.Type == b.Type && a.Related == b.Related && a.Time.Equal(b.Time) && a.Component == b.Component && a.Flow == b.Flow
}

// appendOccurrence adds a run, as it concerns the subject.
func appendOccurrence(story []occurrence, run *store.Event, subject uint64) []occurrence {
	o := occurrence{Event: *run, subject: subject}
	switch last := len(story) - 1; {
	case run.Related == 0:
	case run.Related != subject:
		o.relatives = []idRun{{run.Related, 1}}
	case last >= 0 && sameOccasion(&story[last].Event, run):
		story[last].relatives = append(story[last].relatives, idRun{run.First, run.Count})
		return story
	default:
		o.relatives = []idRun{{run.First, run.Count}}
	}
	return append(story, o)
}

// story gives a FlowFile's events, oldest first.
func (q *inquiry) story(id uint64) ([]occurrence, error) {
	runs, err := q.Of(id)
	var story []occurrence
	name := ""
	for i := range runs {
		story = appendOccurrence(story, &runs[i], id)
	}
	// An event that is stored under a relative's name gets the FlowFile's last.
	for i := range story {
		if own := story[i].filename(); own != "" {
			name = own
		}
		story[i].Filename = name
	}
	return story, err
}

func (q *inquiry) storyOf(uuid string) ([]occurrence, error) {
	id, known := q.idOf(uuid)
	if !known {
		return nil, nil
	}
	return q.story(id)
}

// describe lists up to most relatives.
func (q *inquiry) describe(o *occurrence, most int) Event {
	event := Event{
		ID: encodePlace(o.Place, 0), UUID: q.uuid(o.subject), Filename: strings.Clone(o.Filename), Type: o.Type.String(), Time: o.Time,
		Flow: strings.Clone(o.Flow), Component: strings.Clone(o.Component), ComponentName: q.nameOf(o.Flow, o.Component), Details: strings.Clone(o.Details),
	}
	if o.Related == 0 {
		return event
	}
	var relatives []string
	event.Count = o.count()
	for _, run := range o.relatives {
		for offset := uint64(0); offset < run.count && len(relatives) < most; offset++ {
			relatives = append(relatives, q.uuid(run.first+offset))
		}
	}
	if event.Parents, event.Children = []string{event.UUID}, relatives; !o.IsParent(o.subject) {
		event.Parents, event.Children = event.Children, event.Parents
	}
	return event
}

// These are how many relatives an event lists, alone and among many.
const (
	relativesInFull  = 100
	relativesInBrief = 3
)

// Events returns up to most events of a FlowFile, oldest first.
func (p Provenance) Events(ctx context.Context, uuid string, most int) ([]Event, error) {
	q := p.inquire(ctx)
	defer q.end()
	story, err := q.storyOf(uuid)
	events := make([]Event, min(len(story), most))
	for i := range events {
		events[i] = q.describe(&story[i], relativesInFull)
	}
	return events, err
}

// encodePlace names a run, and a number of its FlowFiles.
func encodePlace(at store.Place, count uint64) string {
	var data []byte
	for _, number := range []uint64{uint64(at.Time), at.Block, uint64(at.Left), count} {
		data = binary.AppendUvarint(data, number)
	}
	return base64.RawURLEncoding.EncodeToString(append([]byte{0}, data...)) // so that it never begins like a flag
}

func decodePlace(text string) (at store.Place, count uint64, ok bool) {
	data, err := base64.RawURLEncoding.DecodeString(text)
	var numbers [5]uint64
	for i := range numbers {
		number, size := binary.Uvarint(data)
		if err != nil || size <= 0 {
			return at, 0, text == ""
		}
		numbers[i], data = number, data[size:]
	}
	return store.Place{Time: int64(numbers[1]), Block: numbers[2], Left: int(numbers[3])}, numbers[4], true
}
