//go:build linux

package main

import (
	"fmt"
	"slices"
	"syscall"
	"time"

	"github.com/weirflow/weir/client"
	"github.com/weirflow/weir/runtime/engine"
)

const slowestLineage = "Slowest lineage"

// lineage queries ten million events: five for each line of four files. Each
// line is given a filename of its own, so that most events cannot be stored as runs.
var lineage = workload{
	name:       "lineage",
	contenders: []contender{{run: timeLineage}},
	goals:      []goal{{figure: slowestLineage, under: 100}},
	footprint:  true,
}

func fillProvenance(t *trial) (bundles int, err error) {
	const files, eventsPerLine = 4, 5
	events, err := t.data.eventFile()
	if err != nil {
		return 0, err
	}
	for i := range files {
		if err := offer(events.path, t.path(tenantHome, fmt.Sprint("in/events-", i))); err != nil {
			return 0, err
		}
	}
	s, err := t.deploy("lineage", nil)
	if err != nil {
		return 0, err
	}
	if err := s.start(""); err != nil {
		return 0, err
	}
	lines := files * events.plain.count
	if err := s.await(func(status engine.Status) bool { return taken(status, "merge") == lines }); err != nil {
		return 0, err
	}
	t.record("Events", float64(lines*eventsPerLine), "")
	return lines / binEntries, s.Stop(syscall.SIGTERM)
}

func timeLineage(t *trial) error {
	bundles, err := fillProvenance(t)
	if err != nil {
		return err
	}
	s, err := t.serve() // so that nothing is cached in the process
	if err != nil {
		return err
	}
	began := time.Now()
	joins, err := s.searchAll(client.EventSearch{Types: "JOIN"})
	if err != nil {
		return err
	}
	t.record("Search of every event by type", time.Since(began).Seconds(), "s")
	if len(joins) != bundles {
		return fmt.Errorf("provenance has %d of the %d merges", len(joins), bundles)
	}
	var times []float64
	for _, join := range joins {
		// The merged FlowFile leads to one of its lines, and that to its file.
		for uuid := join.UUID; uuid != ""; {
			began := time.Now()
			graph, err := s.Lineage(t.ctx, engine.LineageQuery{UUID: uuid})
			times = append(times, time.Since(began).Seconds()*1000)
			if err != nil {
				return err
			}
			if uuid, err = checkLineage(&graph); err != nil {
				return err
			}
		}
	}
	slices.Sort(times)
	t.record("Median lineage", times[len(times)/2], "ms")
	t.record(slowestLineage, times[len(times)-1], "ms")
	return s.Stop(syscall.SIGTERM)
}

func (s *server) searchAll(search client.EventSearch) (events []engine.Event, err error) {
	for more := true; more; more = search.After != "" {
		page, err := s.SearchEvents(s.ctx, search)
		if err != nil {
			return nil, err
		}
		events, search.After = append(events, page.Events...), page.Next
	}
	return events, nil
}

// checkLineage makes sure that a graph leads from a file to a merge, and gives
// a parent of its first FlowFile, if that has one.
func checkLineage(graph *engine.Lineage) (parent string, err error) {
	types := map[string]bool{}
	for _, file := range graph.FlowFiles {
		for _, event := range file.Events {
			types[event.Type] = true
		}
	}
	uuid := graph.FlowFiles[0].UUID
	if graph.Truncated || !types["RECEIVE"] || !types["ATTRIBUTES_MODIFIED"] || !types["JOIN"] {
		return "", fmt.Errorf("the lineage of %s is not whole: it has %v", uuid, types)
	}
	for _, descent := range graph.Descents {
		if descent.Child == uuid {
			parent = descent.Parent
		}
	}
	return parent, nil
}
