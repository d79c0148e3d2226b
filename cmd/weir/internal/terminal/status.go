package terminal

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weirflow/weir/hostabi/units"
	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/flow"
)

// Status renders what a flow's nodes, connections and services are doing.
func Status(status engine.Status) string {
	table := Table{{"NODE", "TYPE", "IN", "OUT", "FAILURES", "STATE"}}
	for _, node := range status.Nodes {
		table.Add(node.Path, cmp.Or(node.Type, string(node.Kind)), traffic(node.In), traffic(node.Out), count(node.Failures), nodeState(node))
	}
	text := table.String()
	if len(status.Connections) > 0 {
		table = Table{{"CONNECTION", "QUEUED", "PENALIZED", "QUARANTINED", ""}}
		for _, connection := range status.Connections {
			note := ""
			if connection.Full {
				note = "full"
			}
			table.Add(connection.ID, traffic(connection.Queued), count(connection.Penalized), traffic(connection.Quarantined), note)
		}
		text += "\n" + table.String()
	}
	if len(status.Services) > 0 {
		table = Table{{"SERVICE", "TYPE", "STATE", "USED BY"}}
		for _, service := range status.Services {
			table.Add(service.Path, service.Type, string(service.State), strings.Join(service.UsedBy, ", "))
		}
		text += "\n" + table.String()
	}
	return text
}

// Versions renders the digest that each component of a module runs, or "" if there is none.
func Versions(status engine.Status) string {
	table := Table{{"COMPONENT", "VERSION"}}
	add := func(component engine.ComponentStatus) {
		if component.Digest != "" {
			table.Add(component.Path, Digest(component.Digest))
		}
	}
	for _, node := range status.Nodes {
		add(node.ComponentStatus)
	}
	for _, service := range status.Services {
		add(service.ComponentStatus)
	}
	if len(table) == 1 {
		return ""
	}
	return table.String()
}

// LogEntry renders a message of a component on a server.
func LogEntry(entry engine.LogEntry) string {
	return Time(entry.Time) + " " + Line(strings.ToUpper(entry.Level)+" "+entry.Flow+"/"+entry.Component) + ": " + Block(entry.Message) + "\n"
}

// Remarks renders the problems, warnings and recent bulletins in a status.
func Remarks(status engine.Status) string {
	var text strings.Builder
	describe := func(component engine.ComponentStatus) {
		remark := func(message string) { fmt.Fprintln(&text, Block(component.Path+": "+message)) }
		for _, problem := range component.Problems {
			remark(problem)
		}
		for _, warning := range component.Warnings {
			remark("warning: " + warning)
		}
		for _, bulletin := range component.Bulletins {
			remark(bulletin.Time.Local().Format(time.TimeOnly) + " " + bulletin.Level + " " + bulletin.Message)
		}
	}
	for _, node := range status.Nodes {
		describe(node.ComponentStatus)
	}
	for _, service := range status.Services {
		describe(service.ComponentStatus)
	}
	return text.String()
}

// Problems renders a flow's problems as "file:line: problem", which editors can follow.
func Problems(file string, problems flow.Problems) string {
	var text strings.Builder
	for _, problem := range problems {
		place := file
		if problem.Line > 0 {
			place += ":" + strconv.Itoa(problem.Line)
		}
		fmt.Fprintln(&text, Block(place+": "+problem.String()))
	}
	return text.String()
}

// FlowFiles renders a row for each FlowFile.
func FlowFiles(files []engine.FlowFile) string {
	table := Table{{"UUID", "FILENAME", "SIZE", "ENTERED", ""}}
	for _, file := range files {
		note := ""
		if file.Quarantine != nil {
			note, _, _ = strings.Cut(file.Quarantine.Reason, "\n")
		} else if !file.PenaltyExpiresAt.IsZero() {
			note = "penalized until " + Time(file.PenaltyExpiresAt)
		}
		table.Add(file.UUID, file.Attributes["filename"], units.FormatSize(file.Size), Time(file.EntryDate), note)
	}
	return table.String()
}

// FlowFile renders all that is known of a FlowFile but its content.
func FlowFile(file engine.FlowFile) string {
	table := Table{{"Size", units.FormatSize(file.Size)}, {"Entered", Time(file.EntryDate)}, {"Lineage start", Time(file.LineageStartDate)}}
	if !file.PenaltyExpiresAt.IsZero() {
		table.Add("Penalized until", Time(file.PenaltyExpiresAt))
	}
	table.Add("Attributes", "")
	for _, key := range slices.Sorted(maps.Keys(file.Attributes)) {
		table.Add("  "+key, file.Attributes[key])
	}
	if file.Quarantine == nil {
		return table.String()
	}
	return table.String() + "Quarantined: " + Quarantine(file.Quarantine) + "\n"
}

// Quarantine renders why a FlowFile was set aside, with the guest's stack.
func Quarantine(quarantine *engine.Quarantine) string {
	return Block(quarantine.Reason + "\n" + quarantine.Stack)
}

// Time renders a moment in the local zone.
func Time(moment time.Time) string { return moment.Local().Format(time.DateTime) }

func nodeState(node engine.NodeStatus) string {
	switch node.State {
	case engine.StateWorking, engine.StateStopped, engine.StateDisabled:
		return string(node.State)
	case engine.StateIdle:
		if node.Until.IsZero() {
			return "idle"
		}
		return "idle until " + Time(node.Until)
	}
	return string(node.State) + ": " + node.Reason
}

func traffic(t engine.Traffic) string {
	if t.Count == 0 {
		return "0"
	}
	return count(t.Count) + " (" + units.FormatSize(t.Bytes) + ")"
}

func count(n int64) string {
	if n < 1000 {
		return strconv.FormatInt(n, 10)
	}
	return fmt.Sprintf("%s,%03d", count(n/1000), n%1000)
}
