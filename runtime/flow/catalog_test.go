package flow_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	abi "github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/flow"
)

var (
	success   = []abi.Relationship{{Name: "success"}}
	twoRoutes = []abi.Relationship{{Name: "success"}, {Name: "failure"}}
	byName    = []abi.Condition{{Property: "Routing Strategy", Values: []string{"By Name"}}}
)

var builtIns = []abi.Descriptor{
	{Type: "Generate", Input: abi.InputForbidden, Generator: true, Period: "1 min", Relationships: success},
	{Type: "Pass", FormerTypes: []string{"Relay"}, Relationships: success},
	{Type: "Merge", Serial: true, Input: abi.InputAllowed},
	{Type: "PutFile", Relationships: twoRoutes, Properties: []abi.Property{
		{Name: "Directory", Required: true, Kind: abi.KindDirectory, Expressions: abi.ScopeFlowFile},
		{Name: "Conflict Resolution", FormerNames: []string{"conflict"}, Default: "fail", Allowed: []string{"replace", "ignore", "fail"}},
		{Name: "Suffix", Required: true, When: []abi.Condition{{Property: "Conflict Resolution", Values: []string{"ignore"}}}},
	}},
	{Type: "Send", Input: abi.InputAllowed, Dynamic: &abi.Dynamic{Expressions: abi.ScopeFlowFile}, Properties: []abi.Property{
		{Name: "Hostname", Kind: abi.KindHost, Expressions: abi.ScopeFlowFile},
		{Name: "Port", Kind: abi.KindPort, Default: "21", Expressions: abi.ScopeFlowFile},
		{Name: "Password", Sensitive: true, Expressions: abi.ScopeFlowFile},
		{Name: "PIN", Sensitive: true, Kind: abi.KindCount},
		{Name: "Proxy Host", Kind: abi.KindHost},
		{Name: "Proxy Port", Kind: abi.KindPort},
		{Name: "Lookup", Service: abi.LookupService},
		{Name: "Remote Path"},
	}},
	{Type: "Kinds", Input: abi.InputAllowed, Properties: propertyOfEachKind()},
	{
		Type:          "Route",
		Input:         abi.InputAllowed,
		Properties:    []abi.Property{{Name: "Routing Strategy", Default: "By Name", Allowed: []string{"By Name", "Matched"}}},
		Dynamic:       &abi.Dynamic{Expressions: abi.ScopeFlowFile, Routes: true, RoutesWhen: byName},
		Relationships: []abi.Relationship{{Name: "unmatched"}, {Name: "matched", When: []abi.Condition{{Property: "Routing Strategy", Values: []string{"Matched"}}}}},
	},
	{Type: "Table", Provides: []string{abi.LookupService}, Properties: []abi.Property{
		{Name: "Fallback", Service: abi.LookupService}, {Name: "File", Kind: abi.KindFile}, {Name: "Key", Sensitive: true},
	}},
	{Type: "TLS", Provides: []string{"SSLContextService"}},
}

func propertyOfEachKind() []abi.Property {
	var properties []abi.Property
	for kind := range strings.FieldsSeq("integer count positive boolean duration size regex charset directory file host port") {
		properties = append(properties, abi.Property{Name: kind, Kind: abi.Kind(kind)})
	}
	return append(properties, abi.Property{Name: "text"})
}

// catalog has the types above, built in and as the module "custom". A type's own
// check objects to each value that starts with "reject" or "warn".
type catalog struct{ digest string }

func (c catalog) Types(module string) ([]flow.Type, error) {
	if module != "" && module != "custom" {
		return nil, errors.New("it has not been uploaded")
	}
	var types []flow.Type
	for i, descriptor := range builtIns {
		if module != "" && descriptor.Type == "Send" {
			descriptor.Needs = []abi.Need{abi.NeedSockets}
		}
		types = append(types, flow.Type{Descriptor: &descriptor, Digest: c.digest, Index: i, BuiltIn: module == ""})
	}
	return types, nil
}

func (catalog) Check(component *flow.Component) flow.Problems {
	var problems flow.Problems
	for _, property := range component.Properties {
		text := property.Value.Prefix()
		if isWarning := strings.HasPrefix(text, "warn"); isWarning || strings.HasPrefix(text, "reject") {
			problems = append(problems, flow.Problem{Message: fmt.Sprintf("%s cannot be %q", property.Name, text), Warning: isWarning})
		}
	}
	return problems
}

func check(source string) (*flow.Plan, flow.Problems) {
	return flow.Check([]byte(source), flow.Options{Catalog: catalog{}})
}

func mustPlan(t *testing.T, source string) *flow.Plan {
	t.Helper()
	plan, problems := check(source)
	require.Empty(t, problems)
	return plan
}

// assertProblems wants exactly one problem for each piece of text, in order.
func assertProblems(t *testing.T, problems flow.Problems, want ...string) {
	t.Helper()
	require.Len(t, problems, len(want), "got:\n%v", problems)
	for i, text := range want {
		assert.Contains(t, problems[i:i+1].Error(), text)
	}
}

func node(t *testing.T, plan *flow.Plan, id string) *flow.Node {
	t.Helper()
	require.NotNil(t, plan)
	for _, node := range plan.Nodes {
		if node.ID == id {
			return node
		}
	}
	require.FailNow(t, "no node has the id "+id)
	return nil
}

func properties(component *flow.Component) map[string]string {
	values := map[string]string{}
	for _, property := range component.Properties {
		values[property.Name] = property.Value.Source()
	}
	return values
}

// single is a flow of one processor "p" on line 2, with the given keys.
func single(keys string) string { return "processors:\n- {name: p, " + keys + "}\n" }
