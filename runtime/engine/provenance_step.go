package engine

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/weirflow/weir/runtime/store"
)

// EventDetails is an event, and the FlowFile on either side of the session that it was part of.
type EventDetails struct {
	Event
	// Connection is the ID of the one that the FlowFile came from. It and Before
	// are absent if the session made the FlowFile.
	Connection string            `json:"connection,omitempty"`
	Before     *Snapshot         `json:"before,omitempty"`
	After      *Snapshot         `json:"after,omitempty"`
	Changes    []AttributeChange `json:"changes"`
	// NotKept says why there is no After, and NotReplayable why Replay would refuse.
	NotKept       string `json:"notKept,omitempty"`
	NotReplayable string `json:"notReplayable,omitempty"`
}

// Snapshot is a FlowFile as it was.
type Snapshot struct {
	Attributes map[string]string `json:"attributes"`
	Size       int64             `json:"size"`
	// NotKept says why the content cannot be read.
	NotKept string `json:"notKept,omitempty"`
}

// AttributeChange is an attribute that was added, changed or removed. It lacks a value where the attribute did.
type AttributeChange struct {
	Key    string  `json:"key"`
	Before *string `json:"before,omitempty"`
	After  *string `json:"after,omitempty"`
}

const (
	stepNotKept = "the attributes and content were not kept, since the component was handling more FlowFiles than provenance keeps in full"
	onlyCopied  = "a replay leaves the original as it is; the attributes and content are with the copy's event"
	madeHere    = "the FlowFile was made in this step, so it came from no queue; replay a later event, or its parent's"
)

var contentNotKept = map[store.Keeping]string{
	store.TooMany:  "the content was not kept, since the component was handling more than provenance keeps",
	store.TooLarge: "the content was not kept, since it is larger than provenance has room for",
	store.GivenUp:  "the content is no longer kept, since its room was needed or its time was up",
}

// step is an event with what was kept of it, which may be nil.
type step struct {
	*store.Step
	tenant *Tenant
	event  Event
	id     uint64
}

func (s *step) whyNotKept() string {
	if s.event.Type == store.EventReplay.String() && !slices.Contains(s.event.Children, s.event.UUID) {
		return onlyCopied
	}
	return stepNotKept
}

func (p Provenance) step(ctx context.Context, uuid, event string) (*step, error) {
	q := p.inquire(ctx)
	defer q.end()
	story, err := q.storyOf(uuid)
	if err != nil {
		return nil, err
	}
	index := slices.IndexFunc(story, func(o occurrence) bool { return encodePlace(o.Place, 0) == event })
	if index < 0 {
		return nil, errorf(ErrNotFound, "provenance has no event %q of FlowFile %q", event, uuid)
	}
	o := &story[index]
	kept, err := q.Step(&o.Event, o.subject)
	if kept != nil {
		// Leaving the quarantine, a record still has its reason.
		if takeQuarantine(&kept.After.Attributes); kept.Before != nil {
			takeQuarantine(&kept.Before.Attributes)
		}
	}
	return &step{kept, p.tenant, q.describe(o, relativesInFull), o.subject}, err
}

// Details describes one of a FlowFile's events.
func (p Provenance) Details(ctx context.Context, uuid, event string) (details EventDetails, err error) {
	s, err := p.step(ctx, uuid, event)
	if err != nil {
		return details, err
	}
	details = EventDetails{Event: s.event, Changes: []AttributeChange{}}
	if _, _, err := s.source(); err != nil {
		details.NotReplayable = err.Error()
	}
	if s.Step == nil {
		details.NotKept = s.whyNotKept()
		return details, nil
	}
	if details.After, err = s.snapshot(s.After); err != nil || s.Before == nil {
		return details, err
	}
	if details.Before, err = s.snapshot(s.Before); err != nil {
		return details, err
	}
	if details.NotReplayable == "" {
		details.NotReplayable = details.Before.NotKept
	}
	details.Connection, details.Changes = s.Queue, changesBetween(details.Before.Attributes, details.After.Attributes)
	return details, nil
}

func (s *step) snapshot(v *store.Version) (*Snapshot, error) {
	keeping, err := s.tenant.disk.UseContent(v, func(*store.Content) error { return nil })
	snapshot := &Snapshot{Attributes: maps.Collect(v.Attributes.All()), Size: v.Size(), NotKept: contentNotKept[keeping]}
	snapshot.Attributes[attributeUUID] = s.event.UUID
	return snapshot, err
}

func changesBetween(before, after map[string]string) []AttributeChange {
	valueIn := func(attributes map[string]string, key string) *string {
		if value, found := attributes[key]; found {
			return &value
		}
		return nil
	}
	changes, either := []AttributeChange{}, maps.Clone(before)
	maps.Copy(either, after)
	for _, key := range slices.Sorted(maps.Keys(either)) {
		if c := (AttributeChange{key, valueIn(before, key), valueIn(after, key)}); c.Before == nil || c.After == nil || *c.Before != *c.After {
			changes = append(changes, c)
		}
	}
	return changes
}

func (s *step) read(v *store.Version, use func(io.Reader) error) error {
	keeping, err := s.tenant.disk.UseContent(v, func(c *store.Content) error { return use(s.tenant.config.Store.NewReader().Open(c)) })
	if err == nil && keeping != store.Kept {
		return errorf(ErrConflict, "%s", contentNotKept[keeping])
	}
	return err
}

// KeptContent is a FlowFile's content on one side of an event.
type KeptContent struct {
	Filename string
	Size     int64
	// Read passes it to use, unless it has been given up meanwhile.
	Read func(use func(io.Reader) error) error
}

// Content finds the content from before or after an event.
func (p Provenance) Content(ctx context.Context, uuid, event string, before bool) (KeptContent, error) {
	s, err := p.step(ctx, uuid, event)
	switch {
	case err != nil:
		return KeptContent{}, err
	case s.Step == nil:
		return KeptContent{}, errorf(ErrConflict, "%s", s.whyNotKept())
	case before && s.Before == nil:
		return KeptContent{}, errorf(ErrConflict, "the FlowFile was made in this step, so it has no content from before")
	}
	v := s.After
	if before {
		v = s.Before
	}
	filename, _ := v.Attributes.Get(attributeFilename)
	read := func(use func(io.Reader) error) error { return s.read(v, use) }
	return KeptContent{filename, v.Size(), read}, read(func(io.Reader) error { return nil })
}

// source finds the connection that a replay would go to.
func (s *step) source() (*Flow, *connection, error) {
	if s.Step == nil {
		return nil, nil, errorf(ErrConflict, "%s", s.whyNotKept())
	}
	if s.Before == nil {
		return nil, nil, errorf(ErrConflict, madeHere)
	}
	if f := s.tenant.Flow(s.event.Flow); f != nil {
		if c := f.graph.Load().connectionByID[s.Queue]; c != nil {
			return f, c, nil
		}
	}
	return nil, nil, errorf(ErrConflict, "connection %q of flow %q, which the FlowFile came from, is gone", s.Queue, s.event.Flow)
}

// Replayed is the copy that a replay has queued.
type Replayed struct {
	UUID       string `json:"uuid"`
	Flow       string `json:"flow"`
	Connection string `json:"connection"`
}

// Replay puts a copy of a FlowFile, as it was before an event, at the back of
// the queue that it came from. It returns once the copy is on disk.
func (p Provenance) Replay(ctx context.Context, uuid, event string) (Replayed, error) {
	s, err := p.step(ctx, uuid, event)
	if err != nil {
		return Replayed{}, err
	}
	f, c, err := s.source()
	if err != nil {
		return Replayed{}, err
	}
	txn, now := s.tenant.disk.NewTxn(f.name, s.Queue), f.clock.Now().UnixMilli()
	r := store.Record{ID: txn.NewID(), Lineage: s.Lineage, LineageStart: s.LineageStart, Entered: now, Queued: now, Attributes: s.Before.Attributes}
	if r.Content, err = s.copyInto(txn); err == nil {
		txn.Trace(store.Claim{}, &r)
		txn.Event(store.EventReplay, r.ID, s.id, fmt.Sprintf("of %s at %s", s.event.Type, s.event.Component))
		err = f.commitTo(c, txn, &r)
	}
	if err != nil {
		txn.Rollback()
		return Replayed{}, err
	}
	f.store.Sync()
	c.announceArrival()
	return Replayed{f.store.UUID(r.ID).String(), f.name, s.Queue}, nil
}

// copyInto is intake like any other, since the kept content took no room from data.
func (s *step) copyInto(txn *store.Txn) (store.Content, error) {
	var writer store.Writer
	writer.Reset(txn)
	err := s.read(s.Before, func(content io.Reader) error {
		if err := s.tenant.outside.admit(); err != nil {
			return err
		}
		_, err := io.Copy(&writer, content)
		return err
	})
	if err != nil {
		return store.Content{}, err
	}
	return writer.Finish()
}

// commitTo adds a record to a connection, unless an edit has removed that.
func (f *Flow) commitTo(c *connection, txn *store.Txn, r *store.Record) error {
	f.edits.RLock()
	defer f.edits.RUnlock()
	if f.closed || f.graph.Load().connectionByID[c.link.Load().ID] != c {
		return errorf(ErrConflict, "connection %q is gone", c.name())
	}
	var rank []byte
	if err := c.put(txn, r, 0, &rank); err != nil {
		return err
	}
	txn.Commit()
	f.noteActivity()
	return nil
}
