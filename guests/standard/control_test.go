package standard_test

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/flowtest"
)

func TestDuplicateFlowFile(t *testing.T) {
	both(t, func(t *testing.T, rig *flowtest.Rig) {
		run(rig, step("DuplicateFlowFile", `Number of Copies: "${n}"`, "success"), file("a", "n", "2"), file("b", "n", "0"))
		got := requireReceived(t, rig, "success", "a", "a", "a", "b")
		require.Equal(t, []string{"1", "2", "0", "0"}, flowtest.Values(got, "copy.index"))
		require.NotEqual(t, got[0].Attributes["uuid"], got[1].Attributes["uuid"])

		rig.Send("in", "c", "n", "many")
		rig.Await("the reason", func() bool { return strings.Contains(rig.Logs(), "is not a whole number") })
		require.ErrorContains(t, rig.Problems(step("DuplicateFlowFile", "Number of Copies: 1000001", "success")), "above the limit")
	})
}

func TestUpdateCounter(t *testing.T) {
	both(t, func(t *testing.T, rig *flowtest.Rig) {
		run(rig, step("UpdateCounter", `counter-name: "of ${key}", delta: "${fileSize:minus(2)}"`, "success"), letters("aaaa b aaa")...)
		requireReceived(t, rig, "success", "aaaa", "b", "aaa")
		awaitQuiet(rig)
		require.Equal(t, map[string]int64{"of a": 3, "of b": -1}, rig.Node("p").Counters)
	})
}

func TestRoundRobinKeepsItsTurnAcrossARestart(t *testing.T) {
	both(t, func(t *testing.T, rig *flowtest.Rig) {
		run(rig, step("DistributeLoad", `Number of Relationships: 3, "2": 2`, "1", "2", "3"), letters("a b")...)
		requireReceived(t, rig, "1", "a")
		require.Equal(t, "2", requireReceived(t, rig, "2", "b")[0].Attributes["distribute.load.relationship"])
		rig.Restart()
		rig.SendAll("in", letters("c d e")...)
		requireReceived(t, rig, "2", "c")
		requireReceived(t, rig, "3", "d")
		requireReceived(t, rig, "1", "e")

		for _, c := range [][2]string{
			{step("DistributeLoad", `"2": 1`, "1"), `"2" is not the number of a relationship`},
			{step("DistributeLoad", "Number of Relationships: 2", "1"), `"2"`},
			{step("DistributeLoad", "", "1", "2"), `"2"`},
			{step("DistributeLoad", "Number of Relationships: 1001", "1"), "from 1 to 1000"},
		} {
			require.ErrorContains(t, rig.Problems(c[0]), c[1])
		}
	})
}

func TestDistributionUnderBackPressure(t *testing.T) {
	for strategy, want := range map[string][3]string{
		"round robin":    {"a d", "b", "c"},
		"next available": {"a d", "b e g", "c f"},
		"overflow":       {"a b", "c d e f g", ""},
	} {
		t.Run(strategy, func(t *testing.T) {
			t.Parallel()
			rig := flowtest.New(t)
			flow := step("DistributeLoad", "Number of Relationships: 3, Distribution Strategy: "+strategy, "1", "2", "3")
			run(rig, strings.Replace(flow, "count: 0", "count: 2", 1), letters("a b c d e f g")...)
			passed := int64(len(strings.Fields(strings.Join(want[:], " "))))
			rig.Await("the FlowFiles", func() bool { return rig.Node("p").Out.Count == passed })
			awaitQuiet(rig)
			require.Equal(t, strategy == "round robin", rig.Node("p").State == engine.StateBackPressured)
			for i := 2; i >= 0; i-- { // the full one last
				if want[i] != "" {
					requireReceived(t, rig, strconv.Itoa(i+1), strings.Fields(want[i])...)
				}
			}
			rig.Await("the rest", func() bool { return rig.Node("p").Out.Count == 7 })
		})
	}
}

func monitoring(properties string) string {
	return step("MonitorActivity", "Threshold Duration: 1 min, "+properties, "success", "inactive", "activity.restored")
}

// passTime checks how many notices of inactivity a stretch of time brings.
func passTime(t *testing.T, rig *flowtest.Rig, clock *clockwork.FakeClock, stretch time.Duration, notices int) []flowtest.File {
	t.Helper()
	awaitQuiet(rig)
	clock.Advance(stretch)
	got := rig.Receive("inactive", notices)
	awaitQuiet(rig)
	require.Empty(t, rig.Drain("inactive"))
	return got
}

func TestSilenceIsReportedOnceAndSoIsItsEnd(t *testing.T) {
	t.Parallel()
	onFakeClock(t, func(t *testing.T, rig *flowtest.Rig, clock *clockwork.FakeClock) {
		start := strconv.FormatInt(clock.Now().UnixMilli(), 10)
		run(rig, monitoring("Copy Attributes: true, Reset State on Restart: false"))
		passTime(t, rig, clock, 59*time.Second, 0)
		notice := passTime(t, rig, clock, time.Second, 1)[0]
		require.Regexp(t, `^Lacking activity as of time: \d{4}/.*; flow has been inactive for 1 minutes$`, notice.Content)
		require.Equal(t, start, notice.Attributes["inactivityStartMillis"])
		rig.Restart()
		passTime(t, rig, clock, 2*time.Minute, 0)

		rig.SendAll("in", letters("a b")...)
		requireReceived(t, rig, "success", "a", "b")
		notice = rig.Receive("activity.restored", 1)[0]
		require.Contains(t, notice.Content, "after being inactive for 3 minutes")
		require.Subset(t, notice.Attributes, map[string]string{"key": "a", "inactivityStartMillis": start, "inactivityDurationMillis": "180000"})
		passTime(t, rig, clock, time.Minute, 1)
		require.Empty(t, rig.Drain("activity.restored"))
	})
}

func TestRepeatedNoticesWaitForActivityAfterEachStart(t *testing.T) {
	t.Parallel()
	onFakeClock(t, func(t *testing.T, rig *flowtest.Rig, clock *clockwork.FakeClock) {
		run(rig, monitoring(`Continually Send Messages: true, Wait for Activity: true, Inactivity Message: "${inactivityDurationMillis}"`))
		passTime(t, rig, clock, time.Hour, 0)
		rig.Send("in", "a")
		requireReceived(t, rig, "success", "a")
		require.Equal(t, "60000", passTime(t, rig, clock, time.Minute, 1)[0].Content)
		require.Equal(t, "120000", passTime(t, rig, clock, time.Minute, 1)[0].Content)
		rig.Restart()
		passTime(t, rig, clock, time.Hour, 0)
		rig.Send("in", "b")
		requireReceived(t, rig, "success", "b")
		require.Empty(t, rig.Drain("activity.restored"))
		rig.RunUntilIdle()
	})
}
