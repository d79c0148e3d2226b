package ftp_test

import (
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/flowtest"
	"github.com/weirflow/weir/runtime/host/ftp/ftptest"
)

// startExample runs examples/penalize-and-yield but for its generators, which
// the test triggers by hand.
func startExample(t *testing.T) *rig {
	source, err := os.ReadFile("../../../examples/penalize-and-yield/flow.yaml")
	require.NoError(t, err)
	parameters := map[string]string{"host": ftptest.Host, "user": ftptest.User, "password": ftptest.Password}
	r := newRig(t, ftptest.Options{}, flowtest.WithParameters(parameters))
	parameters["port"] = strconv.Itoa(r.server.Port)
	r.Deploy(string(source))
	for _, node := range []string{"sources", "upload", "log"} {
		require.NoError(t, r.Flow.Start(node))
	}
	return r
}

func (r *rig) generate(name string) {
	r.t.Helper()
	require.NoError(r.t, r.Flow.RunOnce(r.t.Context(), name))
}

// awaitUpload waits until the processor rests in a state, having handled so many FlowFiles in all.
func (r *rig) awaitUpload(handled int64, state engine.NodeState) (upload engine.NodeStatus) {
	r.t.Helper()
	r.eventually(func() bool {
		upload = r.Node("upload")
		return upload.In.Count == handled && upload.State == state && upload.ActiveTasks == 0
	})
	return upload
}

// assertRests shows that nothing happens until the last moment of a duration.
func (r *rig) assertRests(duration time.Duration) {
	r.t.Helper()
	triggers := r.Node("upload").Triggers
	r.clock.Advance(duration - time.Millisecond)
	assert.Never(r.t, func() bool { return r.Node("upload").Triggers != triggers }, 200*time.Millisecond, time.Millisecond)
	r.clock.Advance(time.Millisecond)
}

func (r *rig) retrying() []engine.FlowFile {
	r.t.Helper()
	queue, err := r.Flow.Queue("retry", false)
	require.NoError(r.t, err)
	waiting, _, err := queue.List("", 10)
	require.NoError(r.t, err)
	return waiting
}

func TestExampleAnExistingFilePenalizesOnlyItsFlowFile(t *testing.T) {
	r := startExample(t)
	start := r.clock.Now()
	r.server.Write("report.txt", "there first")

	r.generate("wrong name")
	upload := r.awaitUpload(1, engine.StatePenalized)
	assert.WithinDuration(t, start.Add(30*time.Second), upload.Until, 0)
	assert.Contains(t, upload.Bulletins[0].Message, "already exists")
	first := r.retrying()[0]
	assert.WithinDuration(t, start.Add(30*time.Second), first.PenaltyExpiresAt, 0)

	r.clock.Advance(time.Second)
	r.generate("wrong name")
	r.generate("good")
	r.awaitUpload(3, engine.StatePenalized)
	assert.Len(t, r.server.Files(), 2, "the good file passes the penalized ones")

	r.assertRests(29 * time.Second)
	r.awaitUpload(4, engine.StatePenalized)
	for _, file := range r.retrying() {
		expires := start.Add(31 * time.Second)
		if file.UUID == first.UUID {
			expires = start.Add(60 * time.Second)
		}
		assert.WithinDuration(t, expires, file.PenaltyExpiresAt, 0)
	}
	assert.Equal(t, "there first", r.server.Files()["report.txt"])

	require.NoError(t, os.Remove(r.server.Path("report.txt")))
	r.assertRests(time.Second)
	r.awaitUpload(5, engine.StatePenalized)
	assert.Equal(t, "A file whose name is taken", r.server.Files()["report.txt"])
	assert.Len(t, r.retrying(), 1)
}

func TestExampleAnUnknownHostYieldsTheWholeProcessor(t *testing.T) {
	r := startExample(t)
	start := r.clock.Now()

	r.generate("wrong host")
	upload := r.awaitUpload(1, engine.StateYielded)
	assert.WithinDuration(t, start.Add(5*time.Minute), upload.Until, 0)
	assert.Contains(t, upload.Bulletins[0].Message, `cannot resolve the host "unknown.invalid"`)

	for queued := int64(1); queued <= 4; queued++ {
		r.clock.Advance(time.Minute)
		r.generate("good")
		r.eventually(func() bool { return r.connection("waiting").Queued.Count == queued })
	}
	assert.Equal(t, engine.StateYielded, r.Node("upload").State)
	assert.Empty(t, r.server.Commands(""))

	// Work resumes after each yield, until the looped FlowFile causes the next.
	r.assertRests(time.Minute)
	for round, until := range []time.Duration{10 * time.Minute, 15 * time.Minute} {
		r.eventually(func() bool { return r.Node("upload").Until.Equal(start.Add(until)) })
		assert.Equal(t, engine.StateYielded, r.Node("upload").State)
		assert.Len(t, r.server.Files(), 4+round)
		r.generate("good")
		r.eventually(func() bool { return r.connection("waiting").Queued.Count == 1 })
		r.assertRests(5 * time.Minute)
	}
	r.eventually(func() bool { return r.Node("upload").Until.Equal(start.Add(20 * time.Minute)) })
	assert.Len(t, r.server.Files(), 6)

	r.resolver.Add("unknown.invalid")
	r.assertRests(5 * time.Minute)
	r.eventually(func() bool { return r.Status().Queued == 0 })
	assert.Len(t, r.server.Files(), 7)
}
