package script_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/flowtest"
)

func TestContent(t *testing.T) {
	long := strings.Repeat("é北京\r\n", 60_000)
	rig := newRig(t)
	for _, c := range []struct{ name, script, in, out string }{
		{"text", `session.write(file, session.read(file).text().toUpperCase())`, "\uFEFFé北京😀", "É北京😀"},
		{"empty", `session.write(file, "")`, "old", ""},
		{"bytes", `session.write(file, session.read(file).bytes().reverse())`, "\xff\x00a", "a\x00\xff"},
		{"charsets", `session.write(file, session.read(file).text("ISO-8859-1"), "UTF-16BE")`, "\xe9", "\x00\xe9"},
		{"half a character", `session.write(file, "😀".slice(1))`, "", "\uFFFD"},
		{"append", `session.append(file, "b"); session.append(file, out => out.write("c"))`, "a", "abc"},
		{"read callback", `session.write(file, session.read(file, input => input.read(2)))`, "abc", "ab"},
		{"a stream copied", `session.write(file, (input, out) => { out.write("<"); out.write(input); out.write(">") })`, long, "<" + long + ">"},
		{
			"lines", `session.write(file, (input, out) => { for (const line of input.lines()) out.write(line + "|") })`,
			long + "\nlast", strings.Repeat("é北京|", 60_000) + "|last|",
		},
		{
			"exact JSON", `const data = session.read(file).json(); data.id += 1n; session.write(file, data)`,
			`{"id":9007199254740993,"n":12345678901234567890.123456789,"e":1e400,"f":0.30000000000000004}`,
			`{"id":9007199254740994,"n":12345678901234567890.123456789,"e":1e400,"f":0.30000000000000004}`,
		},
		{"a failed write", `try { session.write(file, out => { out.write(new Uint8Array(9)); throw 1 }) } catch {}`, "whole", "whole"},
		{"malformed text", `try { session.read(file).text() } catch (e) { session.write(file, e.message.slice(0, 24)) }`, "\xe9", "the content is not UTF-8"},
	} {
		rig.Deploy(scriptFlow(withFile(c.script)))
		rig.Start()
		assert.True(t, c.out == pass(rig, c.in).Content, c.name) //nolint:testifylint // Equal would print megabytes
	}
}

func TestAttributesPropertiesAndTheLog(t *testing.T) {
	large := strings.Repeat("x", 40_000)
	rig := started(t, scriptFlow(`
		let flowFile = session.get()
		flowFile = session.putAllAttributes(flowFile, {
			greeting: greeting.evaluateAttributeExpressions(flowFile).getValue(),
			twice: context.getProperty("the count").asInteger() * 2,
			copy: flowFile.getAttributes().get("large"),
			unset: context.getProperty("nothing").getValue(),
			evaluated: context.evaluate("${who:toUpper()}", flowFile),
		})
		session.removeAllAttributes(session.removeAttribute(flowFile, "large"), /tmp\..*/)
		session.adjustCounter("seen", 1)
		session.getProvenanceReporter().route(flowFile, "why")
		session.transfer(flowFile, REL_FAILURE)
		log.warn("sent {} of {} bytes", [flowFile.getAttribute("who"), flowFile.size], {a: 1})`,
		`greeting: "Hello, ${who}"`, "the count: 21"))
	rig.Send("in", "abc", "who", "Zoë", "large", large, "tmp.a", "1", "not.tmp.a", "1")
	attributes := rig.Receive("failure", 1)[0].Attributes
	for _, core := range []string{"uuid", "filename", "path"} {
		delete(attributes, core)
	}
	assert.Equal(t, map[string]string{
		"who": "Zoë", "greeting": "Hello, Zoë", "twice": "42", "copy": large, "evaluated": "ZOË", "not.tmp.a": "1",
	}, attributes)
	assert.Contains(t, rig.Logs(), `sent Zoë of 3 bytes {\"a\":1}`)
}

func TestMakingFlowFiles(t *testing.T) {
	rig := newRig(t)
	rig.Deploy(scriptFlow(`
		const files = session.get(2)
		const child = session.write(session.create(files[0]), "child")
		const joined = session.write(session.create(files), "joined")
		session.transfer([child, joined, session.clone(files[1], 1, 2)], REL_SUCCESS)
		session.remove(files)`))
	rig.Send("in", "one", "same", "yes", "n", "1")
	rig.Send("in", "two", "same", "yes", "n", "2")
	rig.RunUntilIdle()
	var seen []string
	for _, file := range rig.Drain("success") {
		seen = append(seen, file.Content+" "+file.Attributes["same"]+file.Attributes["n"])
	}
	assert.Equal(t, []string{"child yes1", "joined yes", "wo yes2"}, seen)
}

func TestASourceRunsOnceUntilIdle(t *testing.T) {
	rig := newRig(t)
	rig.Deploy(`
name: test
outputPorts: [{name: out}]
processors:
  - {name: step, autoTerminate: [failure], ` + executeScript(`session.transfer(session.write(session.create(), "new"), REL_SUCCESS)`) + `}
connections: [{from: step, relationships: [success], to: out}]`)
	rig.RunUntilIdle()
	assert.Equal(t, []string{"new"}, flowtest.Contents(rig.Drain("out")))
}

func TestStateIsCountedOncePerFlowFileAndSurvivesARestart(t *testing.T) {
	rig := started(t, scriptFlow(withFile(`
		const before = session.getState(Scope.LOCAL)
		session.setState({n: Number(before.get("n")) + 1}, Scope.LOCAL)
		if (context.stateManager.replace(before, {}, Scope.CLUSTER)) throw "replaced a stale state"
		session.write(file, state.get("n") + (state.get("none") ?? ""))`)))
	const count = 300
	var want []string
	for n := range count {
		want = append(want, strconv.Itoa(n+1))
	}
	send(rig, want...)
	require.Equal(t, want, flowtest.Contents(rig.Receive("success", count)))
	rig.Restart()
	assert.Equal(t, "301", pass(rig, "").Content)
}

func TestAScriptNeverRunsWithoutItsInput(t *testing.T) {
	rig := newRig(t)
	rig.Deploy(scriptFlow(`session.transfer(session.get() ?? session.create(), REL_SUCCESS)`))
	send(rig, "a", "b", "c")
	rig.RunUntilIdle()
	assert.Equal(t, []string{"a", "b", "c"}, flowtest.Contents(rig.Drain("success")))
}

func TestARollbackUndoesOnlyItsOwnFlowFile(t *testing.T) {
	rig := newRig(t)
	rig.Deploy(strings.Replace(scriptFlow(withFile(`if (session.read(file).text() === "bad") return session.rollback(true)`)), "1 ms", "1 hour", 1))
	send(rig, "a", "bad", "b")
	rig.Start()
	assert.Equal(t, []string{"a", "b"}, flowtest.Contents(rig.Receive("success", 2)))
}

func TestPromisesFinishWithinTheTrigger(t *testing.T) {
	rig := started(t, scriptFlow(`(async () => {
		const file = session.get()
		await Promise.reject(new Error("caught")).catch(() => {})
		session.transfer(session.write(file, await "later"), REL_SUCCESS)
	})()`))
	assert.Equal(t, "later", pass(rig, "").Content)
}

func TestAnErrorQuarantinesItsFlowFileWithTheLine(t *testing.T) {
	for script, reason := range map[string]string{
		"\n\nfile.nothing.here":                                         "Script Body, line 5: TypeError: cannot read property 'here' of undefined",
		"function f() {\n throw new RangeError('no') }\nf()":            "Script Body, line 4: RangeError: no",
		"throw 'plain'":                                                 "Script Body threw plain",
		"(async () => {\nawait 0\nthrow new Error('late') })()":         "Script Body, line 5: Error: late",
		"session.remove(file)\nsession.putAttribute(file, 'a', 'b')":    "line 4: Error: the FlowFile was already transferred or removed",
		"session.transfer(file, 'other')":                               "line 3: TypeError: there is no relationship other",
		"session.write(file, (input, output) => input.text())":          "line 3: TypeError: the callback returned a value but wrote nothing",
		"Java.type('java.lang.String')":                                 "docs/porting-scripts.md",
		"session.write(file, session.read(file).json())":                "line 3: SyntaxError",
		"session.putAttribute(session.get(0)[0] ?? null, 'a', 'value')": "session.get() gives null",
	} {
		rig := newRig(t)
		rig.Deploy(scriptFlow(withFile(fmt.Sprintf("if (session.read(file).text() === 'bad') {\n%s\n}", script))))
		send(rig, "a", "bad", "b")
		rig.Start()
		assert.Contains(t, quarantineReason(t, rig), reason)
		assert.Equal(t, []string{"a", "b"}, flowtest.Contents(rig.Receive("success", 2)))
	}
}
