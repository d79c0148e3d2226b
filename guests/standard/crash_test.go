package standard_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/flowtest"
)

// A cut before or after each file operation covers every step between reading,
// committing and deleting.
func TestAPowerCutAtAnyStepOfAPickUpLosesAndDoublesNothing(t *testing.T) {
	for _, point := range []flowtest.CutPoint{
		{Operation: "files.import"},
		{Operation: "files.import", After: true},
		{Operation: "files.import", Skip: 1, After: true},
		{Operation: "files.remove"},
		{Operation: "files.remove", After: true},
		{Operation: "files.remove", Skip: 1, After: true},
		{Operation: "files.import", Skip: 2},
		{Operation: "files.remove", Skip: 2, After: true},
		{Operation: "files.scan", Skip: 1},
	} {
		t.Run(fmt.Sprint(point.Operation, " ", point.Skip, point.After), func(t *testing.T) {
			both(t, func(t *testing.T, rig *flowtest.Rig) {
				for _, rng := range []*rand.Rand{nil, rand.New(rand.NewPCG(uint64(point.Skip), 3))} {
					want := []string{"a", "b", "c"}
					for _, name := range want {
						put(t, rig, "in/"+name, name, time.Hour)
					}
					rig.Deploy(getting("Batch Size: 2"))
					rig.PowerCutAt(point, rng, rig.Start)
					rig.RunUntilIdle()
					require.NoError(t, rig.Flow.Stop("p"))
					require.Equal(t, want, slices.Sorted(slices.Values(flowtest.Contents(rig.Drain("success")))))
					require.False(t, slices.ContainsFunc(want, func(name string) bool { return exists(rig, "in/"+name) }))
					requireState(t, rig, 0)
					rig.Restart() // which makes the acknowledgement durable
				}
			})
		})
	}
}

func TestAFileThatReplacesATakenOneIsNotDeletedUnread(t *testing.T) {
	both(t, func(t *testing.T, rig *flowtest.Rig) {
		put(t, rig, "in/a", "old", time.Hour)
		rig.Deploy(getting(""))
		rig.PowerCutAt(flowtest.CutPoint{Operation: "files.remove", After: true, Meanwhile: func() { put(t, rig, "in/a", "new", time.Hour) }},
			nil, rig.Start)
		rig.RunUntilIdle()
		require.Equal(t, []string{"old", "new"}, flowtest.Contents(rig.Drain("success")))
	})
}

func TestAPowerCutAroundAWriteLeavesTheFileWhole(t *testing.T) {
	for _, after := range []bool{false, true} {
		t.Run(fmt.Sprint(after), func(t *testing.T) {
			both(t, func(t *testing.T, rig *flowtest.Rig) {
				rig.Deploy(putting("Directory: out, Conflict Resolution Strategy: ignore"))
				rig.Send("in", "content", "filename", "f")
				rig.PowerCutAt(flowtest.CutPoint{Operation: "files.export", After: after}, nil, rig.Start)
				rig.RunUntilIdle()
				require.Equal(t, []string{"content"}, flowtest.Contents(rig.Drain("success")))
				require.Equal(t, "content", read(t, rig, "out/f"))
			})
		})
	}
}
