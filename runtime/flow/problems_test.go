package flow_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// mistakes are edits of the sample. Each must cause its one problem and no other.
var mistakes = []struct {
	old, new, want string
	// planned means that the graph stays sound.
	planned bool
}{
	{"\nconnections:", "\nconections:", `line 39: a flow has no key "conections"; did you mean "connections"?`, false},
	{"\nservices:", "\ncontrollerServices:", `did you mean "services"?`, false},
	{"autoTerminate", "autoTerminat", `line 29: a processor has no key "autoTerminat"; did you mean "autoTerminate"?`, false},
	{"penaltyDuration", "penalty", `did you mean "penaltyDuration"?`, false},
	{"  - name: route", "  - naem: route", `line 59: a processor has no key "naem"; did you mean "name"?`, false},
	{"{from: join", "{source: join", `did you mean "from"?`, false},
	{"count: 5,", "bananas: 5,", `back pressure has no key "bananas"; use "count" or "size"`, false},
	{"type: PutFile", "type: PutFiel", `line 19: save: there is no processor type "PutFiel"; did you mean "PutFile"?`, true},
	{"type: Route", "type: Zzzzz", `sort/route: there is no built-in processor type "Zzzzz"`, true},
	{"type: Table", "type: Tabel", `line 10: prices: there is no service type "Tabel"; did you mean "Table"?`, true},
	{"type: Table", "type: Pass", "Pass is a processor; list it under processors", true},
	{"type: Send", "type: TLS", "TLS is a controller service; list it under services", true},
	{"    type: PutFile\n", "", "line 18: save: a processor needs a type", false},
	{"type: PutFile", "type: PutFile\n    module: gone", `line 20: save: module "gone": it has not been uploaded`, true},
	{"Directory:", "Direcotyr:", `line 23: save: PutFile has no property "Direcotyr"; did you mean "Directory"?`, true},
	{"      Directory: \"#{out}/${path}\"\n", "", `line 18: save: property "Directory" is required`, true},
	{`"#{out}/${path}"`, `#{out}`, `line 23: Directory: YAML reads #{…} as a comment`, false},
	{`"#{out}/${path}"`, `in #{out}`, `line 23: Directory: YAML reads #{…} as a comment`, false},
	{`"#{out}/${path}"`, `#out`, `line 23: Directory: YAML reads a value that starts with # as a comment`, false},
	{"count: 5,", "count: 5,000,", "a comma inside {…} ends a value", false},
	{`"#{out}/${path}"`, `[a, b]`, `line 23: Directory: the value must be one piece of text`, false},
	{`"#{out}/${path}"`, `""`, `line 23: save: property "Directory" is required, but has no value`, true},
	{"#{out}", "#{otu}", `line 23: save: property "Directory": there is no parameter "otu"; did you mean "out"?`, true},
	{"${path}", "${path:nope()}", `line 23: save: property "Directory": `, true},
	{": replace", ": replce", `line 24: save: property "Conflict Resolution": "replce" is not allowed; did you mean "replace"?`, true},
	{": replace", ": zzz", `use "replace", "ignore" or "fail"`, true},
	{": replace", ": ignore", `property "Suffix" is required`, true},
	{": replace", ": replace\n      Suffix: x", `line 25: warning: save: property "Suffix" has no effect unless "Conflict Resolution" is "ignore"`, true},
	{": replace", ": replace\n      conflict: fail", `line 25: save: "conflict" and "Conflict Resolution" on line 24 are the same property`, true},
	{": replace", ": null", `line 24: warning: property "Conflict Resolution" is left unset`, true},
	{"Hostname:", "Hostnme:", `line 35: warning: send: "Hostnme" is taken as a user-named property; did you mean "Hostname"?`, true},
	{"Hostname: ftp.example.com", "extra: '********'", `line 35: warning: send: property "extra" holds the mask`, true},
	{"Hostname: ftp.example.com", "extra:", `line 35: send: property "extra" has no value`, true},
	{"Hostname: ftp.example.com", "Remote Path: rejected", `line 35: send: Remote Path cannot be "rejected"`, true},
	{"Hostname: ftp.example.com", "Remote Path: warned", `line 35: warning: send: Remote Path cannot be "warned"`, true},
	{"Lookup: prices", "Lookup: price", `line 38: send: property "Lookup": there is no service "price"; did you mean "prices"?`, true},
	{"    type: Table\n", "    type: Table\n    enabled: no\n", `warning: send: it cannot run while the service "prices" is disabled`, true},
	{"File: prices.csv", "Fallback: prices", `line 9: prices: services refer to each other in a cycle: "prices" -> "prices"`, false},
	{"5 sec", "\n      #{penalty}", "line 26: penaltyDuration: YAML reads #{…} as a comment", false},
	{" [success]", "\n    - #{done}", "line 30: autoTerminate: YAML reads #{…} as a comment", false},
	{"Tasks: 4", "Tasks: 0", `line 25: save: concurrentTasks: "0" is not a whole number from 1 to 1000`, true},
	{"5 sec", "5", `line 26: save: penaltyDuration: "5" is not a time`, true},
	{"Level: error", "Level: eror", `line 28: save: bulletinLevel: "eror" is not known; did you mean "error"?`, true},
	{"[success]", "[succcess]", `line 29: save: it has no relationship "succcess"; did you mean "success"?`, true},
	{"[success]", "[done]", `it has no relationship "done"; use "success" or "failure"`, true},
	{"[success]", "[]", `line 18: save: the relationship "success" is not connected`, true},
	{"[failure], count", "[falure], count", `line 30: save: it has no relationship "falure"`, true},
	{"relationships: [failure], count", "count", "line 30: warning: save: retry has no effect", true},
	{"[large, unmatched]", "[large, unmatched, matched]", `line 64: sort/route: it has the relationship "matched" only if "Routing Strategy" is "Matched"`, true},
	{"{large:", "{Routing Strategy: Nope, large:", `"Nope" is not allowed`, true},
	{"relationships: [large, unmatched], ", "", `line 64: sort/route->join: a connection from a processor needs relationships; use "unmatched" or "large"`, false},
	{"{from: join,", "{from: join, relationships: [success],", "ports and funnels have no relationships", false},
	{"0 0 9 ? * MON-FRI", "0 9 * * *", `line 33: send: cron: "0 9 * * *" is not a cron expression: it needs 6 fields`, true},
	{"Europe/Berlin", "Berlin", `line 33: send: timeZone: unknown time zone "Berlin"`, true},
	{"{cron:", "{strategy: timer, cron: x}\n    x-old: {cron:", "line 33: send: cron does not go with the strategy timer", true},
	{"{cron:", "{strategy: cron}\n    x-old: {cron:", "line 33: send: the strategy cron needs an expression", true},
	{"{cron:", "{strategy: crn, cron:", `did you mean "cron"?`, true},
	{"{cron:", "0 0 9 * * ?\n    x-old: {cron:", "a cron expression goes under the key cron", true},
	{"type: Send", "type: Send\n    grants: {http: [example.com]}", `line 33: send: http: a grant must be "host:port"`, true},
	{"to: route}", "to: rout}", `line 63: sort/in->rout: to: there is no processor, port or funnel "rout"; did you mean "route"?`, false},
	{"from: route,", "from: ruote,", `did you mean "route"?`, false},
	{"from: route,", "from: zzzzzzzzz,", `there is no processor, port or funnel "zzzzzzzzz"; use "in", "out", "join" or "route"`, false},
	{"to: sort/in", "to: sort", `to: "sort" is a group; name one of its ports`, false},
	{"to: sort/in", "to: sort/out", `"sort/out" is an output port`, false},
	{"to: sort/in", "to: sort/route", "data crosses a group's border only through ports", false},
	{"to: sort/in", "to: prices", `"prices" is a service`, false},
	{"from: sort/out", "from: out", `write "sort/out"`, false},
	{"{from: join, to: out}", "{from: join, to: in}", `"in" is this group's input port`, false},
	{"{from: join, to: out}", "{from: join}", `line 65: a connection needs "to"`, false},
	{"{from: join, to: out}", "{from: join, to: out}\n      - {from: join, to: out}", "line 66: sort/join->out: the connection on line 65 has the same ends; give this one a name", false},
	{"{from: join, to: out}", "{from: join, to: out}\n      - {from: join, to: join}", "a funnel cannot feed itself", false},
	{"{from: in, to: sort/in}", "{from: in, to: sort/in, name: again}", `line 42: again: the connection on line 40 is also "again"`, false},
	{"  - {from: sort/out, to: save}", "  - {from: in, to: save}", `line 56: sort/out: no connection leaves this port; in the group around it, add one from "sort/out"`, true},
	{"to: sort/in", "to: save", `line 55: sort/in: no connection leads to this port`, true},
	{"{from: sort/out, to: save}", "{from: sort/out, to: send}", "line 18: save: no connection leads to it", true},
	{"\ninputPorts: [{name: in}]", "\ninputPorts: [{name: in}, {name: spare}]", "line 16: spare: no connection leaves this port", true},
	{"\ninputPorts: [{name: in}]", "\ninputPorts: {name: in}", "line 16: inputPorts must be a list", false},
	{"\ninputPorts: [{name: in}]", "\ninputPorts: [in]", "line 16: each entry of inputPorts must be keys with values, such as {name: …}", false},
	{"    inputPorts: [{name: in}]", "    inputPorts: in", "line 55: inputPorts must be a list", false},
	{"[{name: join}]", "[{name: join}, {name: spare}]", "warning: sort/spare: no connection leaves this funnel", true},
	{"[{name: join}]", "[{name: join}, {}]", "line 57: sort: a funnel needs a name", false},
	{"name: send", "name: save", `line 31: save: "save" is already used on line 18`, false},
	{"name: send", "name: sort", `"sort" is already used on line 31`, false},
	{"1 hour", "soon", `line 44: again: expiration: "soon" is not a time`, false},
	{"FirstInFirstOut]", "FirstInFirstOt]", `did you mean "FirstInFirstOut"?`, false},
	{"Context: base", "Context: bsae", `line 49: sort: there is no parameter context "bsae"; did you mean "base"?`, false},
	{"SINGLE_FLOWFILE_PER_NODE", "unbounded", "line 51: warning: sort: outboundPolicy has no effect", true},
	{"SINGLE_FLOWFILE_PER_NODE", "singleFlowFiel", `did you mean "singleFlowFile"?`, false},
	{"x: 1.5", "x: left", `line 21: x: "left" is not a number`, false},
	{"maxTasks: 2", "maxTasks: 2\n    maxTasks: 3", `line 53: "maxTasks" is given twice; it is also on line 52`, false},
	{"maxTasks: 2", "maxTasks: 2\n    max_tasks: 3", `line 53: "maxTasks" is given twice`, false},
	{"sensitive: true", "sensitve: true", `line 4: a parameter has no key "sensitve"; did you mean "sensitive"?`, false},
	{"value: hunter2,", "value: hunter2, env: X,", `parameter "password" may have only one of value, env and file`, false},
	{", sensitive: true", "", `line 36: send: property "Password" is sensitive, so the parameter "password" must be too`, true},
	{"#{out}", "#{password}", `cannot use the sensitive parameter "password"`, true},
	{"#{password}", "x#{password}", `a parameter in it must exist and be the whole value`, true},
}

func TestEachMistakeGivesOneProblem(t *testing.T) {
	source := sample(t)
	for _, m := range mistakes {
		t.Run(m.want, func(t *testing.T) {
			require.Contains(t, source, m.old)
			plan, problems := check(strings.Replace(source, m.old, m.new, 1))
			assertProblems(t, problems, m.want)
			assert.Equal(t, m.planned, plan != nil)
			assert.NotContains(t, problems.Error(), "hunter2")
		})
	}
}

func TestAllProblemsComeAtOnce(t *testing.T) {
	_, problems := check(strings.NewReplacer(
		"type: Table", "type: Tabel", "#{out}", "#{otu}", ": replace", ": replce", "concurrentTasks", "concurentTasks",
		"[success]", "[succcess]", "Lookup: prices", "Lookup: price", "1 hour", "soon", "to: route}", "to: rout}",
	).Replace(sample(t)))
	assertProblems(t, problems, "line 10:", "line 23:", "line 24:", "line 25:", "line 29:", "line 38:", "line 44:", "line 63:")
}

func TestProblemsOfSmallFlows(t *testing.T) {
	for want, source := range map[string]string{
		"Generate takes no input":                       "inputPorts: [{name: in}]\nconnections: [{from: in, to: p}]\n" + single("type: Generate, autoTerminate: success"),
		"no event ever triggers":                        single("type: Generate, autoTerminate: success, schedule: {strategy: event}"),
		"Merge runs one task at a time":                 single("type: Merge, concurrentTasks: 2"),
		"no connection leads to it":                     "connections: [{from: p, relationships: success, to: p}]\n" + single("type: Pass"),
		`needs a LookupService, which "s" (TLS) is not`: "services: [{name: s, type: TLS}]\n" + single("type: Send, properties: {Lookup: s}"),
		"visible only in its own group":                 "groups: [{name: g, services: [{name: s, type: Table}]}]\n" + single("type: Send, properties: {Lookup: s}"),
		`cycle: "a" -> "b" -> "a"`:                      "services: [{name: a, type: Table, properties: {Fallback: b}}, {name: b, type: Table, properties: {Fallback: a}}]",
		`refer to one by its id: "a" or "b"`: `
inputPorts: [{name: in}]
processors: [{name: p, id: a, type: Merge}, {name: p, id: b, type: Merge}]
connections: [{from: in, to: p}]`,
		"has the same name": `
inputPorts: [{name: in, id: a}, {name: in, id: b}]
connections: [{from: a, to: p}, {from: b, to: p}]
` + single("type: Merge"),
		`module "gone"`: "processors: [{name: a, type: A, module: gone}, {name: b, type: B, module: gone}]",
	} {
		t.Run(want, func(t *testing.T) {
			_, problems := check(source)
			assertProblems(t, problems, want)
		})
	}
}
