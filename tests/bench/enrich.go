//go:build linux

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"time"
)

// enrich drops half of the events by a field, and adds a computed one to the others.
var enrich = workload{
	name: "enrich",
	contenders: []contender{
		{run: timeEnrich("Weir", func(t *trial) error { return t.complete(t.runFlow("enrich")) })},
		{run: timeEnrich("Bento by line", func(t *trial) error { return t.complete(t.bento("enrich")) }), peer: true},
		{run: timeEnrich("Bento, file in memory", func(t *trial) error { return t.complete(t.bento("enrich-whole")) }), peer: true},
	},
	goals: []goal{{figure: "Weir", over: "Bento by line", atLeast: 4}, {figure: "Weir", over: "Bento, file in memory", atLeast: 4}},
}

func timeEnrich(name string, work func(*trial) error) func(*trial) error {
	return func(t *trial) error {
		events, err := t.data.eventFile()
		if err != nil {
			return err
		}
		if events.enriched.count == 0 {
			if events.enriched, err = tallyEnriched(events.path, (*reading).enrich); err != nil {
				return err
			}
		}
		if err := offer(events.path, t.path("in/events")); err != nil {
			return err
		}
		began := time.Now()
		if err := work(t); err != nil {
			return err
		}
		t.record(name, perSecond(events.plain.count, began), "/s")
		got, err := tallyEnriched(t.path("out/events"), func(*reading) bool { return true })
		if err != nil {
			return err
		}
		return events.enriched.check(got)
	}
}

// reading is an event as it is compared. The peer sorts the fields, and spells numbers in its own way.
type reading struct {
	ID                              int
	Time, Device, Site, Level, Note string
	Value, Fahrenheit               float64
}

func (r *reading) enrich() (kept bool) {
	r.Fahrenheit = r.Value*1.8 + 32
	return r.Level == "warn" || r.Level == "error"
}

func tallyEnriched(path string, keep func(*reading) bool) (all tally, err error) {
	lines, err := os.ReadFile(path)
	for line := range bytes.FieldsFuncSeq(lines, func(c rune) bool { return c == '\n' }) {
		var r reading
		if err := json.Unmarshal(line, &r); err != nil {
			return all, fmt.Errorf("%s: %w", path, err)
		}
		if keep(&r) {
			all.add(fmt.Appendf(nil, "%d %q %.3f %.6f", r.ID, []string{r.Time, r.Device, r.Site, r.Level, r.Note}, r.Value, r.Fahrenheit))
		}
	}
	return all, err
}
