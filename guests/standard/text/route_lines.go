package text

import (
	"errors"
	"strings"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

const (
	routingStrategy  = "Routing Strategy"
	matchingStrategy = "Matching Strategy"
	trimLines        = "Ignore Leading/Trailing Whitespace"
	ignoreCase       = "Ignore Case"
	groupingPattern  = "Grouping Regular Expression"

	byName   = "Route to each matching Property Name"
	allMatch = "Route to 'matched' if line matches all conditions"
	anyMatch = "Route to 'matched' if lines matches any condition"

	satisfies                       = "Satisfies Expression"
	matchesPattern, containsPattern = "Matches Regular Expression", "Contains Regular Expression"

	lineRoute, lineGroup = "RouteText.Route", "RouteText.Group"
)

func routeText() sdk.Processor {
	return sdk.Processor{Start: startLineRouter, Validate: validateLineRouter, Descriptor: sdk.Descriptor{
		Type: "RouteText", FormerTypes: kit.NiFiClass("RouteText"),
		Summary: "Deals the lines of a text out to new FlowFiles, one for each relationship and group.",
		Properties: []sdk.Property{
			{
				Name: routingStrategy, Allowed: []string{byName, allMatch, anyMatch}, Default: byName,
				Description: "Whether each condition that a line meets gets a copy of it, or the conditions together decide on matched.",
			},
			{
				Name: matchingStrategy, Required: true,
				Allowed:     []string{satisfies, "Starts With", "Ends With", "Contains", "Equals", matchesPattern, containsPattern},
				Description: "How a line is compared with each condition. An expression sees `lineNo`, from 1, and `line`, untrimmed and with its ending.",
			},
			charsetProperty(),
			kit.Flag(trimLines, true, "Compares a line without the white space around it. The output keeps that."),
			kit.Flag(ignoreCase, false, "Ignores letter case, except in expressions."),
			{
				Name: groupingPattern, Kind: hostabi.KindRegex,
				Description: "Lines share a FlowFile only if the groups of this pattern, which must match all of a line, capture the same text.",
			},
		},
		Dynamic: &sdk.Dynamic{
			Description: "A condition: the text, regular expression or expression that the Matching Strategy asks for.",
			Expressions: hostabi.ScopeFlowFile, Routes: true, RoutesWhen: kit.When(routingStrategy, byName),
		},
		Relationships: []sdk.Relationship{
			{Name: matched, When: kit.When(routingStrategy, allMatch, anyMatch), Description: "Lines that meet all conditions, or any."},
			{Name: unmatched, Description: "Lines that go nowhere else."},
			{Name: original, Description: "The FlowFile that was read."},
		},
		Writes: []sdk.Attribute{
			{Name: lineRoute, Description: "The relationship that the FlowFile took."},
			{Name: lineGroup, Description: "What the grouping pattern captured, joined by a comma and a space."},
		},
	}}
}

func validateLineRouter(c sdk.Context) error {
	var problems []error
	conditions, strategy := dynamicSettings(c), c.Property(matchingStrategy).Text
	if len(conditions) == 0 {
		problems = append(problems, errors.New("there is no condition; add a property for each, named after its relationship"))
	}
	for _, condition := range conditions {
		var err error
		switch {
		case !condition.constant:
		case condition.text == "":
			err = about(condition.name, errors.New("the condition is empty"))
		case strategy == satisfies:
			err = about(condition.name, errors.New("write an expression that gives true or false, such as ${line:contains('a')}"))
		case strategy == matchesPattern || strategy == containsPattern:
			_, err = groupsOf(condition.name, condition.text)
		}
		problems = append(problems, err)
	}
	if pattern := c.Property(groupingPattern).Text; pattern != "" {
		groups, err := groupsOf(groupingPattern, "(?:"+pattern+")")
		if err == nil && len(groups) == 0 {
			err = about(groupingPattern, errors.New("the pattern needs a group, as in (.*?),.*"))
		}
		problems = append(problems, err)
	}
	return errors.Join(problems...)
}

type lineRouter struct {
	// options are the arguments of text.route between the FlowFile and the conditions.
	options, arguments hostabi.Fields
	conditions         []setting
	// routes has unmatched, and then the host's routes from 0.
	routes    []string
	connected []bool
	outputs   []output
}

type output struct {
	file  sdk.FlowFile
	route string
}

func startLineRouter(c sdk.Context) (sdk.Trigger, error) {
	combine := map[string]string{byName: "each", allMatch: "all", anyMatch: "any"}[c.Property(routingStrategy).Text]
	test := map[string]string{
		satisfies: "expression", "Starts With": "starts", "Ends With": "ends", "Contains": "contains", "Equals": "equals",
		matchesPattern: "matches", containsPattern: "finds",
	}[c.Property(matchingStrategy).Text]
	r := &lineRouter{conditions: dynamicSettings(c), routes: []string{unmatched, matched}}
	r.options = r.options.Text(c.Property(characterSet).Text).Text(combine).Text(test).
		Bool(c.Property(trimLines).Bool()).Bool(c.Property(ignoreCase).Bool()).Text(c.Property(groupingPattern).Text)
	if combine == "each" {
		r.routes = append(r.routes[:1], c.DynamicProperties()...)
	}
	for _, route := range r.routes {
		r.connected = append(r.connected, c.Connected(route))
	}
	if test == "expression" { // the host evaluates these, by name
		for i, condition := range r.conditions {
			r.conditions[i] = setting{text: condition.name, constant: true}
		}
	}
	return sdk.Each(r.route), nil
}

func (r *lineRouter) route(_ sdk.Session, file sdk.FlowFile) (string, error) {
	r.arguments = append(r.arguments[:0].Int(int64(file)), r.options...)
	for _, condition := range r.conditions {
		value, err := condition.value(file)
		if err != nil {
			return "", err
		}
		r.arguments = r.arguments.Text(value)
	}
	r.outputs = r.outputs[:0]
	wanted, err := sdk.Call("text.route", r.arguments)
	for err == nil && wanted.More() {
		child := r.open(file, wanted)
		wanted, err = sdk.Call("text.route_next", sdk.Arguments().Int(int64(child)))
	}
	if err != nil {
		return "", err
	}
	for _, each := range r.outputs {
		send(each.file, lineRoute, each.route)
	}
	send(file, lineRoute, original)
	return "", nil
}

// open makes the FlowFile for a route and group, or gives 0 if it would be dropped.
func (r *lineRouter) open(parent sdk.FlowFile, wanted hostabi.FieldReader) sdk.FlowFile {
	route := wanted.Int() + 1
	if !r.connected[route] {
		return 0
	}
	var group []string
	for wanted.More() {
		group = append(group, wanted.Text())
	}
	child := parent.Child()
	child.SetAttribute(lineGroup, strings.Join(group, ", "))
	r.outputs = append(r.outputs, output{child, r.routes[route]})
	return child
}
