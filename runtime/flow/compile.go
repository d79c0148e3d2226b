package flow

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Compile checks a document and gives all its problems, those of Parse included.
//
// The Plan is nil if the graph itself is unsound. Otherwise it is complete, and
// each invalid component carries its own problems. Those of a disabled
// component stop nothing, so the returned list has them as warnings.
func Compile(document *Document, options Options) (*Plan, Problems) {
	c := compile(document, options)
	if c.broken {
		return nil, sorted(c.problems)
	}
	c.plan.Secrets = longestFirst(slices.Collect(maps.Keys(c.secrets)))
	c.plan.ExpandedBytes = int64(c.spent)
	return c.plan, sorted(c.problems)
}

func compile(document *Document, options Options) *compiler {
	c := &compiler{
		report: document.report, document: document, options: options,
		plan:  &Plan{Name: document.Name},
		named: map[string]*part{}, linkLines: map[string]int{},
		secrets: map[string]bool{},
	}
	c.problems = slices.Clone(c.problems)
	c.types = newTypeIndex(options.Catalog, &c.report)
	c.declareParameters()
	c.declareGroup(document.root, nil)
	for _, p := range c.parts {
		p.configure()
	}
	services := c.orderServices()
	for _, s := range c.scopes {
		s.connect()
	}
	c.shareListedPlaces()
	for _, p := range services {
		p.finish()
		p.noteCause()
		c.plan.Services = append(c.plan.Services, p.Component)
	}
	for _, p := range c.parts {
		if p.node != nil {
			p.checkWiring()
			p.finish()
			c.plan.Nodes = append(c.plan.Nodes, p.node)
		}
	}
	return c
}

// longestFirst orders secrets so that redacting one leaves no part of another.
func longestFirst(secrets []string) []string {
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	return secrets
}

type compiler struct {
	report
	document *Document
	options  Options
	plan     *Plan
	types    *typeIndex

	scopes []*scope
	parts  []*part
	// named finds a component anywhere, to explain why it is out of reach.
	named        map[string]*part
	linkLines    map[string]int
	parameters   map[*parameterSpec]*parameter
	contexts     map[string]*parameterContext
	contextNames []string
	secrets      map[string]bool
}
