package routing

import (
	"bytes"
	"errors"
	"strconv"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

const (
	routingStrategy = "Routing Strategy"

	// NiFi stores the spellings with 'match' and shows those with 'matched'.
	byName                = "Route to Property name"
	allMatch, allMatchOld = "Route to 'matched' if all match", "Route to 'match' if all match"
	anyMatch, anyMatchOld = "Route to 'matched' if any matches", "Route to 'match' if any matches"

	matched, unmatched = "matched", "unmatched"
	routeAttribute     = "RouteOnAttribute.Route"
)

func routeOnAttribute() sdk.Processor {
	return sdk.Processor{Start: startRouter, Validate: validateRouter, Descriptor: sdk.Descriptor{
		Type: "RouteOnAttribute", FormerTypes: kit.NiFiClass("RouteOnAttribute"),
		Summary: "Routes FlowFiles by conditions on their attributes.",
		Properties: []sdk.Property{{
			Name: routingStrategy, Allowed: []string{byName, allMatch, anyMatch, allMatchOld, anyMatchOld}, Default: byName,
			Description: "Whether each true condition gets a copy of the FlowFile, or the conditions together decide on matched.",
		}},
		Dynamic: &sdk.Dynamic{
			Description: "A condition: an expression that gives true or false.", Expressions: hostabi.ScopeFlowFile,
			Routes: true, RoutesWhen: kit.When(routingStrategy, byName),
		},
		Relationships: []sdk.Relationship{
			{
				Name: matched, When: kit.When(routingStrategy, allMatch, anyMatch, allMatchOld, anyMatchOld),
				Description: "FlowFiles that meet all conditions, or any.",
			},
			{Name: unmatched, Description: "FlowFiles that go nowhere else."},
		},
		Writes: []sdk.Attribute{{Name: routeAttribute, Description: "The relationship that the FlowFile took."}},
	}}
}

// holds evaluates a condition. A missing attribute counts as false, but other
// text is a mistake that would otherwise leave everything unmatched.
func holds(file sdk.FlowFile, condition string) (bool, error) {
	value, err := kit.Text(file, condition)
	if err != nil {
		return false, err
	}
	switch value = bytes.TrimSpace(value); {
	case bytes.EqualFold(value, []byte("true")):
		return true, nil
	case len(value) == 0 || bytes.EqualFold(value, []byte("false")):
		return false, nil
	}
	return false, errors.New("the condition " + strconv.Quote(condition) + " gives " + strconv.Quote(string(value)) +
		", not true or false; write one like ${kind:equals('a')}")
}

func validateRouter(c sdk.Context) error {
	var problems []error
	for _, condition := range c.DynamicProperties() {
		if c.Property(condition).Err == nil { // it may well need a FlowFile
			_, err := holds(0, condition)
			problems = append(problems, err)
		}
	}
	return errors.Join(problems...)
}

type router struct {
	strategy   string
	conditions []string
	met        []string
}

func startRouter(c sdk.Context) (sdk.Trigger, error) {
	r := &router{strategy: c.Property(routingStrategy).Text, conditions: c.DynamicProperties()}
	return sdk.Each(r.route), nil
}

func (r *router) route(_ sdk.Session, file sdk.FlowFile) (string, error) {
	r.met = r.met[:0]
	for _, condition := range r.conditions {
		met, err := holds(file, condition)
		if err != nil {
			return "", err
		}
		if met {
			r.met = append(r.met, condition)
		}
	}
	route := unmatched
	switch {
	case r.strategy == allMatch || r.strategy == allMatchOld:
		if len(r.met) == len(r.conditions) {
			route = matched
		}
	case len(r.met) == 0:
	case r.strategy != byName:
		route = matched
	default:
		route = r.met[0]
		for _, other := range r.met[1:] {
			send(file.Clone(), other)
		}
	}
	send(file, route)
	return "", nil
}

func send(file sdk.FlowFile, route string) {
	file.SetAttribute(routeAttribute, route)
	file.Note("ROUTE", route)
	file.Transfer(route)
}
