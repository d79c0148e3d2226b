package engine_test

import (
	"strconv"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/guests/testguests"
	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/flow"
	"github.com/weirflow/weir/runtime/flowtest"
	"github.com/weirflow/weir/runtime/sandbox"
)

func TestMain(m *testing.M) { flowtest.Main(m) }

// rig is a flowtest.Rig that knows the module "probe".
type rig struct {
	*flowtest.Rig
	t     *testing.T
	clock *clockwork.FakeClock
}

func probeModule(t *testing.T) []byte { return testguests.Build(t, "./runtime/engine/testdata/probe") }

func newRig(t *testing.T, options ...flowtest.Option) *rig {
	t.Helper()
	return &rig{Rig: flowtest.New(t, append(options, flowtest.WithModule("probe", probeModule(t)))...), t: t}
}

// newTimedRig has a clock that stands still until it is advanced.
func newTimedRig(t *testing.T, options ...flowtest.Option) *rig {
	t.Helper()
	clock := clockwork.NewFakeClockAt(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC))
	r := newRig(t, append(options, flowtest.WithClock(clock))...)
	r.clock = clock
	return r
}

// probeFlow is in → probe → out, with failure leading to the port "failed".
// Its arguments are more settings for the processor and for the connection "queue".
func probeFlow(processor, queue string) string {
	return `
inputPorts: [{name: in}]
outputPorts: [{name: out}, {name: failed}]
processors:
  - {name: probe, type: Probe, module: probe, ` + processor + `}
connections:
  - {name: queue, from: in, to: probe, ` + queue + `}
  - {name: result, from: probe, relationships: [success], to: out}
  - {from: probe, relationships: [failure], to: failed}
`
}

// pipeFlow is in → out, with settings for the connection "queue".
func pipeFlow(queue string) string {
	return "{inputPorts: [{name: in}], outputPorts: [{name: out}], connections: [{name: queue, from: in, to: out, " + queue + "}]}"
}

func (r *rig) run(source string) {
	r.t.Helper()
	r.Deploy(source)
	r.Start()
}

// tryDeploy is Deploy for a change that may be refused.
func (r *rig) tryDeploy(source string, options engine.DeployOptions) error {
	r.t.Helper()
	catalog := r.Tenant.NewCatalog(func(string) (*sandbox.Module, error) { return r.Sandbox.Load(r.t.Context(), probeModule(r.t)) })
	defer catalog.Close()
	plan, problems := flow.Check([]byte(source), flow.Options{Catalog: catalog})
	require.NotNil(r.t, plan, problems)
	_, err := r.Tenant.Deploy("test", plan, catalog, options)
	return err
}

func (r *rig) received(port string, count int) []string {
	r.t.Helper()
	return flowtest.Contents(r.Receive(port, count))
}

func (r *rig) awaitState(path string, state engine.NodeState) (status engine.NodeStatus) {
	r.t.Helper()
	r.Await(path+" to be "+string(state), func() bool {
		status = r.Node(path)
		return status.State == state
	})
	return status
}

func (r *rig) connection(name string) engine.ConnectionStatus {
	r.t.Helper()
	for _, c := range r.Status().Connections {
		if c.ID == name {
			return c
		}
	}
	r.t.Fatalf("there is no connection %q", name)
	return engine.ConnectionStatus{}
}

func (r *rig) queue(name string, quarantine bool) *engine.Queue {
	r.t.Helper()
	queue, err := r.Flow.Queue(name, quarantine)
	require.NoError(r.t, err)
	return queue
}

func (r *rig) list(name string, quarantine bool) []engine.FlowFile {
	r.t.Helper()
	files, _, err := r.queue(name, quarantine).List("", 1000)
	require.NoError(r.t, err)
	return files
}

func (r *rig) awaitQuarantine(count int64) []engine.FlowFile {
	r.t.Helper()
	r.Await("the quarantine to fill", func() bool { return r.connection("queue").Quarantined.Count == count })
	return r.list("queue", true)
}

func (r *rig) trySend(key, content string) (engine.Receipt, error) {
	return r.Flow.Send(r.t.Context(), "in", key, func(in *engine.Intake) error { return in.AddBytes(nil, []byte(content)) })
}

func doing(steps, content string) flowtest.File {
	return flowtest.File{Attributes: map[string]string{"do": steps}, Content: content}
}

func numbered(count int) []flowtest.File {
	files := make([]flowtest.File, count)
	for i := range files {
		files[i] = flowtest.File{Attributes: map[string]string{}, Content: strconv.Itoa(i)}
	}
	return files
}
