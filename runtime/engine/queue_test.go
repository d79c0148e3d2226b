package engine_test

import (
	"cmp"
	"io"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/flowtest"
	"github.com/weirflow/weir/runtime/store"
)

var smallStore = flowtest.WithStore(func(options *store.Options) { options.Edge = true })

func TestPriorityIsRightOverAQueueDeeperThanMemory(t *testing.T) {
	r, random := newRig(t, smallStore), rand.New(rand.NewPCG(1, 1))
	r.Deploy(pipeFlow("backPressure: {count: 0, size: 0}, prioritizers: [PriorityAttribute]"))
	files := numbered(30_000)
	for i := range files {
		files[i].Attributes = map[string]string{"priority": strconv.Itoa(random.IntN(400) - 200), "padding": strings.Repeat(files[i].Content, 40)}
	}
	for batch := range slices.Chunk(files, 10_000) {
		r.SendAll("in", batch...)
	}
	r.Restart()
	slices.SortStableFunc(files, func(a, b flowtest.File) int {
		x, _ := strconv.Atoi(a.Attributes["priority"])
		y, _ := strconv.Atoi(b.Attributes["priority"])
		return cmp.Compare(x, y)
	})
	require.Equal(t, flowtest.Contents(files[:100]), r.received("out", 100))
	r.Send("in", "urgent", "priority", "-201")
	require.Equal(t, append([]string{"urgent"}, flowtest.Contents(files[100:])...), r.received("out", len(files)-99))
}

func TestPriorityPutsNumbersBeforeTextBeforeNone(t *testing.T) {
	r := newRig(t)
	r.Deploy(pipeFlow("prioritizers: [PriorityAttribute]"))
	want := []string{"-5", " 2", "02", "2", "10", "", "+1", "1.5", "99999999999999999999", "a", "ab", "😀", "\uffee"}
	r.Send("in", "none")
	for _, priority := range slices.Backward(want) {
		r.Send("in", priority, "priority", priority)
	}
	require.Equal(t, append(want, "none"), r.received("out", len(want)+1))
}

func TestChangingThePrioritizersReordersWhatIsQueued(t *testing.T) {
	r := newTimedRig(t)
	r.Deploy(pipeFlow(""))
	for i := range 6 {
		r.Send("in", strconv.Itoa(i), "priority", strconv.Itoa(i%2))
		r.clock.Advance(time.Duration(i%3) * time.Millisecond)
	}
	r.Deploy(pipeFlow("prioritizers: [NewestFlowFileFirst]"))
	require.Equal(t, []string{"5"}, r.received("out", 1))
	r.Deploy(pipeFlow("prioritizers: [PriorityAttribute, OldestFlowFileFirst]"))
	require.Equal(t, []string{"0", "2", "4", "1", "3"}, r.received("out", 5))
}

func TestFlowFilesExpireByAgeEvenIfNobodyTakesThem(t *testing.T) {
	r := newTimedRig(t)
	r.Deploy(probeFlow("", "expiration: 1 min"))
	old, err := r.trySend("", "old")
	require.NoError(t, err)
	r.clock.Advance(30 * time.Second)
	r.Send("in", "young")
	r.Restart()
	r.Await("the old one to expire", func() bool {
		r.clock.Advance(time.Second / 10)
		return r.connection("queue").Queued.Count == 1
	})
	events, err := r.Tenant.Provenance().Events(t.Context(), old.UUIDs[0], 10)
	require.NoError(t, err)
	require.Equal(t, "EXPIRE", events[1].Type)
	require.Greater(t, events[1].Time.Sub(events[0].Time), time.Minute)
	r.Start()
	require.Equal(t, []string{"young"}, r.received("out", 1))
}

func TestAnExpiredFlowFileIsNeverHandedOut(t *testing.T) {
	r := newTimedRig(t)
	r.Deploy(pipeFlow("expiration: 1 min"))
	r.SendAll("in", numbered(3000)...)
	r.clock.Advance(time.Minute + time.Millisecond)
	r.Send("in", "fresh")
	require.Equal(t, []string{"fresh"}, r.received("out", 1))
}

func TestAQueueCanBeListedViewedAndEmptied(t *testing.T) {
	r := newRig(t, smallStore)
	r.Deploy(pipeFlow(""))
	files := numbered(3000)
	for i := range files {
		files[i].Attributes = map[string]string{"n": files[i].Content, "padding": strings.Repeat(files[i].Content, 200)}
	}
	r.SendAll("in", files...)
	queue := r.queue("queue", false)
	var listed []engine.FlowFile
	for cursor := ""; len(listed) == 0 || cursor != ""; {
		page, next, err := queue.List(cursor, 700)
		require.NoError(t, err)
		listed, cursor = append(listed, page...), next
	}
	require.Len(t, listed, len(files))
	for i, file := range listed {
		require.Equal(t, strconv.Itoa(i), file.Attributes["n"])
	}

	read := func(_ engine.FlowFile, content io.Reader) error {
		data, err := io.ReadAll(content)
		require.Equal(t, "2900", string(data))
		return err
	}
	require.NoError(t, queue.View(listed[2900].UUID, read))
	dropped, err := queue.Drop(listed[2900].UUID)
	require.NoError(t, err)
	require.EqualValues(t, 1, dropped)
	require.ErrorIs(t, queue.View(listed[2900].UUID, read), engine.ErrNotFound)
	_, err = queue.Drop("no uuid at all")
	require.ErrorIs(t, err, engine.ErrNotFound)
	_, _, err = queue.List("!", 1)
	require.ErrorIs(t, err, engine.ErrInvalid)

	dropped, err = queue.Drop("")
	require.NoError(t, err)
	require.EqualValues(t, 2999, dropped)
	r.PowerCut(nil)
	require.Zero(t, r.Status().Queued)
}
