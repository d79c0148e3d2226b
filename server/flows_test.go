package server

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/workspace"
)

func TestAnInvalidFlowGetsEveryProblemAndChangesNothing(t *testing.T) {
	r := newRig(t)
	r.run(pipe, pipeFlow)
	r.send(pipe, "kept")
	refusal := decode[problem](r.do("PUT", pipe+"?force=true", `inputPorts: [{name: in}]
processors:
  - {name: a, type: PutFiel}
  - {name: b, type: LogAttribute, autoTerminate: [success], concurentTasks: 2}
  - {name: c, type: Tag, module: absent}
connections:
  - {from: in, to: nowhere}
`).want(422, "PutFile", "concurrentTasks", `no module named "absent"`, "nowhere"))
	var lines []int
	for _, problem := range refusal.Problems {
		lines = append(lines, problem.Line)
	}
	assert.Subset(t, lines, []int{3, 4, 5, 7})
	r.do("PUT", pipe, "a: [").want(422)
	r.do("PUT", pipe, nil).want(422)
	r.do("PUT", home+"/flows/a%2Fb", pipeFlow).want(400, "cannot name a flow")

	assert.Equal(t, "revision: 1\n"+pipeFlow, r.get(pipe).body)
	assert.Equal(t, []string{"kept"}, contents(r.receive(pipe, 1)))
}

func TestDroppingDataNeedsForce(t *testing.T) {
	r := newRig(t)
	r.run(pipe, pipeFlow)
	r.send(pipe, "queued")
	const without = "inputPorts: [{name: in}]\nprocessors: [{name: log, type: LogAttribute, autoTerminate: [success]}]\nconnections: [{from: in, to: log}]\n"
	r.do("PUT", pipe, without).want(409, "force=true")
	r.do("DELETE", pipe, nil).want(409, "force=true")
	r.do("PUT", pipe+"?dryRun", without).want(409, `"line"`)
	r.do("PUT", pipe+"?force&dryRun", without).want(200)
	r.do("PUT", home+"/flows/unborn?dryRun=true", pipeFlow).want(200)
	r.do("GET", home+"/flows/unborn/status", nil).want(404)
	r.restart()
	assert.EqualValues(t, 1, r.status(pipe).Queued)
	assert.Equal(t, `"1"`, r.get(pipe).header.Get("ETag"))

	r.do("PUT", pipe+"?force=true", without).want(200)
	assert.Zero(t, r.status(pipe).Queued)
	r.do("DELETE", pipe, nil).want(204)
	r.restart()
	r.do("GET", pipe, nil).want(404)
	assert.NotContains(t, r.documents(), "inputPorts")
}

func TestRevisionsAreListedComparedAndRolledBack(t *testing.T) {
	r := newRig(t)
	ada := r.mint("default", `{"role": "editor", "name": "deploy job"}`)
	r.run(pipe, pipeFlow)
	r.send(pipe, "queued")
	edited := strings.Replace(pipeFlow, "to: out", "to: out, expiration: 1 hour", 1)
	assert.Equal(t, `"2"`, ada.do("PUT", pipe, edited).want(200).header.Get("ETag"))
	assert.Equal(t, `"2"`, ada.do("PUT", pipe, edited).want(200).header.Get("ETag"), "the same text is no new revision")
	r.get(pipe+"/diff").want(200, "--- pipe@1", "\n-  - {name: line, from: in, to: out}\n", "\n+  - {name: line, from: in, to: out, expiration")

	info := decode[workspace.FlowInfo](r.do("POST", pipe+"/revisions/1/rollback", nil).want(200))
	assert.Equal(t, 3, info.Revision)
	assert.True(t, info.Running)
	assert.Empty(t, r.get(pipe+"/diff?from=1&to=3").body)
	earlier := r.get(pipe + "/revisions/2").body
	assert.Equal(t, edited, strings.Replace(earlier, "revision: 2\n", "", 1))
	r.do("PUT", pipe, earlier).want(412, "based on revision 2", "saved revision 3")
	var authors []string
	for _, revision := range decode[[]workspace.RevisionInfo](r.get(pipe + "/revisions")) {
		authors = append(authors, revision.Author)
	}
	assert.Equal(t, []string{"operator", "deploy job", "operator"}, authors)
	r.do("GET", pipe+"/revisions/4", nil).want(404, "no revision 4")
	r.do("POST", pipe+"/revisions/0/rollback", nil).want(400)
	assert.Equal(t, []string{"queued"}, contents(r.receive(pipe, 1)))
}

func TestOldRevisionsAreDropped(t *testing.T) {
	r := newRig(t)
	for i := 1; i <= 102; i++ {
		r.do("PUT", pipe, fmt.Sprintf("%s# edit %d.\n", pipeFlow, i))
	}
	assert.Len(t, decode[[]workspace.RevisionInfo](r.get(pipe+"/revisions")), 100)
	r.do("GET", pipe+"/revisions/2", nil).want(404)
	assert.NotContains(t, r.documents(), "# edit 2.")
	assert.Contains(t, r.documents(), "# edit 3.")
}

func TestTwoEditorsCannotOverwriteEachOther(t *testing.T) {
	r := newRig(t)
	r.do("PUT", pipe, pipeFlow, "If-Match", `"1"`).want(412)
	r.do("PUT", pipe, pipeFlow, "If-None-Match", "*").want(201)
	r.do("PUT", pipe, pipeFlow, "If-None-Match", "*").want(412, "already exists")
	asText, asJSON := r.get(pipe).body, r.do("GET", pipe, nil, "Accept", jsonType).body

	statuses := make([]int, 4)
	var editors sync.WaitGroup
	for i := range statuses {
		editors.Go(func() {
			if response, err := r.open("PUT", pipe, fmt.Sprintf("%s# editor %d\n", asText, i)); assert.NoError(t, err) {
				statuses[i] = response.StatusCode
				response.Body.Close()
			}
		})
	}
	editors.Wait()
	assert.ElementsMatch(t, []int{200, 412, 412, 412}, statuses)

	r.do("PUT", pipe, asJSON).want(412, "based on revision 1", "saved revision 2")
	r.do("PUT", pipe, pipeFlow, "If-Match", `"1"`).want(412)
	r.do("PUT", pipe, pipeFlow+"revision: one\n").want(400, "whole number")
	r.do("PUT", pipe, pipeFlow, "If-Match", `"abc"`).want(412)
	r.do("POST", pipe+"/revisions/1/rollback", nil, "If-Match", `"1"`).want(412)
	r.do("DELETE", pipe, nil, "If-Match", `"1"`).want(412)
	r.do("PUT", pipe, r.do("GET", pipe, nil, "Accept", jsonType).body).want(200, `"revision":2`)
	r.do("PUT", pipe, pipeFlow, "If-Match", `"1", W/"2"`).want(200, `"revision":3`)
}

func TestAJSONFlowKeepsItsRevisionThroughAClientsEncoder(t *testing.T) {
	r := newRig(t)
	r.do("PUT", pipe, `{"inputPorts": [{"name": "in"}], "outputPorts": [{"name": "out"}], "connections": [{"from": "in", "to": "out"}]}`).want(201)
	document := decode[map[string]any](r.get(pipe))
	document["comments"] = "edited"
	encoded, err := json.MarshalIndent(document, "", "  ")
	require.NoError(t, err)
	r.do("PUT", pipe, encoded).want(200)
	r.do("PUT", pipe, encoded).want(412)
	assert.EqualValues(t, 2, decode[map[string]any](r.get(pipe))["revision"])
}

func TestOnlyRunningFlowsResume(t *testing.T) {
	r := newRig(t)
	const resting = home + "/flows/resting"
	r.do("PUT", home+"/modules/m", tagger{version: "1"}.wasm()).want(201)
	r.run(pipe, tagFlow("m", ""))
	r.run(resting, tagFlow("m", ""))
	r.do("POST", resting+"/stop", nil).want(200)
	r.restart()
	flows := decode[[]workspace.FlowInfo](r.get(home + "/flows"))
	assert.Equal(t, []bool{true, false}, []bool{flows[0].Running, flows[1].Running})
	assert.Equal(t, "1", r.process(pipe)["version"])
	assert.Equal(t, engine.StateStopped, r.node(resting, "tag").State)
}

func TestAFlowThatCannotLoadStopsNothingAndKeepsItsQueues(t *testing.T) {
	for name, damage := range map[string]map[string][]byte{
		"its source": {"tenants/default/revisions/pipe/1": []byte("{{{")},
		"its record": {"tenants/default/flows/pipe": []byte("{{{")},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.run(pipe, pipeFlow)
			r.run(home+"/flows/sound", pipeFlow)
			r.send(pipe, "kept")
			require.NoError(t, r.runtime.Store.Save(damage))
			r.restart()

			r.process(home + "/flows/sound")
			r.do("GET", pipe+"/status", nil).want(409, "could not be loaded")
			r.get(home+"/flows").want(200, "could not be loaded")
			r.get("/metrics").want(200, `weir_flow_invalid{flow="pipe",tenant="default"} 1`)
			assert.Contains(t, r.logs.String(), "could not be loaded")
			r.do("DELETE", pipe, nil).want(409)

			assert.True(t, decode[workspace.FlowInfo](r.do("PUT", pipe, pipeFlow).want(200)).Running)
			assert.Equal(t, []string{"kept"}, contents(r.receive(pipe, 1)))
		})
	}
}

func TestNodesAndGroupsAreControlledSingly(t *testing.T) {
	r := newRig(t)
	r.do("PUT", pipe, `outputPorts: [{name: out}]
connections: [{from: inner/done, to: out}]
groups:
  - name: inner
    outputPorts: [{name: done}]
    processors:
      - {name: make, type: GenerateFlowFile, schedule: {period: 1 hour}}
      - name: count
        type: UpdateAttribute
        autoTerminate: [set state fail]
        properties: {Store State: Store state locally, Stateful Variables Initial Value: "0", total: "${getStateValue('total'):plus(1)}"}
    connections:
      - {from: make, relationships: [success], to: count}
      - {from: count, relationships: [success], to: done}
`).want(201)
	r.do("POST", pipe+"/run-once?target=make", nil).want(200)
	assert.EqualValues(t, 1, r.status(pipe).Queued)
	assert.Equal(t, engine.StateStopped, r.node(pipe, "inner/make").State)

	r.do("POST", pipe+"/start?target=inner", nil).want(200)
	assert.Equal(t, "2", r.receive(pipe, 2)[1].Attributes["total"])
	r.do("POST", pipe+"/stop?target=inner/count", nil).want(200)
	assert.Equal(t, engine.StateStopped, r.node(pipe, "inner/count").State)
	assert.NotEqual(t, engine.StateStopped, r.node(pipe, "inner/make").State)
	r.do("POST", pipe+"/start?target=nobody", nil).want(404, "nobody")

	state := pipe + "/components/" + url.PathEscape("inner/count") + "/state"
	assert.JSONEq(t, `{"total": "2"}`, r.get(state).body)
	r.do("DELETE", state, nil).want(204)
	assert.JSONEq(t, `{}`, r.get(state).body)
}

func TestAServiceIsDisabledAndEnabled(t *testing.T) {
	r := newRig(t)
	r.do("PUT", module, tagger{version: "1"}.wasm()).want(201)
	r.run(pipe, tagFlow("m", "properties: {Helper: help}")+"services: [{name: help, type: Helper, module: m}]\n")
	r.process(pipe)
	r.do("POST", pipe+"/stop?target=tag", nil).want(200)
	r.do("POST", pipe+"/services/help/disable", nil).want(200)
	r.restart()
	assert.Equal(t, engine.ServiceDisabled, r.status(pipe).Services[0].State)

	assert.Equal(t, engine.ServiceEnabled, decode[engine.Status](r.do("POST", pipe+"/services/help/enable", nil).want(200)).Services[0].State)
	r.do("POST", pipe+"/start?target=tag", nil).want(200)
	assert.Equal(t, "1", r.process(pipe)["version"])
	r.do("POST", pipe+"/services/nope/enable", nil).want(404, "nope")
}

func TestADryRunDisturbsNothing(t *testing.T) {
	r := newRig(t)
	const source = `outputPorts: [{name: out}]
processors: [{name: make, type: GenerateFlowFile, schedule: {period: %d hours}}]
connections: [{from: make, relationships: [success], to: out}]
`
	r.run(pipe, fmt.Sprintf(source, 1))
	r.receive(pipe, 1)
	r.do("PUT", pipe+"?dryRun", fmt.Sprintf(source, 2)).want(200)
	r.do("POST", pipe+"/ports/out/leases?wait=200ms", nil).want(204)
}
