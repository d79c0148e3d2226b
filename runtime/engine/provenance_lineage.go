package engine

import (
	"context"
	"iter"
	"slices"
	"strconv"
	"strings"
)

// Lineage is a graph of a FlowFile and its relatives.
type Lineage struct {
	// FlowFiles begins with the one that was asked for.
	FlowFiles []Relative `json:"flowFiles"`
	Descents  []Descent  `json:"descents"`
	Folds     []Fold     `json:"folds"`
	// Truncated means that a bound on the graph's size, or on work, kept out more
	// than the folding would have.
	Truncated bool `json:"truncated,omitempty"`
}

// Relative is a FlowFile of a lineage.
type Relative struct {
	UUID     string `json:"uuid"`
	Filename string `json:"filename,omitempty"`
	// Events are oldest first. Of a long story, they are the first and the last.
	Events     []Event `json:"events"`
	EventCount int     `json:"eventCount"`
}

// Descent leads from a FlowFile to one that was made from it.
type Descent struct {
	Parent string `json:"parent"`
	Child  string `json:"child"`
	Type   string `json:"type"`
}

// Fold stands for the parents or the children of a FlowFile that a lineage leaves out.
type Fold struct {
	UUID string `json:"uuid"`
	// Side is "parents" or "children".
	Side  string `json:"side"`
	Count int64  `json:"count"`
	// Expand is what to add to a query's Expand for more of them.
	Expand string `json:"expand"`
}

// LineageQuery asks for a graph.
type LineageQuery struct {
	UUID string
	// Expand has entries of the form uuid.side.count, which show that many of a
	// FlowFile's parents or children.
	Expand []string
	// Most bounds the number of FlowFiles.
	Most int
}

const (
	// A line of descent shows up to foldWidth FlowFiles for each event.
	// Siblings and other parents show only if there are no more than that.
	foldWidth  = 4
	expandStep = 10
	// storyEnds is how many events are given from each end of a long story.
	storyEnds = 25
)

type side int

const (
	parentSide side = iota
	childSide
)

var sideNames = []string{"parents", "children"}

type branch struct {
	id   uint64
	side side
}

type member struct {
	id    uint64
	story []occurrence
}

// relatives yields the runs on one side, each with the event that links them.
func (m *member) relatives(on side) iter.Seq2[*occurrence, idRun] {
	return func(yield func(*occurrence, idRun) bool) {
		for i := range m.story {
			o := &m.story[i]
			for _, run := range o.relatives {
				if o.IsParent(m.id) == (on == childSide) && !yield(o, run) {
					return
				}
			}
		}
	}
}

func (m *member) count(on side) (count int64) {
	for _, run := range m.relatives(on) {
		count += int64(run.count)
	}
	return count
}

// tracer gathers a lineage, nearest relatives first.
type tracer struct {
	*inquiry
	most     int
	expanded map[branch]int64
	members  []*member
	byID     map[uint64]*member
	// direct has the branches that lead straight away from the first FlowFile,
	// which are followed before those aside.
	direct, aside []branch
	truncated     bool
}

// Lineage traces a FlowFile through splits, clones, merges and replays.
func (p Provenance) Lineage(ctx context.Context, query LineageQuery) (Lineage, error) {
	q := p.inquire(ctx)
	defer q.end()
	t := &tracer{inquiry: q, most: query.Most, expanded: map[branch]int64{}, byID: map[uint64]*member{}}
	for _, entry := range query.Expand {
		if !t.expand(entry) {
			return Lineage{}, errorf(ErrInvalid, "%q is not of the form uuid.parents.count or uuid.children.count", entry)
		}
	}
	id, known := q.idOf(query.UUID)
	if known {
		if err := t.trace(id); err != nil {
			return Lineage{}, err
		}
	}
	if !known || len(t.members[0].story) == 0 {
		return Lineage{}, errorf(ErrNotFound, "provenance has no events of FlowFile %q", query.UUID)
	}
	return t.graph(), nil
}

func (t *tracer) expand(entry string) bool {
	uuid, rest, _ := strings.Cut(entry, ".")
	name, number, _ := strings.Cut(rest, ".")
	id, known := t.idOf(uuid)
	count, err := strconv.ParseInt(number, 10, 32)
	on := branch{id, side(slices.Index(sideNames, name))}
	t.expanded[on] = max(t.expanded[on], count)
	return known && on.side >= 0 && err == nil
}

func (t *tracer) trace(id uint64) error {
	t.direct = []branch{{id, parentSide}, {id, childSide}}
	err := t.meet(id)
	for err == nil && len(t.direct)+len(t.aside) > 0 {
		queue := &t.direct
		if len(t.direct) == 0 {
			queue = &t.aside
		}
		next := (*queue)[0]
		*queue = (*queue)[1:]
		err = t.follow(next, queue)
	}
	return err
}

func (t *tracer) meet(id uint64) error {
	story, err := t.story(id)
	t.byID[id] = &member{id, story}
	t.members = append(t.members, t.byID[id])
	return err
}

// follow meets the relatives on a branch that are to be shown, and queues their own branches.
func (t *tracer) follow(b branch, onward *[]branch) error {
	var event *occurrence
	width, asked := 0, t.expanded[b]
	for o, run := range t.byID[b.id].relatives(b.side) {
		// Each event has its own width, so that a split does not hide a later clone or replay.
		if o != event {
			if event, width = o, foldWidth; onward == &t.aside && o.count() > foldWidth {
				width = 0
			}
		}
		for id := run.first; id < run.first+run.count && (width > 0 || asked > 0); id++ {
			if width, asked = width-1, asked-1; t.byID[id] != nil {
				continue
			}
			if len(t.members) >= t.most || t.Exhausted() {
				t.truncated = true
				return nil
			}
			if err := t.meet(id); err != nil {
				return err
			}
			*onward = append(*onward, branch{id, b.side})
			t.aside = append(t.aside, branch{id, 1 - b.side})
		}
	}
	return nil
}

func (t *tracer) graph() Lineage {
	lineage := Lineage{Descents: []Descent{}, Folds: []Fold{}, Truncated: t.truncated || t.Exhausted()}
	shown := make([]uint64, len(t.members))
	for i, m := range t.members {
		shown[i] = m.id
	}
	slices.Sort(shown)
	linked := map[[2]uint64]bool{}
	for _, m := range t.members {
		lineage.FlowFiles = append(lineage.FlowFiles, t.relative(m))
		for _, on := range []side{parentSide, childSide} {
			hidden := m.count(on)
			for o, run := range m.relatives(on) {
				at, _ := slices.BinarySearch(shown, run.first)
				for ; at < len(shown) && shown[at]-run.first < run.count; at++ {
					hidden--
					pair := [2]uint64{m.id, shown[at]}
					if on == parentSide {
						pair = [2]uint64{shown[at], m.id}
					}
					if !linked[pair] {
						linked[pair] = true
						lineage.Descents = append(lineage.Descents, Descent{t.uuid(pair[0]), t.uuid(pair[1]), o.Type.String()})
					}
				}
			}
			if hidden > 0 {
				uuid, more := t.uuid(m.id), max(m.count(on)-hidden, t.expanded[branch{m.id, on}])+expandStep
				lineage.Folds = append(lineage.Folds, Fold{uuid, sideNames[on], hidden, uuid + "." + sideNames[on] + "." + strconv.FormatInt(more, 10)})
			}
		}
	}
	return lineage
}

func (t *tracer) relative(m *member) Relative {
	relative := Relative{UUID: t.uuid(m.id), Events: []Event{}, EventCount: len(m.story)}
	for i := range m.story {
		if i < storyEnds || i >= len(m.story)-storyEnds {
			event := t.describe(&m.story[i], relativesInBrief)
			relative.Events, relative.Filename = append(relative.Events, event), event.Filename
		}
	}
	return relative
}
