package engine_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/flowtest"
)

const mergingFlow = `
inputPorts: [{name: in}]
outputPorts: [{name: out}]
processors:
  - {name: tag, type: UpdateAttribute, properties: {version: "%s"}}
  - {id: merge, name: %s, type: MergeContent, autoTerminate: [original, failure], properties: {Minimum Number of Entries: 3}}
connections:
  - {from: in, to: tag}
  - {id: bin, from: tag, relationships: [success], to: merge, backPressure: {count: %d}}
  - {from: merge, relationships: [merged], to: out}`

func TestAnEditRestartsOnlyWhatItTouches(t *testing.T) {
	r := newRig(t)
	r.run(fmt.Sprintf(mergingFlow, "1", "before", 1))
	r.Send("in", "a")
	r.Send("in", "b") // what is held exerts no back pressure
	r.Await("the bin", func() bool { return r.connection("bin").Held == 2 })
	triggers := r.awaitState("before", engine.StateIdle).Triggers

	r.Deploy(fmt.Sprintf(mergingFlow, "2", "after", 5))
	require.EqualValues(t, 2, r.connection("bin").Held, "a restart would have emptied the bin")
	require.Equal(t, triggers, r.Node("after").Triggers)
	r.Send("in", "c")
	merged := r.Receive("out", 1)[0]
	require.Equal(t, "abc", merged.Content)
	require.NotContains(t, merged.Attributes, "version", "the parents disagree on it")
}

func TestAnEditThatWouldDropDataNeedsForce(t *testing.T) {
	r := newRig(t, flowtest.WithTenant(engine.TenantConfig{DiskBytes: 1 << 20})) // too small for provenance to keep the content
	r.run(probeFlow("", ""))
	r.SendAll("in", doing("count", strings.Repeat("x", 100<<10)))
	r.Await("the result", func() bool { return r.connection("result").Queued.Count == 1 })
	lease := r.lease(engine.LeaseOptions{})

	err := r.tryDeploy(pipeFlow(""), engine.DeployOptions{Save: func() error { panic("saved a refused change") }})
	require.ErrorIs(t, err, engine.ErrConflict)
	require.ErrorContains(t, err, `connection "result" of flow "test" holds 1 FlowFile`)
	require.ErrorIs(t, r.Tenant.DeleteFlow("test", false), engine.ErrConflict)
	require.ErrorIs(t, r.Tenant.Delete(false), engine.ErrConflict)
	unsaved := errors.New("not saved")
	require.ErrorIs(t, r.tryDeploy(pipeFlow(""), engine.DeployOptions{Force: true, Save: func() error { return unsaved }}), unsaved)
	r.awaitState("probe", engine.StateIdle)

	require.NoError(t, r.tryDeploy(pipeFlow(""), engine.DeployOptions{Force: true}))
	require.ErrorIs(t, r.Flow.Acknowledge("out", lease.ID), engine.ErrNotFound)
	r.Await("the space to be freed", func() bool { return r.Tenant.Usage().DiskBytes < 10_000 })
	r.Deploy(probeFlow("", ""))
	r.SendAll("in", doing("count", ""))
	require.Equal(t, "1", r.Receive("out", 1)[0].Attributes["count"], "state goes with its processor")
}

func TestEditsUnderLoadLoseNothing(t *testing.T) {
	const total = 600
	r := newRig(t)
	r.run(probeFlow("", ""))
	sent, live := make(chan error), r.Flow
	go func() {
		var err error
		for i := 0; i < total && err == nil; i++ {
			_, err = live.Send(t.Context(), "in", "", func(in *engine.Intake) error { return in.AddBytes(nil, fmt.Append(nil, i)) })
			if errors.Is(err, engine.ErrBackPressure) {
				i, err = i-1, nil
			}
		}
		sent <- err
	}()
	for edit := range 20 {
		order := []string{"", "prioritizers: [OldestFlowFileFirst]"}[edit%2]
		r.Deploy(probeFlow(fmt.Sprintf("concurrentTasks: %d", 1+edit%3), order))
	}
	require.NoError(t, <-sent)
	require.ElementsMatch(t, flowtest.Contents(numbered(total)), r.received("out", total))
	require.Zero(t, r.Status().Queued)
}

func TestADeletedFlowLeavesNoQueuesOrInstances(t *testing.T) {
	r := newRig(t)
	r.run(probeFlow("", ""))
	r.Send("in", "x")
	r.Await("the result", func() bool { return r.connection("result").Queued.Count == 1 })
	require.NoError(t, r.Tenant.DeleteFlow("test", true))
	require.Nil(t, r.Tenant.Flow("test"))
	require.Zero(t, r.Tenant.Usage().MemoryBytes)
	_, err := r.trySend("", "")
	require.Error(t, err)
	r.Deploy(probeFlow("", ""))
	require.False(t, r.Status().Running)
	require.Zero(t, r.Status().Queued)
}

func servicesFlow(value string) string {
	return probeFlow("properties: {Table: table, Do: 'lookup:k'}", "") + `
services:
  - {name: table, type: Table, module: probe, properties: {Value: "#{value}", Parent: base}}
  - {name: base, type: Table, module: probe}
parameters: {value: ` + value + `}`
}

func (r *rig) serviceStates() map[string]engine.ServiceState {
	states := map[string]engine.ServiceState{}
	for _, service := range r.Status().Services {
		states[service.Path] = service.State
	}
	return states
}

func TestAChangedServiceServesItsNewSettings(t *testing.T) {
	r := newRig(t)
	for _, value := range []string{"old", "new"} {
		r.run(servicesFlow(value))
		r.Send("in", "")
		require.Equal(t, "k="+value, r.Receive("out", 1)[0].Attributes["found"])
	}
}

func TestServicesAreDisabledAndEnabledInDependencyOrder(t *testing.T) {
	r := newRig(t)
	r.run(servicesFlow("v"))
	require.NoError(t, r.Flow.Disable("base"))
	r.Restart()
	require.Equal(t, map[string]engine.ServiceState{"base": engine.ServiceDisabled, "table": engine.ServiceEnabling}, r.serviceStates())
	require.Equal(t, []string{`service "table" is not enabled`}, r.awaitState("probe", engine.StateInvalid).Problems)
	r.Send("in", "waits")

	require.NoError(t, r.Flow.Enable("table"))
	require.Equal(t, map[string]engine.ServiceState{"base": engine.ServiceEnabled, "table": engine.ServiceEnabled}, r.serviceStates())
	require.Equal(t, []string{"waits"}, r.received("out", 1))
}

func TestAServiceThatCrashesAtItsStartMakesItsUsersInvalid(t *testing.T) {
	r := newTimedRig(t)
	r.run(servicesFlow("crash"))
	require.Contains(t, r.Node("probe").Problems[0], "the table is broken")
	require.ErrorContains(t, r.Flow.Enable("table"), "the table is broken")
	require.ErrorContains(t, r.Flow.Start("probe"), "invalid")
	r.clock.Advance(2 * time.Second)
	r.Await("another try", func() bool { return strings.Contains(r.Logs(), "tries again in 4s") })
}
