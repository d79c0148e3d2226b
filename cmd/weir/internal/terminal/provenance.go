package terminal

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/weirflow/weir/hostabi/units"
	"github.com/weirflow/weir/runtime/engine"
)

// Story renders the events of one FlowFile.
func Story(events []engine.Event) string {
	table := Table{{"TIME", "EVENT", "FLOW", "COMPONENT", "ID", "DETAILS"}}
	for _, event := range events {
		table.Add(Time(event.Time), event.Type, event.Flow, componentOf(event), event.ID, detailsOf(event))
	}
	return table.String()
}

// Events renders the events of any FlowFiles.
func Events(events []engine.Event) string {
	table := Table{{"TIME", "EVENT", "FLOW", "COMPONENT", "UUID", "ID", "FILENAME"}}
	for _, event := range events {
		table.Add(Time(event.Time), event.Type, event.Flow, componentOf(event), event.UUID, event.ID, event.Filename)
	}
	return table.String()
}

func componentOf(event engine.Event) string { return cmp.Or(event.ComponentName, event.Component) }

func detailsOf(event engine.Event) string {
	if len(event.Parents) == 0 || len(event.Children) == 0 {
		return event.Details
	}
	if event.Children[0] == event.UUID {
		return strings.TrimSpace("from " + someOf(event.Parents, event.Count) + " " + event.Details)
	}
	return strings.TrimSpace("to " + someOf(event.Children, event.Count) + " " + event.Details)
}

func someOf(uuids []string, total int64) string {
	if total <= 1 {
		return uuids[0]
	}
	return uuids[0] + " and " + count(total-1) + " more"
}

// Lineage renders each FlowFile of a graph after its parents.
func Lineage(lineage engine.Lineage) string {
	var parts []string
	files := map[string]engine.Relative{}
	for _, file := range lineage.FlowFiles {
		files[file.UUID] = file
	}
	var render func(uuid string)
	render = func(uuid string) {
		file, pending := files[uuid]
		if !pending {
			return
		}
		delete(files, uuid)
		for _, descent := range lineage.Descents {
			if descent.Child == uuid {
				render(descent.Parent)
			}
		}
		parts = append(parts, relative(file, lineage.Folds))
	}
	for _, file := range lineage.FlowFiles {
		render(file.UUID)
	}
	if lineage.Truncated {
		parts = append(parts, "There are more relatives than fit. Raise --max, or ask for the lineage of one of these.\n")
	}
	return strings.Join(parts, "\n")
}

func relative(file engine.Relative, folds []engine.Fold) string {
	text := Line(strings.TrimSpace(file.UUID+" "+file.Filename)) + "\n" + Story(file.Events)
	if left := file.EventCount - len(file.Events); left > 0 {
		text += count(int64(left)) + " events in the middle are left out; `weir provenance show` lists them.\n"
	}
	for _, fold := range folds {
		if fold.UUID == file.UUID {
			text += "For " + count(fold.Count) + " more of its " + Line(fold.Side) + ", add --expand " + Line(fold.Expand) + "\n"
		}
	}
	return text
}

// EventDetails renders an event, and the FlowFile before and after it.
func EventDetails(details engine.EventDetails) string {
	facts := Table{}
	add := func(name, value string) {
		if value != "" {
			facts.Add(name, value)
		}
	}
	add("Event", details.Type)
	add("Time", Time(details.Time))
	add("FlowFile", details.UUID)
	add("Flow", details.Flow)
	add("Component", componentOf(details.Event))
	add("Came from", details.Connection)
	add("Details", detailsOf(details.Event))
	add("Content before", contentOf(details.Before))
	add("Content after", cmp.Or(contentOf(details.After), details.NotKept))
	add("Replay", cmp.Or(details.NotReplayable, "possible"))
	if details.After == nil {
		return facts.String()
	}
	attributes := Table{{"ATTRIBUTE", "VALUE", "BEFORE"}}
	rows := map[string][]string{}
	for key, value := range details.After.Attributes {
		rows[key] = []string{key, value, ""}
	}
	for _, change := range details.Changes {
		rows[change.Key] = []string{change.Key, valueOr(change.After, "(removed)"), valueOr(change.Before, "(not set)")}
	}
	for _, key := range slices.Sorted(maps.Keys(rows)) {
		attributes.Add(rows[key]...)
	}
	return facts.String() + "\n" + attributes.String()
}

func valueOr(value *string, absent string) string {
	if value == nil {
		return absent
	}
	return cmp.Or(*value, "(empty)")
}

func contentOf(snapshot *engine.Snapshot) string {
	if snapshot == nil {
		return ""
	}
	return units.FormatSize(snapshot.Size) + "; " + cmp.Or(snapshot.NotKept, "kept")
}
