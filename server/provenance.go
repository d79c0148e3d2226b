package server

import (
	"cmp"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/weirflow/weir/hostabi/units"
	"github.com/weirflow/weir/runtime/engine"
)

const momentForms = "a time such as 2027-01-31T09:30:00Z, a date, or how long ago, such as 15m"

var (
	eventsMax = &parameter{name: "max", kind: kindCount, fallback: 1000, least: 1, most: 10_000, description: "The most events to list."}

	searchUUID      = &parameter{name: "uuid", kind: kindText, description: "Only this FlowFile's events."}
	searchFilename  = &parameter{name: "filename", kind: kindText, description: "The whole filename, or any part of it between two `*`."}
	searchFlow      = &parameter{name: "flow", kind: kindText, description: "Only this flow's events."}
	searchComponent = &parameter{name: "component", kind: kindText, description: "The id or name of a node or a connection."}
	searchType      = &parameter{name: "type", kind: kindText, description: "Event types, separated by commas."}
	searchSince     = &parameter{name: "since", kind: kindText, description: "The earliest moment: " + momentForms + "."}
	searchUntil     = &parameter{name: "until", kind: kindText, description: "The latest moment, in the forms of `since`."}
	searchMax       = &parameter{name: "max", kind: kindCount, fallback: 100, least: 1, most: 1000, description: "The most events to list."}

	lineageExpand = &parameter{name: "expand", kind: kindText, description: "The `expand` values of folds, separated by commas."}
	lineageMax    = &parameter{name: "max", kind: kindCount, fallback: 100, least: 1, most: 500, description: "The most FlowFiles in the graph."}
	contentBefore = &parameter{name: "before", kind: kindFlag, description: "Give the content from before the event instead of after it."}
)

func provenanceRoutes() []route {
	const (
		path      = tenantPath + "/provenance"
		eventPath = path + "/{uuid}/events/{event}"
	)
	return []route{{
		method: http.MethodGet, path: path, id: "searchProvenance", permission: edit, handle: searchProvenance,
		summary: "Search events, newest first", gives: asJSON(engine.EventPage{}),
		query: []*parameter{searchUUID, searchFilename, searchFlow, searchComponent, searchType, searchSince, searchUntil, pageAfter, searchMax},
	}, {
		method: http.MethodGet, path: path + "/{uuid}", id: "getProvenance", permission: edit, handle: readProvenance,
		summary: "List what happened to a FlowFile", query: []*parameter{eventsMax}, gives: asJSON([]engine.Event{}),
	}, {
		method: http.MethodGet, path: path + "/{uuid}/lineage", id: "getLineage", permission: edit, handle: readLineage,
		summary: "Trace a FlowFile through splits, clones and merges", query: []*parameter{lineageExpand, lineageMax}, gives: asJSON(engine.Lineage{}),
	}, {
		method: http.MethodGet, path: eventPath, id: "getEvent", permission: edit, handle: readEvent,
		summary: "Read an event, with the FlowFile before and after it", gives: asJSON(engine.EventDetails{}),
	}, {
		method: http.MethodGet, path: eventPath + "/content", id: "downloadEventContent", permission: edit, handle: downloadEventContent,
		summary: "Download the content from before or after an event", query: []*parameter{contentBefore}, gives: bodies{binaryType: nil},
	}, {
		method: http.MethodPost, path: eventPath + "/replay", id: "replayEvent", permission: edit, handle: replayEvent,
		summary: "Queue a copy of a FlowFile as it was before an event", gives: asJSON(engine.Replayed{}),
	}}
}

func (r *request) list(p *parameter) []string {
	return strings.FieldsFunc(r.text(p), func(character rune) bool { return character == ',' })
}

// moment is zero if the parameter is left out. Without a zone, it is in UTC.
func (r *request) moment(p *parameter) (time.Time, error) {
	text := strings.TrimSpace(r.text(p))
	if text == "" {
		return time.Time{}, nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", time.DateTime, "2006-01-02T15:04", "2006-01-02 15:04", time.DateOnly} {
		if at, err := time.Parse(layout, text); err == nil {
			return at, nil
		}
	}
	ago, err := units.ParseDuration(text)
	if err != nil {
		return time.Time{}, refuse(http.StatusBadRequest, "%s: %q is not %s", p.name, text, momentForms)
	}
	return time.Now().Add(-ago), nil
}

func searchProvenance(r *request) (err error) {
	query := engine.EventQuery{
		UUID: r.text(searchUUID), Filename: r.text(searchFilename), Flow: r.text(searchFlow), Component: r.text(searchComponent),
		Types: r.list(searchType), After: r.text(pageAfter), Most: r.count(searchMax),
	}
	if query.Since, err = r.moment(searchSince); err != nil {
		return err
	}
	if query.Until, err = r.moment(searchUntil); err != nil {
		return err
	}
	return r.result(r.tenant.Provenance().Search(r.context(), query))
}

func readProvenance(r *request) error {
	return r.result(r.tenant.Provenance().Events(r.context(), r.param("uuid"), r.count(eventsMax)))
}

func readLineage(r *request) error {
	query := engine.LineageQuery{UUID: r.param("uuid"), Expand: r.list(lineageExpand), Most: r.count(lineageMax)}
	return r.result(r.tenant.Provenance().Lineage(r.context(), query))
}

func readEvent(r *request) error {
	return r.result(r.tenant.Provenance().Details(r.context(), r.param("uuid"), r.param("event")))
}

func downloadEventContent(r *request) error {
	content, err := r.tenant.Provenance().Content(r.context(), r.param("uuid"), r.param("event"), r.flag(contentBefore))
	if err != nil {
		return err
	}
	r.attachAs(cmp.Or(content.Filename, r.param("uuid")))
	return r.stream(binaryType, content.Size, &stream{produce: func(w io.Writer) error {
		return content.Read(func(kept io.Reader) error {
			_, err := io.Copy(w, kept)
			return err
		})
	}})
}

func replayEvent(r *request) error {
	replayed, err := r.tenant.Provenance().Replay(r.context(), r.param("uuid"), r.param("event"))
	if err == nil {
		r.note("queued %s on %s in %s", replayed.UUID, replayed.Connection, replayed.Flow)
	}
	return r.result(replayed, err)
}
