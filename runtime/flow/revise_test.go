package flow_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/flow"
	"github.com/weirflow/weir/runtime/flow/outline"
)

var drafting = flow.Options{Catalog: catalog{}}

func draftOf(t *testing.T, source string) *outline.Group {
	t.Helper()
	draft, problems := flow.Draft([]byte(source), drafting)
	require.NotNil(t, draft, "%v\n%s", problems, source)
	return draft
}

func written(t *testing.T, draft *outline.Group) []byte {
	t.Helper()
	text, err := draft.YAML(flow.MaxFileBytes)
	require.NoError(t, err)
	return text
}

func revise(t *testing.T, source string, edit func(*outline.Group)) string {
	t.Helper()
	draft := draftOf(t, source)
	edit(draft)
	revised, err := flow.Revise([]byte(source), written(t, draft), drafting)
	require.NoError(t, err)
	want, _ := json.Marshal(draftOf(t, string(written(t, draft))))
	got, _ := json.Marshal(draftOf(t, string(revised)))
	require.JSONEq(t, string(want), string(got), "%s\nbecame\n%s", source, revised)
	return string(revised)
}

const annotated = `# Saves what arrives.

parameters: {on: true}
Input_Ports: [{name: in}]
x-note: kept
processors:
  # The only step.
  - name: save
    type: org.apache.nifi.PutFile
    enabled: "#{on}"
    properties:
      directory: ./out # on the fast disk
      conflict: REPLACE
    auto-terminate: [success, failure]
connections:
  - {from: in, to: save}
`

func TestARevisionChangesOnlyWhatWasEdited(t *testing.T) {
	assert.Equal(t, annotated, revise(t, annotated, func(*outline.Group) {}))
	assert.Equal(t, strings.NewReplacer("./out", "./other", "    type:", "    position: {x: 1, y: 2}\n    type:").Replace(annotated),
		revise(t, annotated, func(g *outline.Group) {
			g.Processors[0].Position = &outline.Position{X: 1, Y: 2}
			g.Processors[0].Properties[0].Value = "./other"
		}))
}

func TestARenameKeepsIDs(t *testing.T) {
	revised := revise(t, annotated, func(g *outline.Group) { g.Processors[0].Name = "store" })
	assert.Contains(t, revised, "  # The only step.\n  - name: store\n    id: save\n")
	assert.Contains(t, revised, "{from: in, to: store}")
	assert.Equal(t, "in->save", mustPlan(t, revised).Links[0].ID)
}

func TestADraftNamesWhatTheDescriptorDeclares(t *testing.T) {
	save := draftOf(t, annotated).Processors[0]
	assert.Equal(t, "PutFile", save.Declared)
	assert.Equal(t, outline.Property{Name: "conflict", Value: "REPLACE", Declared: "Conflict Resolution"}, save.Properties[1])
}

func TestEditingAnAnchoredValueLeavesItsAliasesAlone(t *testing.T) {
	revise(t, "processors:\n- {name: a, type: Send, properties: &both {Hostname: x}}\n- {name: b, type: Send, properties: *both}\n",
		func(g *outline.Group) { g.Processors[0].Properties[0].Value = "y" })
}

func TestRandomEditsGiveTheEditedDraft(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 5))
	for round := range 30 {
		source := []string{sample(t), asJSON(t, annotated), annotated}[round%3]
		for step := range 8 {
			source = revise(t, source, func(root *outline.Group) { editAtRandom(random, root, fmt.Sprint("new", step)) })
		}
	}
}

func pickFrom[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func editAtRandom(random *rand.Rand, root *outline.Group, id string) {
	g := pickFrom(random, slices.Collect(root.All())...)
	name := pickFrom(random, "save", "route", "sort/in", "join", id)
	text := pickFrom(random, "", " lead\ning", "a: b", "two\n\n  lines\n", "007", "null", "~", "<<", "# no comment")
	added := &outline.Component{Identity: outline.Identity{ID: id, Name: name}, Type: "Pass"}
	p := pickFrom(random, append(slices.Clone(g.Processors), added)...)
	switch random.IntN(8) {
	case 0:
		p.Name = name
	case 1:
		p.Properties = append(p.Properties, outline.Property{Name: id, Value: text})
	case 2:
		p.Properties, p.Schedule, p.Retry = p.Properties[:len(p.Properties)/2], outline.Schedule{Period: "1 sec"}, outline.Retry{}
	case 3:
		g.Processors = slices.Insert(g.Processors, 0, added)
		g.Connections = append(g.Connections, &outline.Connection{Identity: outline.Identity{ID: id + "-link"}, From: id, To: p.ID, Relationships: []string{"success"}})
	case 4:
		g.Processors = slices.DeleteFunc(g.Processors, func(other *outline.Component) bool { return other == p })
		g.Connections = slices.DeleteFunc(g.Connections, func(c *outline.Connection) bool { return c.From == p.ID || c.To == p.ID })
	case 5:
		g.Name, g.Comments = pickFrom(random, "sort", id), outline.Text(text)
	case 6:
		g.Labels = slices.Insert(g.Labels, 0, outline.Label{Text: outline.Text(text)})
	case 7:
		g.Parameters = append(g.Parameters, outline.Parameter{Name: id, Value: new(outline.Text(text))})
		p.Grants = map[string][]string{"files": {"/" + id}}
	}
}

func TestAReviewPlacesProblemsEvenInAnUnsoundGraph(t *testing.T) {
	draft := draftOf(t, sample(t))
	draft.Processors[0].Properties[1].Value = "sideways"
	draft.Processors[0].Tasks = "many"
	draft.Connections[2].Expiration = "soon"
	draft.Groups[0].Processors[0].Properties = append(draft.Groups[0].Processors[0].Properties, outline.Property{Name: "small", Value: "true"})
	review := flow.ReviewDraft(written(t, draft), drafting)

	var places []string
	for _, finding := range review.Findings {
		places = append(places, finding.ID+"|"+finding.Key+"|"+finding.Name)
	}
	assert.ElementsMatch(t, []string{"save|concurrentTasks|", "save|properties|Conflict Resolution", "again|expiration|", "sort/route||"}, places, review.Findings)
	assert.Equal(t, []string{"unmatched", "large", "small"}, review.Relationships["sort/route"])
}

func TestSettingsKeepTheirParameters(t *testing.T) {
	const source = `parameters: {on: true, order: FIFO, wait: penalize, admits: unbounded}
inputPorts: [{name: in}]
processors:
  - {name: p, type: Pass, enabled: "#{on}", retry: {relationships: [success], backoff: "#{wait}"}}
connections:
  - {from: in, to: p, prioritizers: ["#{order}"]}
groups:
  - {name: g, flowFileConcurrency: "#{admits}"}
`
	// An editor goes on with the draft that it has saved.
	draft, saved := draftOf(t, source), []byte(source)
	for i, value := range []outline.Text{"false", "NewestFirst", "yield", "singleBatch", ""} {
		if draft.Processors[0].Retry.Count = outline.Text(fmt.Sprint(i + 1)); value != "" {
			draft.Parameters[i].Value = &value
		}
		var err error
		saved, err = flow.Revise(saved, written(t, draft), drafting)
		require.NoError(t, err)
	}
	for _, name := range []string{"on", "order", "wait", "admits"} {
		assert.Contains(t, string(saved), "#{"+name+"}")
	}
}

func TestAnotherTypeKeepsAnImpliedName(t *testing.T) {
	revised := revise(t, "# Kept.\ninputPorts: [{name: in}]\nprocessors: [{type: Pass}]\nconnections: [{from: in, to: Pass}]\n",
		func(g *outline.Group) { g.Processors[0].Type = "Send" })
	assert.Contains(t, revised, "# Kept.")
}
