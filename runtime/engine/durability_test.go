package engine_test

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/flowtest"
	"github.com/weirflow/weir/runtime/store"
)

// durableFlow takes each FlowFile apart, counts the pieces in state, and puts
// them together again, with a copy of the original going another way.
const durableFlow = `
inputPorts: [{name: in}]
outputPorts: [{name: out}, {name: copies}]
processors:
  - {name: split, type: SplitText, autoTerminate: [failure], properties: {Line Split Count: 1, Remove Trailing Newlines: false}}
  - {name: count, type: Probe, module: probe, concurrentTasks: 2, autoTerminate: [failure], properties: {Do: count}}
  - name: merge
    type: MergeContent
    autoTerminate: [original, failure]
    properties: {Merge Strategy: Defragment, Maximum number of Bins: 10000}
connections:
  - {from: in, to: split}
  - {from: split, relationships: [splits], to: count}
  - {from: split, relationships: [original], to: copies, backPressure: {count: 0}}
  - {from: count, relationships: [success], to: merge}
  - {from: merge, relationships: [merged], to: out, backPressure: {count: 0}}`

const linesPerBody = 3

func body(number int) string {
	return strings.Repeat(fmt.Sprintf("%d %s\n", number, strings.Repeat("x", number%7/6*30_000)), linesPerBody)
}

// ledger is what senders know: whatever was acknowledged before a cut must arrive.
type ledger struct {
	sync.Mutex
	sent         int
	acknowledged []int
}

func (l *ledger) send(ctx context.Context, to *engine.Flow) {
	for ctx.Err() == nil {
		l.Lock()
		l.sent++
		number := l.sent
		l.Unlock()
		_, err := to.Send(ctx, "in", "", func(in *engine.Intake) error { return in.AddBytes(nil, []byte(body(number))) })
		l.Lock()
		if err == nil && ctx.Err() == nil {
			l.acknowledged = append(l.acknowledged, number)
		}
		l.Unlock()
	}
}

func (l *ledger) count() int {
	l.Lock()
	defer l.Unlock()
	return len(l.acknowledged)
}

func TestPowerCutsLoseNothingAcknowledgedAndDoubleNothing(t *testing.T) {
	random, disk := rand.New(rand.NewPCG(7, 7)), store.NewMemoryDisk()
	r := newRig(t, flowtest.WithStore(func(options *store.Options) { options.Disk, options.Edge = disk, true }))
	r.run(durableFlow)
	var known ledger
	for range 25 {
		ctx, stop := context.WithCancel(t.Context())
		var senders sync.WaitGroup
		for range 4 {
			senders.Go(func() { known.send(ctx, r.Flow) })
		}
		for target := known.count() + 1 + random.IntN(80); known.count() < target; {
			time.Sleep(100 * time.Microsecond)
		}
		// The cut comes while senders and processors are in mid-step.
		known.Lock()
		stop()
		disk = disk.PowerCut(random)
		known.Unlock()
		senders.Wait()
		r.Restart()
	}
	r.RunUntilIdle()

	merged, copies := flowtest.Contents(r.Drain("out")), flowtest.Contents(r.Drain("copies"))
	arrived := map[int]int{}
	for _, content := range append(merged, copies...) {
		var number int
		_, err := fmt.Sscan(content, &number)
		require.NoError(t, err)
		require.True(t, body(number) == content, "FlowFile %d was altered", number)
		arrived[number]++
	}
	for number, times := range arrived {
		require.Equal(t, 2, times, "FlowFile %d must arrive once at each port", number)
	}
	for _, number := range known.acknowledged {
		require.Contains(t, arrived, number, "an acknowledged FlowFile was lost")
	}
	state, err := r.Flow.State("count")
	require.NoError(t, err)
	require.Equal(t, fmt.Sprint(linesPerBody*len(merged)), state["count"], "state commits with the FlowFiles")
}

func TestALeasedFlowFileKeepsItsUUIDThroughAPowerCut(t *testing.T) {
	r := newRig(t)
	r.run(probeFlow("properties: {Do: 'fork:1 remove'}", ""))
	r.Send("in", "")
	var leased string
	require.NoError(t, r.lease(engine.LeaseOptions{Wait: time.Minute}).Each(func(file engine.FlowFile, _ io.Reader) error {
		leased = file.UUID
		return nil
	}))
	r.PowerCut(nil)
	require.Equal(t, leased, r.Receive("out", 1)[0].Attributes["uuid"])
}

func TestDamagedContentIsNamedAndTheOthersAreDelivered(t *testing.T) {
	for name, source := range map[string]string{"at a processor": probeFlow("properties: {Do: read}", ""), "at a port": pipeFlow("")} {
		for _, padding := range []int{0, 100 << 10} {
			t.Run(fmt.Sprint(name, " ", padding), func(t *testing.T) {
				disk := store.NewMemoryDisk()
				r := newRig(t, flowtest.WithStore(func(options *store.Options) { options.Disk = disk }))
				r.Deploy(source)
				for _, content := range []string{"first", "the damaged one", "third"} {
					r.Send("in", content+strings.Repeat(" ", padding))
				}
				damaged := r.list("queue", false)[1].UUID
				r.Shut()
				require.NoError(t, disk.Damage("store", []byte("the damaged one")))
				r.Restart()
				r.Start()

				files := r.Receive("out", 2)
				require.Equal(t, []string{"first", "third"}, strings.Fields(files[0].Content+" "+files[1].Content))
				quarantined := r.awaitQuarantine(1)[0]
				require.Equal(t, damaged, quarantined.UUID)
				require.Contains(t, quarantined.Quarantine.Reason, "the stored content is damaged")
				require.Contains(t, r.Logs(), damaged)
			})
		}
	}
}
