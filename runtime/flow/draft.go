package flow

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/weirflow/weir/runtime/flow/outline"
)

// Draft gives a flow file in the form that an editor works on: every part has its
// id, connections refer to ids, and all else is as written. Invalid components
// are part of it. It is nil, with the problems, if the graph is unsound.
func Draft(source []byte, options Options) (*outline.Group, Problems) {
	document, problems := Parse(source)
	if document == nil {
		return nil, problems
	}
	options.Catalog = Unchecked{options.Catalog}
	plan, problems := Compile(document, options)
	if plan == nil {
		return nil, problems
	}
	root, names := document.outline(plan, true), NewNames(options.Catalog)
	for g := range root.All() {
		for _, c := range g.Typed() {
			names.declare(c)
		}
	}
	return root, nil
}

func (n Names) declare(c *outline.Component) {
	if descriptor := n.Type(c); descriptor != nil && descriptor.Type != c.Type {
		c.Declared = descriptor.Type
	}
	for i, property := range c.Properties {
		if declared := n.Property(c, property.Name); declared != nil && declared.Name != property.Name {
			c.Properties[i].Declared = declared.Name
		}
	}
}

// DecodeJSON reads a request that holds a draft, within the limits of a flow file.
func DecodeJSON(data []byte, request any) error {
	if problem := checkDensity(string(data)); problem != nil {
		return Problems{*problem}
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(request); err != nil {
		return fmt.Errorf("cannot read the JSON: %s", strings.TrimPrefix(err.Error(), "json: "))
	}
	return nil
}

// Review is what an editor shows of a draft while it changes.
type Review struct {
	Findings []Finding `json:"findings"`
	// Relationships has, by id, those that each processor's settings give it.
	Relationships map[string][]string `json:"relationships"`
	// Components has the processors and services by id, as far as they could be compiled.
	Components map[string]*Component `json:"-"`
}

// Finding is a problem, with its place in a draft.
type Finding struct {
	// ID is that of the component, connection or group, and empty for the flow itself.
	ID string `json:"id"`
	// Key is the setting, such as "schedule", and Name the property or parameter under it.
	Key     string `json:"key,omitempty"`
	Name    string `json:"name,omitempty"`
	Message string `json:"message"`
	Warning bool   `json:"warning,omitempty"`
}

// ReviewDraft checks the YAML of a draft, even one whose graph is unsound.
func ReviewDraft(source []byte, options Options) Review {
	review := Review{Findings: []Finding{}, Relationships: map[string][]string{}, Components: map[string]*Component{}}
	places := map[int]Finding{}
	document, problems := Parse(source)
	if document != nil {
		notePlaces(document.tree, Finding{}, places)
		c := compile(document, options)
		problems = sorted(c.problems)
		for _, p := range c.parts {
			if review.Components[p.ID] = p.Component; p.spec.kind == Processor {
				review.Relationships[p.ID] = append([]string{}, p.node.Relationships...)
			}
		}
	}
	for _, problem := range problems {
		finding := places[problem.Line]
		finding.Message, finding.Warning = problem.Message, problem.Warning
		review.Findings = append(review.Findings, finding)
	}
	return review
}

// notePlaces says what each line of a part is about. The first line, which has
// the id, stands for the whole part.
func notePlaces(part *yaml.Node, place Finding, places map[int]Finding) {
	place.Key = ""
	if id := valueOf(part, "id"); id != nil {
		place.ID = id.Value
	}
	for key, value := range pairs(part) {
		if place.Key = key.Value; key.Value == "id" {
			place.Key = ""
		}
		places[key.Line] = place
		switch {
		case listsParts(key.Value):
			for _, member := range value.Content {
				notePlaces(member, place, places)
			}
		case listsNames(key.Value):
			for name, named := range pairs(value) {
				places[name.Line] = Finding{ID: place.ID, Key: place.Key, Name: name.Value}
				for detail := range pairs(named) {
					places[detail.Line] = places[name.Line]
				}
			}
		}
	}
}
