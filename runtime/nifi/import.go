package nifi

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/weirflow/weir/hostabi/units"
	"github.com/weirflow/weir/runtime/flow"
	"github.com/weirflow/weir/runtime/flow/outline"
)

const (
	// Files that may unpack to more than largeFileBytes are read one at a time.
	largeFileBytes = 256 * units.KiB
	// maxPath bounds what a message repeats of the groups around a component.
	maxPath = 1000
)

var readingLargeFile sync.Mutex

// refusedProperty matches what validation says of a property, or a choice for one, that Weir lacks.
var refusedProperty = regexp.MustCompile(`^(?:\w+ has|there is) no property "(.*?)"|^property "(.*?)"(?: is not supported|: ".*" is not allowed)`)

// Imported is a flow in Weir's own format.
type Imported struct {
	YAML []byte

	format   Format
	findings *findings
	parts    map[*outline.Identity]part
	// starts has each part that has an id, in the order of YAML's lines.
	starts []start
}

type part struct {
	path, typeName string
	disabled       bool
}

type start struct {
	line  int
	about *outline.Identity
}

// Name gives the name of the flow in a file, which may be empty. Its error is as Import's.
func Name(source []byte) (string, error) {
	d, err := parse(source)
	if err != nil {
		return "", asProblems(err)
	}
	return d.name, nil
}

// Import translates a file of any Format for the types of a catalog. It fails,
// with flow.Problems, only if the file cannot be read: what Weir lacks stays in
// the flow, and makes it invalid.
func Import(source []byte, catalog flow.Catalog) (*Imported, error) {
	if len(source) > largeFileBytes || bytes.HasPrefix(source, gzipStart) {
		readingLargeFile.Lock()
		defer readingLargeFile.Unlock()
	}
	d, err := parse(source)
	if err != nil {
		return nil, asProblems(err)
	}
	r := read(d)
	if len(r.taken) > flow.MaxMembers {
		return nil, asProblems(fmt.Errorf("the flow has more than the limit of %d components, connections and groups", flow.MaxMembers))
	}
	adapt(r, catalog)
	imported := &Imported{format: d.format, findings: r.findings, parts: listParts(r.flow)}
	if imported.YAML, err = r.flow.YAML(flow.MaxFileBytes); err != nil {
		return nil, asProblems(err)
	}
	imported.findStarts()
	return imported, nil
}

func asProblems(err error) flow.Problems {
	if problems, ok := errors.AsType[flow.Problems](err); ok {
		return problems
	}
	return flow.Problems{{Message: err.Error()}}
}

func listParts(root *outline.Group) map[*outline.Identity]part {
	parts := map[*outline.Identity]part{&root.Identity: {}}
	for g := range root.All() {
		prefix := parts[&g.Identity].path
		if len(prefix) > maxPath {
			prefix = "…" + strings.ToValidUTF8(prefix[len(prefix)-maxPath:], "")
		}
		if prefix != "" {
			prefix += "/"
		}
		for _, child := range g.Groups {
			parts[&child.Identity] = part{path: prefix + cmp.Or(child.Name, child.ID)}
		}
		for _, c := range slices.Concat(g.Services, g.Nodes()) {
			parts[&c.Identity] = part{prefix + cmp.Or(c.Name, c.ID), c.Type, c.Enabled == outline.Off}
		}
		for _, c := range g.Connections {
			parts[&c.Identity] = part{path: prefix + cmp.Or(c.Name, c.From+"->"+c.To)}
		}
	}
	return parts
}

func (i *Imported) findStarts() {
	byID := make(map[string]*outline.Identity, len(i.parts))
	for about := range i.parts {
		byID[about.ID] = about
	}
	number := 0
	for line := range strings.Lines(string(i.YAML)) {
		number++
		if id, found := strings.CutPrefix(strings.TrimSpace(line), "- id: "); found && byID[strings.Trim(id, `'"`)] != nil {
			i.starts = append(i.starts, start{number, byID[strings.Trim(id, `'"`)]})
		}
	}
}

// partAt gives the part that a line of YAML belongs to, or nil.
func (i *Imported) partAt(line int) *outline.Identity {
	next, _ := slices.BinarySearchFunc(i.starts, line+1, func(s start, line int) int { return s.line - line })
	if next == 0 {
		return nil
	}
	return i.starts[next-1].about
}

// Check validates the flow, and reports on it.
func (i *Imported) Check(options flow.Options) (*flow.Plan, Report) {
	plan, problems := flow.Check(i.YAML, options)
	return plan, i.Report(problems)
}

// Report joins what the import found with the problems that validation found in YAML.
func (i *Imported) Report(validation flow.Problems) Report {
	report := Report{Format: i.format, UnsupportedTypes: []UnsupportedType{}, UnsupportedProperties: []UnsupportedProperty{}, Problems: flow.Problems{}}
	redact := i.findings.redactor().Replace
	// explained has the beginnings of validation's messages that a finding replaces.
	explained, places := map[*outline.Identity][]string{}, map[string]int{}
	for _, found := range i.findings.list {
		part, message := i.parts[found.about], redact(found.message)
		path := redact(part.path)
		report.Problems = append(report.Problems, flow.Problem{Line: found.about.Line, Component: path, Message: message, Warning: found.warning || part.disabled})
		switch c := found.lacking; {
		case c == nil:
		case found.property != "":
			explained[found.about] = append(explained[found.about], fmt.Sprintf("%s has no property %s", c.Type, strconv.Quote(found.property)))
			report.UnsupportedProperties = append(report.UnsupportedProperties, UnsupportedProperty{c.Type, redact(found.property), path, message})
		default:
			explained[found.about] = []string{"there is no built-in ", "there is no processor type ", "there is no service type "}
			if _, listed := places[c.Type]; !listed {
				places[c.Type] = len(report.UnsupportedTypes)
				report.UnsupportedTypes = append(report.UnsupportedTypes, UnsupportedType{Type: c.Type, Message: message})
			}
			listed := &report.UnsupportedTypes[places[c.Type]]
			listed.Components = append(listed.Components, path)
		}
	}
	for _, problem := range validation {
		about := i.partAt(problem.Line)
		if slices.ContainsFunc(explained[about], func(prefix string) bool { return strings.HasPrefix(problem.Message, prefix) }) {
			continue
		}
		if problem.Line = 0; about != nil {
			problem.Line = about.Line
		}
		problem.Component = redact(problem.Component)
		problem.Message = redact(strings.Replace(problem.Message, "the value was masked when the flow was exported", "NiFi's file does not give this secret in the clear", 1))
		report.Problems = append(report.Problems, problem)
		if match := refusedProperty.FindStringSubmatch(problem.Message); match != nil {
			report.UnsupportedProperties = append(report.UnsupportedProperties,
				UnsupportedProperty{i.parts[about].typeName, cmp.Or(match[1], match[2]), problem.Component, problem.Message})
		}
	}
	slices.SortStableFunc(report.Problems, func(a, b flow.Problem) int { return a.Line - b.Line })
	return report
}
