package script_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/flowtest"
	"github.com/weirflow/weir/runtime/sandbox"
)

func TestARunawayScriptEndsInANamedError(t *testing.T) {
	for _, c := range []struct{ name, script, reason string }{
		{"endless loop", `for (;;) try { for (;;); } catch {}`, "time limit: the call ran for longer than 1s (in the script)"},
		{"endless promises", `(function again() { Promise.resolve().then(again) })()`, "time limit"},
		{"costly pattern", `/(a+)+b/.test("a".repeat(99))`, "time limit"},
		{"recursion", `(function down() { down() })()`, "stack overflow"},
		{"deep JSON", `JSON.parse("[".repeat(1e6))`, "stack overflow"},
		{"memory hog", `for (const kept = [];;) kept.push(new Uint8Array(1 << 20))`, "memory limit: the module needs more than the 8 MiB"},
		{"hog of small things", `for (globalThis.kept = null;;) kept = {kept}`, "memory limit"},
	} {
		t.Run(c.name, func(t *testing.T) {
			limits := sandbox.DefaultLimits()
			limits.InstanceMemory = 8 << 20
			if c.reason[0] == 't' {
				limits.CallTime = time.Second
			}
			rig := started(t, scriptFlow(withFile("if (file.size) {"+c.script+"}")),
				flowtest.WithSandboxLimits(limits), flowtest.WithEngineLimits(engine.Limits{Traps: 1}))
			rig.Send("in", "bad")
			assert.Contains(t, quarantineReason(t, rig), c.reason)
			assert.Empty(t, pass(rig, "").Content)
		})
	}
}

func TestOrdinaryRecursionHasRoom(t *testing.T) {
	rig := started(t, scriptFlow(withFile(`const depth = n => n && 1 + depth(n - 1); session.write(file, depth(1000))`)))
	assert.Equal(t, "1000", pass(rig, "").Content)
}

func TestAScriptDoesNotSeeTheEnvironment(t *testing.T) {
	t.Setenv("WEIR_TEST_VALUE", "private")
	rig := started(t, scriptFlow(withFile(`session.write(file, "[" + context.evaluate("$" + "{WEIR_TEST_VALUE}") + "]")`)))
	assert.Equal(t, "[]", pass(rig, "").Content)
}
