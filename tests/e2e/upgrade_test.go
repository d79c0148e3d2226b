package e2e

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/client"
	"github.com/weirflow/weir/guests/testguests"
	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/sandbox"
)

const versioned = "type: Versioned, module: m, autoTerminate: [other]"

func TestAVersionFromPushToRollback(t *testing.T) {
	sh := newShell(t)
	s := sh.serve("--max-traps", "1")
	one, two := testguests.Versioned(t, "1"), testguests.Versioned(t, "2")
	process := func(content string) string {
		s.send("orders", content)
		return s.receive("orders")
	}
	sh.write("m.wasm", string(one))
	assert.Contains(t, sh.weir("push", "m.wasm"), "- {name: versioned, type: Versioned, module: m}")
	s.run("orders", through(versioned))
	assert.Equal(t, "a1", process("a"))

	sh.write("m.wasm", string(two))
	short := strings.TrimPrefix(sandbox.Digest(two), "sha256:")[:12]
	assertContainsAll(t, sh.weir("push", "m.wasm"), ": orders\n", "weir module rehearse m@"+short, "weir module swap m@"+short)
	assert.Equal(t, "a1", process("a"))
	assert.Contains(t, sh.fails("module", "rehearse", "m"), "add --wait")

	sh.weir("flow", "stop", "orders")
	s.send("orders", "a", "attribute", "route", "crash 2")
	report := sh.fails("push", "m.wasm", "--rehearse", "--swap")
	assertContainsAll(t, report, "orders/step: 3 different, 1 crashes", "content from byte 1\n    - a1\n    + a2\n", "attribute by\n    - ␛[31m1", "+ 1 to other", "bad price")
	assert.NotContains(t, report, "\x1b")
	sh.weir("queue", "empty", "orders", "in->step")
	sh.weir("flow", "start", "orders")
	assert.Equal(t, "a1", process("a"), "it was not swapped in")

	s.send("orders", "crash 1")
	s.await("orders", func(status engine.Status) bool { return status.Quarantined == 1 })
	assertContainsAll(t, sh.weir("push", "m.wasm", "--rehearse", "--swap"), "1 fixed", "Running it: orders", "weir module rollback m")
	assert.Equal(t, "a2", process("a"))
	assert.Regexp(t, "step +sha256:"+short, sh.weir("flow", "status", "orders"))

	sh.weir("module", "rollback", "m")
	assert.Equal(t, "a1", process("a"))
	assert.Regexp(t, short+` .* staged`, sh.weir("module", "show", "m"))

	sh.weir("module", "upload", "m.wasm")
	assert.Equal(t, "a2", process("a"), "a plain upload takes effect at once")
	status, err := s.Flow("orders").Status(t.Context())
	require.NoError(t, err)
	assert.Equal(t, sandbox.Digest(two), node(status, "step").Digest)
	assert.Empty(t, node(status, "in").Digest)
}

func TestSwapsAndKillsUnderLoadLoseAndDoubleNothing(t *testing.T) {
	const rounds, senders, swapsPerRound = 3, 4, 6
	sh, random := newShell(t), rand.New(rand.NewPCG(3, 4))
	s := sh.serve()
	s.upload("m", testguests.Versioned(t, "1"))
	_, err := s.UploadModule(t.Context(), "m", strings.NewReader(string(testguests.Versioned(t, "2"))), client.UploadOptions{Stage: true})
	require.NoError(t, err)
	s.run("load", "defaultBackPressure: {count: 0, size: 0 B}\n"+through(versioned))

	// toggle goes to the other version, and reports whether the server is still there.
	toggle := func(s server) bool {
		module, err := s.Module(t.Context(), "m")
		if err == nil && module.Versions[1].Staged {
			_, err = s.SwapModule(t.Context(), "m", module.Digest)
		} else if err == nil {
			_, err = s.RollBackModule(t.Context(), "m", module.Digest)
		}
		assert.NotErrorAs(t, err, new(*client.Error), "only a kill may fail a swap")
		return err == nil
	}
	var posts ledger
	for round := range rounds {
		var clients sync.WaitGroup
		for sender := range senders {
			padding := strings.Repeat("x", sender/(senders-1)*100_000)
			clients.Go(func() {
				for i, alive := 0, true; alive; i++ {
					alive = posts.post(t, s.Flow("load"), fmt.Sprintf("keyed-%d-%d-%d %s;", round, sender, i, padding))
				}
			})
		}
		for range swapsPerRound {
			goal := posts.count() + 20 + random.IntN(60)
			require.Eventually(t, func() bool { return posts.count() >= goal }, patience, time.Millisecond)
			require.True(t, toggle(s))
		}
		// The kill falls among swaps that follow each other without a pause.
		clients.Go(func() {
			for toggle(s) {
				continue
			}
		})
		time.Sleep(time.Duration(20+random.IntN(100)) * time.Millisecond)
		s.Kill()
		clients.Wait()

		s = sh.serve()
		repeats := posts.unsure
		posts.unsure = nil
		for _, body := range repeats {
			require.True(t, posts.post(t, s.Flow("load"), body))
		}
	}

	status := s.await("load", func(status engine.Status) bool { return status.Connections[0].Queued.Count == 0 })
	module, err := s.Module(t.Context(), "m")
	require.NoError(t, err)
	assert.Equal(t, module.Digest, node(status, "step").Digest)
	outputs, byVersion := map[string][]string{}, [2]int{}
	collect(t, s.Flow("load"), "out", 0, outputs)
	for _, body := range posts.acknowledged {
		first, second := len(outputs[body+"1"]), len(outputs[body+"2"])
		require.Equal(t, 1, first+second, "%.30s must pass through one version, once", body)
		byVersion[second]++
	}
	assert.Len(t, outputs, len(posts.acknowledged))
	assert.NotContains(t, byVersion, 0, "both versions had work")
	t.Logf("versions 1 and 2 processed %v FlowFiles", byVersion)
}

// poisoned crashes on the content "poison", with a message made of its settings.
const poisoned = `parameters:
  dir: {value: "north #{x}"}
  token: {value: open-sesame-1, sensitive: true}
inputPorts: [{name: in}]
outputPorts: [{name: out}]
services:
  - {name: countries, type: CSVRecordLookupService, properties: {CSV File: countries.csv, Lookup Key Column: code}}
  - {name: unused, type: SimpleKeyValueLookupService, properties: {a: not-needed}}
processors:
  - name: step
    type: Versioned
    module: m
    autoTerminate: [other]
    properties: {Poison: "${site:append(#{dir})} ##{kept}", Password: "#{token}", Lookup: countries}
connections:
  - {from: in, to: step}
  - {from: step, relationships: [success], to: out}
`

const countries = "code,name\nse,Sweden\n"

// assertReplays checks that the folder "case" reproduces the crash, and holds no secret.
func (s *shell) assertReplays(crash string) {
	const folder = "case"
	s.t.Helper()
	assert.Contains(s.t, s.fails("test", folder), crash)
	require.NoError(s.t, filepath.WalkDir(s.path(folder), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			content, _ := os.ReadFile(path)
			assert.NotRegexp(s.t, "open-sesame|not-needed", string(content), path)
		}
		return err
	}))
}

func TestACrashOnAServerIsReplayed(t *testing.T) {
	sh := newShell(t)
	s := sh.serve("--max-traps", "1")
	sh.write("data/tenants/default/countries.csv", countries)
	s.upload("m", testguests.Versioned(t, "1"))
	s.run("orders", poisoned)
	assert.Contains(t, sh.fails("replay", "orders"), "nothing in quarantine")
	s.send("orders", "count", "crash 1")
	attributes := map[string]string{"site": "far\n\x1b: ", "leaked": "is open-sesame-1", "empty": ""}
	receipt, err := s.Flow("orders").Post(t.Context(), "in", strings.NewReader("poison"), client.PostOptions{Attributes: attributes})
	require.NoError(t, err)
	s.await("orders", func(status engine.Status) bool { return status.Quarantined == 2 })

	assertContainsAll(t, sh.weir("replay", "orders", receipt.UUIDs[0], "--output", "case"), "poisoned by", `"Password" has a stand-in`, "weir test case")
	sh.assertReplays(`north #{x} #{kept} in {"name":"Sweden"} after 1`)
	assert.Contains(t, sh.fails("replay", "orders", "--output", "case"), "exists already")

	sh.write("fixed.wasm", string(testguests.Versioned(t, "2")))
	sh.weir("replay", "orders", "--module", "fixed.wasm", "--output", "cases/first")
	const path = "cases/first/replay.test.yaml"
	sh.write(path, sh.read(path)+"    expect: {success: [crash 1]}\n")
	sh.weir("test", "cases")
}

func TestACrashInARunIsReplayed(t *testing.T) {
	sh := newShell(t)
	sh.write("orders.yaml", poisoned)
	sh.write("countries.csv", countries)
	sh.write("m.wasm", string(testguests.Versioned(t, "1")))
	assert.Contains(t, sh.fails("replay", "orders.yaml"), "no run has left data")
	sh.stdin = "poison"
	assert.Contains(t, sh.fails("run", "orders.yaml", "--until-idle", "--max-traps", "1", "--param", "dir=south", "--send", "in=-"), "weir replay")
	sh.weir("replay", "orders.yaml", "--param", "dir=south", "--output", "case")
	sh.assertReplays(`poisoned by south #{kept} in {"name":"Sweden"}`)
	assert.Contains(t, sh.fails("run", "orders.yaml", "--until-idle"), "1 quarantined")
}

func TestAScriptFileComesAlongInAReplay(t *testing.T) {
	sh := newShell(t)
	sh.write("scripts/fail.js", `throw new Error("no price for " + session.get().getAttribute("filename"))`)
	sh.write("f.yaml", through("type: ExecuteScript, properties: {Script File: scripts/fail.js}, autoTerminate: [failure]"))
	sh.fails("run", "f.yaml", "--until-idle", "--max-traps", "1", "--send", "in=f.yaml")
	sh.weir("replay", "f.yaml", "--output", "case")
	require.NoError(t, os.RemoveAll(sh.path("scripts")))
	assert.Contains(t, sh.fails("test", "case"), "Error: no price for f.yaml")
}

func TestAPatternFileComesAlongInAReplayWithoutItsSecret(t *testing.T) {
	sh := newShell(t)
	sh.write("own/patterns", "# for open-sesame-1\nCODE [a-z]+\n")
	sh.write("line", "se")
	sh.write("f.yaml", `parameters: {token: {value: open-sesame-1, sensitive: true}}
services:
  - {name: lines, type: GrokReader, properties: {Grok Patterns: own/patterns, Grok Expressions: "%{CODE:code}"}}
  - {name: json, type: JsonRecordSetWriter}
`+through(`type: ScriptedTransformRecord, autoTerminate: [failure], properties: {Record Reader: lines, Record Writer: json,
      Script Body: "if (record.code === 'se') for (const all = [];;) all.push(new Uint8Array(1 << 26))"}`))
	sh.fails("run", "f.yaml", "--until-idle", "--max-traps", "1", "--send", "in=line")
	sh.weir("replay", "f.yaml", "--output", "case")
	require.NoError(t, os.RemoveAll(sh.path("own")))
	sh.assertReplays("memory")
	assert.Contains(t, sh.read("case/files/1-patterns"), "CODE [a-z]+")
}

func TestAReplayLeavesOutCredentialsThatAreNotMarked(t *testing.T) {
	sh := newShell(t)
	sh.write("f.yaml", through(`type: ExecuteScript, autoTerminate: [failure], properties: {Authorization: open-sesame, address: "ftp://bob:open-sesame@host",
      Script Body: "session.get(); throw new Error('not at ' + context.getProperty('address').getValue())"}`))
	sh.fails("run", "f.yaml", "--until-idle", "--max-traps", "1", "--send", "in=-")
	sh.weir("replay", "f.yaml", "--output", "case")
	sh.assertReplays("not at ftp://bob:********@host")
}

func TestInspectSaysWhyAModuleIsNotAdmitted(t *testing.T) {
	sh := newShell(t)
	sh.write("m.wasm", string(testguests.Versioned(t, "1")))
	assert.Regexp(t, `(?s)Asks for +files, http\nAdmitted +yes.*Versioned \(processor\).*Password \(.*sensitive.*other.*VersionLookup`, sh.weir("inspect", "m.wasm"))
	assert.Regexp(t, `(?s)Admitted +no.*1 MiB`, sh.fails("inspect", "m.wasm", "--max-module-size", "1MiB"))
	sh.write("notes.wasm", "Dear server")
	assert.Contains(t, sh.fails("inspect", "notes.wasm"), "WebAssembly")
	assert.Contains(t, sh.fails("inspect", "missing.wasm"), "no .wasm file")
	assert.Contains(t, sh.weir("inspect", filepath.Join(root, "guests/examples/upper")), "upper@sha256:")

	sh.serve()
	sh.weir("push", "m.wasm", "--name", "uploaded")
	sh.write("my m.wasm", sh.read("m.wasm"))
	assert.Contains(t, sh.fails("push", "my m.wasm"), "give another with --name")
	assert.Equal(t, true, sh.json("inspect uploaded", "admitted"))
	sh.weir("key", "generate", "release")
	sh.weir("module", "trust", "release.pub")
	assert.Contains(t, sh.fails("inspect", "uploaded"), "has no signature")
	sh.weir("push", "m.wasm", "--name", "uploaded", "--key", "release.key")
	sh.weir("inspect", "uploaded")
	assert.Contains(t, sh.weir("push", filepath.Join(root, "guests/examples/upper"), "--key", "release.key"), "type: Upper, module: upper")
}
