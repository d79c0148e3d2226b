package standard_test

import (
	"strings"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/flowtest"
)

func TestRouteOnAttribute(t *testing.T) {
	const conditions = `big: "${fileSize:gt(1)}", red: "${key:equals('r')}"`
	input := letters("r rr bb b")
	both(t, func(t *testing.T, rig *flowtest.Rig) {
		run(rig, step("RouteOnAttribute", conditions, "big", "red", "unmatched"), input...)
		require.Equal(t, []string{"big", "big"}, flowtest.Values(requireReceived(t, rig, "big", "rr", "bb"), "RouteOnAttribute.Route"))
		require.Equal(t, []string{"red", "red"}, flowtest.Values(requireReceived(t, rig, "red", "r", "rr"), "RouteOnAttribute.Route"))
		requireReceived(t, rig, "unmatched", "b")
		awaitQuiet(rig)

		run(rig, step("RouteOnAttribute", conditions+`, Routing Strategy: "Route to 'matched' if all match"`, "matched", "unmatched"), input...)
		requireReceived(t, rig, "matched", "rr")
		requireReceived(t, rig, "unmatched", "r", "bb", "b")

		run(rig, step("RouteOnAttribute", conditions+`, Routing Strategy: "Route to 'match' if any matches"`, "matched", "unmatched"), input...)
		requireReceived(t, rig, "matched", "r", "rr", "bb")
		requireReceived(t, rig, "unmatched", "b")
	})
}

func TestRetryFlowFileLetsALoopEnd(t *testing.T) {
	flow := step("RetryFlowFile", `Maximum Retries: 2, gaveUp: "after ${flowfile.retries}"`, "retries_exceeded", "failure")
	flow = strings.Replace(flow, "connections:", "connections:\n  - {from: p, relationships: [retry], to: p}", 1)
	onFakeClock(t, func(t *testing.T, rig *flowtest.Rig, clock *clockwork.FakeClock) {
		run(rig, flow, file("a"))
		for round := range int64(2) {
			rig.Await("a penalty", func() bool { return rig.Node("p").In.Count == round+1 && rig.Node("p").State == engine.StatePenalized })
			awaitQuiet(rig)
			clock.Advance(30 * time.Second)
		}
		got := requireReceived(t, rig, "retries_exceeded", "a")[0].Attributes
		require.Equal(t, "after 2", got["gaveUp"])
		require.NotContains(t, got, "flowfile.retries")
		require.NotContains(t, got, "flowfile.retries.uuid")
	})
}

func TestRetryFlowFileWithAForeignCount(t *testing.T) {
	foreign, garbled := file("a", "n", "2", "n.uuid", "another"), file("a", "n", "two")
	both(t, func(t *testing.T, rig *flowtest.Rig) {
		for _, c := range []struct {
			properties  string
			input       flowtest.File
			port, count string
		}{
			{"", foreign, "failure", "2"},
			{"Reuse Mode: reset", foreign, "retry", "1"},
			{"Reuse Mode: warn", foreign, "retry", "1"},
			{"", garbled, "retry", "1"},
			{"Fail on Nonnumerical Overwrite: true", garbled, "failure", "two"},
		} {
			run(rig, step("RetryFlowFile", "Retry Attribute: n, Penalize Retries: false, "+c.properties, "retry", "retries_exceeded", "failure"), c.input)
			require.Equal(t, c.count, rig.Receive(c.port, 1)[0].Attributes["n"], c.properties)
		}
		require.Equal(t, 1, strings.Count(rig.Logs(), "and starts anew"))
	})
}

func throttling(properties string, more ...string) string {
	return step("ControlRate", "Time Duration: 1 sec, "+properties, append(more, "success", "failure")...)
}

// requirePasses checks what passes now, and after each further second.
func requirePasses(t *testing.T, rig *flowtest.Rig, clock *clockwork.FakeClock, seconds ...string) {
	t.Helper()
	for _, want := range seconds {
		if want != "" {
			requireReceived(t, rig, "success", strings.Fields(want)...)
		}
		awaitQuiet(rig)
		clock.Advance(999 * time.Millisecond)
		awaitQuiet(rig)
		require.Empty(t, rig.Drain("success"))
		clock.Advance(time.Millisecond)
	}
}

func TestTheRateDoesNotDependOnThePenalty(t *testing.T) {
	t.Parallel()
	flow := throttling("Rate Control Criteria: flowfile count, Maximum Rate: 2")
	onFakeClock(t, func(t *testing.T, rig *flowtest.Rig, clock *clockwork.FakeClock) {
		run(rig, strings.Replace(flow, "{name: p,", "{name: p, penaltyDuration: 30 sec, yieldDuration: 30 sec,", 1), letters("0 1 2 3 4 5 6 7 8 9")...)
		requirePasses(t, rig, clock, "0 1", "2 3")
		requireReceived(t, rig, "success", "4", "5")
		awaitQuiet(rig)
		require.WithinDuration(t, clock.Now().Add(time.Second), rig.Node("p").Until, time.Millisecond, "status says when it resumes")
		rig.Restart()
		requirePasses(t, rig, clock, "", "6 7", "8 9")
	})
}

func TestRateCriteria(t *testing.T) {
	t.Parallel()
	onFakeClock(t, func(t *testing.T, rig *flowtest.Rig, clock *clockwork.FakeClock) {
		run(rig, throttling("Maximum Rate: 4 B"), letters("aa b cc twelve-bytes d")...)
		requirePasses(t, rig, clock, "aa b", "cc", "twelve-bytes", "", "", "d")

		run(rig, throttling("Rate Control Criteria: data rate or flowfile count, Maximum Data Rate: 4 B, Maximum FlowFile Rate: 2"), letters("a b ccc dd")...)
		requirePasses(t, rig, clock, "a b", "ccc", "dd")

		run(rig, throttling("Rate Control Criteria: attribute value, Rate Controlled Attribute: key, Maximum Rate: 5"), letters("2 x 3 1")...)
		requirePasses(t, rig, clock, "2 3", "1")
		requireReceived(t, rig, "failure", "x")

		run(rig, throttling("Maximum Rate: 4 B, Grouping Attribute: key"), letters("aaa aa a bbb")...)
		requirePasses(t, rig, clock, "aaa bbb", "aa a")

		run(rig, throttling(`Maximum Rate: 2 B, Rate Exceeded Strategy: "Route to 'rate exceeded'"`, "rate exceeded"), letters("a bb c d")...)
		requireReceived(t, rig, "success", "a", "c")
		requireReceived(t, rig, "rate exceeded", "bb", "d")
	})
}
