package engine

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/weirflow/weir/runtime/store"
)

// EventQuery chooses events. What is left zero chooses all.
type EventQuery struct {
	UUID string
	// Filename is the whole name, or any part of it between two "*".
	Filename string
	Flow     string
	// Component is an ID or a name.
	Component    string
	Types        []string
	Since, Until time.Time
	// After is the Next of the previous page.
	After string
	Most  int
}

// EventPage is a part of a search's result, newest first.
type EventPage struct {
	Events []Event `json:"events"`
	// Next leads to older events. A search that meets its bound on work has one
	// even though its page is not full.
	Next string `json:"next,omitempty"`
}

// Search lists the events that a query chooses.
func (p Provenance) Search(ctx context.Context, query EventQuery) (EventPage, error) {
	q := p.inquire(ctx)
	defer q.end()
	s := &search{inquiry: q, most: query.Most, page: EventPage{Events: []Event{}}}
	filter, err := q.filterFor(&query)
	if err != nil {
		return s.page, err
	}
	var ok bool
	if s.from, s.left, ok = decodePlace(query.After); !ok {
		return s.page, errorf(ErrInvalid, "%q is not a cursor from an earlier search", query.After)
	}
	if query.UUID != "" {
		err = s.inStory(query.UUID, filter)
		return s.page, err
	}
	rest, err := q.Search(filter, s.from, s.inBlock)
	if rest != (store.Place{}) {
		s.page.Next = encodePlace(rest, 0)
	}
	return s.page, err
}

func (q *inquiry) filterFor(query *EventQuery) (*store.Filter, error) {
	filter := &store.Filter{Since: query.Since, Until: query.Until, Filename: query.Filename}
	if name := query.Filename; len(name) > 2 && name[0] == '*' && name[len(name)-1] == '*' {
		filter.Filename, filter.Partial = name[1:len(name)-1], true
	}
	for _, name := range query.Types {
		kind, known := store.ParseEventType(strings.ToUpper(strings.TrimSpace(name)))
		if !known {
			return nil, errorf(ErrInvalid, "%q is not one of the event types, which are: %s", name, strings.Join(store.EventNames(), ", "))
		}
		filter.Types = append(filter.Types, kind)
	}
	if query.Flow == "" && query.Component == "" {
		return filter, nil
	}
	named := map[[2]string]bool{}
	filter.Origin = func(flow, component string) bool {
		if query.Flow != "" && flow != query.Flow {
			return false
		}
		if query.Component == "" || component == query.Component {
			return true
		}
		matches, known := named[[2]string{flow, component}]
		if !known {
			matches = q.nameOf(flow, component) == query.Component
			named[[2]string{strings.Clone(flow), strings.Clone(component)}] = matches
		}
		return matches
	}
	return filter, nil
}

type search struct {
	*inquiry
	most int
	page EventPage
	// The page starts at the run in from, with the first so many of its
	// FlowFiles. If left is 0, it starts with all of from's block.
	from store.Place
	left uint64
}

// add reports false, and ends the page before o, if the page is full.
func (s *search) add(o *occurrence, left uint64) bool {
	if len(s.page.Events) == s.most {
		s.page.Next = encodePlace(o.Place, left)
		return false
	}
	s.page.Events = append(s.page.Events, s.describe(o, relativesInBrief))
	return true
}

func (s *search) inStory(uuid string, filter *store.Filter) error {
	story, err := s.storyOf(uuid)
	if s.left > 0 {
		story = story[:slices.IndexFunc(story, func(o occurrence) bool { return o.Place == s.from })+1]
	}
	for i := len(story) - 1; i >= 0; i-- {
		if filter.Admits(&story[i].Event) && !s.add(&story[i], 1) {
			break
		}
	}
	return err
}

// inBlock lists each run once for each of its FlowFiles, but a JOIN once for its child.
func (s *search) inBlock(runs []store.Event) bool {
	var all []occurrence
	for i := range runs {
		if runs[i].Type == store.EventJoin {
			all = appendOccurrence(all, &runs[i], runs[i].Related)
		} else {
			all = appendOccurrence(all, &runs[i], runs[i].First)
		}
	}
	resumed := s.left > 0 && runs[0].Place.Block == s.from.Block
	if resumed {
		all = all[:slices.IndexFunc(all, func(o occurrence) bool { return o.Place == s.from })+1]
	}
	for i, o := range slices.Backward(all) {
		first, left := o.subject, o.Count
		if o.Type == store.EventJoin {
			left = 1
		} else if resumed && i == len(all)-1 {
			left = min(left, s.left)
		}
		for ; left > 0; left-- {
			if o.subject = first + left - 1; !s.add(&o, left) {
				return false
			}
		}
	}
	return true
}
