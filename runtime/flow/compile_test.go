package flow_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/flow"
)

func sample(t testing.TB) string {
	t.Helper()
	source, err := os.ReadFile("testdata/orders.yaml")
	require.NoError(t, err)
	return string(source)
}

func TestSettingsReachThePlan(t *testing.T) {
	plan := mustPlan(t, sample(t))
	assert.Equal(t, "orders", plan.Name)

	save := node(t, plan, "save")
	assert.Equal(t, "PutFile", save.Type.Descriptor.Type)
	assert.Equal(t, map[string]string{"Directory": "./out/${path}", "Conflict Resolution": "replace"}, properties(&save.Component))
	assert.Equal(t, flow.Retry{Relationships: []string{"failure"}, Count: 3, YieldProcessor: true, MaxBackoff: time.Minute}, save.Retry)
	assert.Equal(t, []any{4, 5 * time.Second, 5 * time.Minute, hostabi.LevelError, []string{"success"}},
		[]any{save.ConcurrentTasks, save.Penalty, save.Yield, save.BulletinLevel, save.AutoTerminate})
	assert.Equal(t, flow.Notes{Comments: "Größe zählt", Position: &flow.Position{X: 1.5, Y: -2}}, save.Notes)

	loop := plan.Links[2]
	assert.Equal(t, flow.Link{
		ID: "again", Name: "again", From: save, To: save, Relationships: []string{"failure"}, Group: plan.Groups[0],
		MaxCount: 5, MaxBytes: 1 << 20, Expiration: time.Hour,
		Prioritizers: []flow.Prioritizer{flow.PriorityAttribute, flow.FirstInFirstOut},
	}, *loop)

	assert.Equal(t, flow.Group{
		ID: "sort", Path: "sort", Name: "sort", Parent: plan.Groups[0], Concurrency: flow.SingleFlowFile, BatchOutput: true,
		MaxTasks: 2, PenalizeNoCompletion: true, Labels: []flow.Label{{Text: "Sorting", Width: 200}},
	}, *plan.Groups[1])
}

func TestDefaults(t *testing.T) {
	plan := mustPlan(t, `
processors: [{type: Generate}]
outputPorts: [{name: out}]
connections: [{from: Generate, relationships: success, to: out}]`)
	p, port, link := node(t, plan, "Generate"), node(t, plan, "out"), plan.Links[0]
	assert.Equal(t, []any{1, 30 * time.Second, time.Second, time.Minute, hostabi.LevelWarn, false},
		[]any{p.ConcurrentTasks, p.Penalty, p.Yield, p.Schedule.Period, p.BulletinLevel, p.Disabled})
	assert.Equal(t, flow.Retry{Count: 10, MaxBackoff: 10 * time.Minute}, p.Retry)
	assert.Equal(t, []string{""}, port.Relationships)
	assert.Equal(t, []any{"Generate->out", int64(10_000), int64(1 << 30), time.Duration(0)},
		[]any{link.ID, link.MaxCount, link.MaxBytes, link.Expiration})
}

func TestGroupsPassTheirSettingsDown(t *testing.T) {
	plan := mustPlan(t, `
runSchedule: 5 sec
penalizeNoCompletion: yes
defaultBackPressure: {count: 7}
defaultExpiration: 1 day
groups:
- name: a
  defaultBackPressure: {size: 0}
  processors:
  - {name: inherits, type: Generate}
  - {name: own, type: Merge, schedule: 0 sec}
  - {name: event, type: Merge, schedule: {strategy: EVENT_DRIVEN}}
  connections: [{from: inherits, relationships: [success], to: own}]
  groups: [{name: b, penalizeNoCompletion: false}]`)
	assert.Equal(t, 5*time.Second, node(t, plan, "a/inherits").Schedule.Period)
	assert.Zero(t, node(t, plan, "a/own").Schedule.Period)
	assert.Zero(t, node(t, plan, "a/event").Schedule.Period)
	assert.True(t, plan.Groups[1].PenalizeNoCompletion)
	assert.False(t, plan.Groups[2].PenalizeNoCompletion)
	link := plan.Links[0]
	assert.Equal(t, []any{int64(7), int64(0), 24 * time.Hour}, []any{link.MaxCount, link.MaxBytes, link.Expiration})
}

func TestCronUsesItsTimeZone(t *testing.T) {
	noon := time.Date(2026, 7, 1, 12, 0, 0, 0, time.UTC)
	next := func(schedule string) time.Time {
		return node(t, mustPlan(t, single("type: Merge, schedule: "+schedule)), "p").Schedule.Next(noon)
	}
	assert.Equal(t, noon.Add(12*time.Hour), next(`{cron: "0 0 9 * * ?", timeZone: Asia/Tokyo}`).UTC())
	assert.Equal(t, 9, next(`{strategy: cron, period: "0 0 9 * * ?"}`).In(time.Local).Hour())
}

func TestIDsAreUniqueAndSurviveRenames(t *testing.T) {
	ids := func(source string) (all []string) {
		plan := mustPlan(t, source)
		for _, node := range plan.Nodes {
			all = append(all, node.ID)
		}
		for _, link := range plan.Links {
			all = append(all, link.ID)
		}
		return all
	}
	const template = `
inputPorts: [{name: in}]
connections: [{from: in, to: %s/in}]
processors: [{name: p, type: Merge}]
groups:
- {%s, inputPorts: [{name: in}], processors: [{%s, type: Merge}], connections: [{from: in, to: %s}]}
- {name: other, processors: [{name: p, type: Merge}]}`
	before := ids(fmt.Sprintf(template, "g", "name: g", "name: p", "p"))
	assert.Equal(t, []string{"in", "p", "g/in", "g/p", "other/p", "in->g/in", "g/in->g/p"}, before)
	assert.Equal(t, before, ids(fmt.Sprintf(template, "new", "name: new, id: g", "name: q, id: g/p", "q")))
}

func TestReferencesPreferIDsAndTheRightKindOfPort(t *testing.T) {
	plan := mustPlan(t, `
inputPorts: [{name: data}]
outputPorts: [{name: data, id: result}]
processors: [{name: twin, id: one, type: Pass}, {name: twin, id: two, type: Pass}]
connections:
- {from: data, to: one}
- {from: one, relationships: [Success], to: two}
- {from: two, relationships: [success], to: data}`)
	assert.Equal(t, "two->result", plan.Links[2].ID)
	assert.Equal(t, []string{"success"}, plan.Links[1].Relationships)
}

func TestOtherSpellingsOfTypesAndProperties(t *testing.T) {
	for _, name := range []string{"putfile", "org.apache.nifi.processors.standard.PutFile"} {
		p := node(t, mustPlan(t, "inputPorts: [{name: f}]\nconnections: [{from: f, to: p}]\n"+
			single("type: "+name+", autoTerminate: [success, failure], properties: {directory: d, conflict: REPLACE}")), "p")
		assert.Equal(t, map[string]string{"Directory": "d", "Conflict Resolution": "replace"}, properties(&p.Component))
	}
	plan, _ := check(single("type: org.example.Relay"))
	assert.Equal(t, "Pass", node(t, plan, "p").Type.Descriptor.Type)
}

func TestScalarsKeepTheirText(t *testing.T) {
	for _, text := range strings.Fields("007 1.0 yes No 0644 0x1F 1e3 1_000 2026-01-02 12:30 .inf True +1 12345678901234567890123") {
		p := node(t, mustPlan(t, single("type: Kinds, properties: {text: "+text+" }")), "p")
		assert.Equal(t, text, properties(&p.Component)["text"])
	}
}

func TestKinds(t *testing.T) {
	for kind, c := range map[string]struct{ typed, normal, wrong string }{
		"integer":   {" -5 ", "-5", "1.5"},
		"count":     {"0", "0", "-1"},
		"positive":  {"010", "010", "0"},
		"boolean":   {"TRUE", "true", "maybe"},
		"duration":  {"30 Sec", "30 Sec", "30"},
		"size":      {"1GB", "1GB", "1 parsec"},
		"regex":     {" (?<=a)b", " (?<=a)b", "(a"},
		"charset":   {"latin1", "latin1", "UTF-9"},
		"directory": {"a b ", "a b ", `C:\temp`},
		"file":      {"a.txt", "a.txt", " "},
		"host":      {"::1", "::1", "ftp://example.com"},
		"port":      {"65535", "65535", "65536"},
	} {
		t.Run(kind, func(t *testing.T) {
			const keys = `type: Kinds, properties: {%s: "%s"}`
			p := node(t, mustPlan(t, single(fmt.Sprintf(keys, kind, c.typed))), "p")
			assert.Equal(t, c.normal, properties(&p.Component)[kind])
			_, problems := check(single(fmt.Sprintf(keys, kind, c.wrong)))
			assertProblems(t, problems, `line 2: p: property "`+kind+`": `)
		})
	}
}

func TestRelationshipsFollowTheConfiguration(t *testing.T) {
	routes := func(keys string) []string {
		return node(t, mustPlan(t, single("type: Route, "+keys)), "p").Relationships
	}
	assert.Equal(t, []string{"unmatched", "big"}, routes(`properties: {big: "${x}"}, autoTerminate: [unmatched, big]`))
	assert.Equal(t, []string{"unmatched", "matched"},
		routes(`properties: {big: "${x}", Routing Strategy: matched}, autoTerminate: [unmatched, matched]`))
}

func TestBuiltInsAreGrantedThePlacesTheyName(t *testing.T) {
	for directory, want := range map[string]string{
		"./out": "./out", "/data/${a}/x": "/data", "/data/in-${a}": "/data", "/${a}": "/", "${a}/b": ".", "out${a}": ".", "../up/${a}": "../up",
	} {
		plan, _ := check(single(`type: PutFile, grants: {files: [extra]}, properties: {Directory: "` + directory + `"}`))
		assert.Equal(t, []string{"extra", want}, node(t, plan, "p").Grants.Files, directory)
	}
	for given, want := range map[string][]string{
		``:                            nil,
		`Hostname: a.example`:         {"a.example:21"},
		`Hostname: "::1", Port: 2121`: {"[::1]:2121"},
		`Hostname: "${h}"`:            {"*:21"},
		`Hostname: a, Port: "${p}"`:   {"a:*"},
		`Proxy Host: b`:               {"b:*"},
		`Hostname: a, Proxy Host: b, Proxy Port: 8`: {"a:21", "b:8"},
	} {
		assert.Equal(t, want, node(t, mustPlan(t, single("type: Send, properties: {"+given+"}")), "p").Grants.Sockets, given)
	}
}

func TestUploadedModulesGetOnlyWhatIsGranted(t *testing.T) {
	plan, problems := check(single("type: Send, module: custom, properties: {Hostname: a}"))
	assertProblems(t, problems, "warning: p: Send asks for sockets")
	assert.Zero(t, node(t, plan, "p").Grants)
}

func TestServicesAreScopedAndOrdered(t *testing.T) {
	plan := mustPlan(t, `
services:
- {name: front, type: Table, properties: {Fallback: back}}
- {name: back, type: Table, module: custom}
groups:
- name: g
  services: [{name: back, type: Table, properties: {Fallback: front}}]
  processors: [{name: p, type: Send, properties: {Lookup: back}}]`)
	require.Len(t, plan.Services, 3)
	assert.Equal(t, []string{"back", "front", "g/back"}, []string{plan.Services[0].ID, plan.Services[1].ID, plan.Services[2].ID})
	assert.Same(t, plan.Services[2], node(t, plan, "g/p").Properties[1].Service)
}

func TestAnInvalidServiceIsReportedOnceAndInvalidatesItsUsers(t *testing.T) {
	plan, problems := check(`
services:
- {name: near, type: Table, properties: {Fallback: far}}
- {name: far, type: Table, properties: {File: rejected}}
` + single("type: Send, properties: {Lookup: near}"))
	assertProblems(t, problems, `line 4: far: File cannot be "rejected"`)
	assertProblems(t, node(t, plan, "p").Problems, `the service "near" is invalid: far: File cannot be "rejected"`)
}

func TestADisabledComponentStopsNothing(t *testing.T) {
	plan, problems := check(single("type: PutFile, enabled: false"))
	assert.NotEmpty(t, problems)
	assert.False(t, problems.Invalid())
	assert.True(t, node(t, plan, "p").Disabled)
	assert.True(t, node(t, plan, "p").Problems.Invalid())
}

func TestFingerprintsChangeWithBehaviourOnly(t *testing.T) {
	source := sample(t)
	fingerprints := func(plan *flow.Plan) map[string]string {
		all := map[string]string{}
		for _, node := range plan.Nodes {
			all[node.ID] = node.Fingerprint
		}
		for _, service := range plan.Services {
			all[service.ID] = service.Fingerprint
		}
		return all
	}
	before := fingerprints(mustPlan(t, source))
	for _, c := range []struct{ old, new, changed string }{
		{"Größe zählt", "other words", ""},
		{"x: 1.5", "x: 900", ""},
		{"text: Sorting", "text: Routing", ""},
		{"name: orders", "# note\n\nname: orders", ""},
		{"name: send", "name: deliver\n    id: send", ""},
		{"5 sec", "5000 ms", ""},
		{"count: 5,", "count: 6,", ""},
		{"5 sec", "6 sec", "save"},
		{"concurrentTasks: 4", "concurrentTasks: 3", "save"},
		{"backoff: yield", "backoff: penalize", "save"},
		{"out: ./out", "out: ./other", "save"},
		{"hunter2", "hunter3", "send"},
		{"0 0 9", "0 0 8", "send"},
		{"Europe/Berlin", "Europe/Oslo", "send"},
		{"prices.csv", "costs.csv", "prices send"},
		{"relationships: [failure], to: save", "relationships: [failure, success], to: save", "save"},
	} {
		require.Contains(t, source, c.old)
		var changed []string
		for id, fingerprint := range fingerprints(mustPlan(t, strings.Replace(source, c.old, c.new, 1))) {
			if before[id] != fingerprint {
				changed = append(changed, id)
			}
		}
		assert.ElementsMatch(t, strings.Fields(c.changed), changed, c.new)
	}
	upgraded, _ := flow.Check([]byte(source), flow.Options{Catalog: catalog{digest: "new"}})
	assert.NotEqual(t, before["save"], fingerprints(upgraded)["save"])
}

func TestCompileLeavesTheDocumentAlone(t *testing.T) {
	document, problems := flow.Parse([]byte(sample(t)))
	require.Empty(t, problems)
	first, _ := flow.Compile(document, flow.Options{Catalog: catalog{}})
	_, problems = flow.Compile(document, flow.Options{Catalog: catalog{}, Parameters: map[string]string{"out": "x", "nope": ""}})
	require.Len(t, problems, 1)
	second, _ := flow.Compile(document, flow.Options{Catalog: catalog{}})
	assert.Equal(t, node(t, first, "save").Fingerprint, node(t, second, "save").Fingerprint)
}
