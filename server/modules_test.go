package server

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/sandbox"
	"github.com/weirflow/weir/runtime/workspace"
)

const module = home + "/modules/m"

func TestANewVersionReachesOnlyFlowsThatAreNotPinned(t *testing.T) {
	r := newRig(t)
	const pinned = home + "/flows/pinned"
	one, two := tagger{version: "1"}.wasm(), tagger{version: "2"}.wasm()
	info := decode[workspace.ModuleInfo](r.do("PUT", module, one).want(201))
	assert.Equal(t, sandbox.Digest(one), info.Digest)
	assert.Equal(t, "Tag", info.Components[0].Type)
	assert.Equal(t, []hostabi.Need{hostabi.NeedFiles}, info.Needs)
	r.run(pipe, tagFlow("m", ""))
	r.run(pinned, tagFlow("m@"+info.Digest, ""))
	assert.Equal(t, "1", r.process(pipe)["version"])

	info = decode[workspace.ModuleInfo](r.do("PUT", module, two).want(200))
	assert.Equal(t, []string{"pinned", "pipe"}, info.UsedBy)
	for range 2 {
		assert.Equal(t, "2", r.process(pipe)["version"])
		assert.Equal(t, sandbox.Digest(two), r.node(pipe, "tag").Digest)
		assert.Equal(t, "1", r.process(pinned)["version"])
		r.restart()
	}
	assert.Equal(t, string(one), r.get(module+"@"+sandbox.Digest(one)[7:19]+"/wasm").body)
	r.do("GET", module+"@", nil).want(400, "8 hex digits")
}

func TestARefusedUploadLeavesTheRunningVersion(t *testing.T) {
	r := newRig(t)
	good := tagger{version: "1"}.wasm()
	r.do("PUT", module, good).want(201)
	r.run(pipe, tagFlow("m", ""))

	r.do("PUT", module, tagger{replyFrom: "host"}.wasm()).want(422, "host.nope")
	r.do("PUT", module, "a text file\n").want(422, "WebAssembly")
	r.do("PUT", module, good[:len(good)/2]).want(422)
	r.do("PUT", module, nil).want(422)
	renamed := tagger{typeName: "Renamed"}.wasm()
	r.do("PUT", module, renamed).want(422, `would break flow "pipe"`, "line 9")
	assert.Empty(t, r.cached(renamed))
	r.do("PUT", module+"@pinned", good).want(400, "cannot name a module")

	assert.Equal(t, "1", r.process(pipe)["version"])
	r.restart()
	assert.Len(t, decode[workspace.ModuleInfo](r.get(module)).Versions, 1)
	assert.Equal(t, "1", r.process(pipe)["version"])
}

func TestAModuleInUseCannotBeDeleted(t *testing.T) {
	r := newRig(t)
	one, two := tagger{version: "first"}.wasm(), tagger{version: "second"}.wasm()
	r.do("PUT", module, one).want(201)
	r.do("PUT", module, two).want(200)
	r.do("PUT", home+"/modules/copy", two).want(201)
	r.do("PUT", pipe, tagFlow("m", "enabled: false")).want(201)
	r.restart()
	r.do("DELETE", module, nil).want(409, `flow "pipe"`)
	r.do("DELETE", module+"@"+sandbox.Digest(two), nil).want(409)
	r.do("DELETE", module+"@"+sandbox.Digest(one), nil).want(204)
	assert.NotContains(t, r.documents(), "first")

	r.do("DELETE", pipe, nil).want(204)
	r.do("DELETE", module, nil).want(204)
	r.do("DELETE", module, nil).want(404)
	assert.Len(t, decode[[]workspace.ModuleInfo](r.get(home+"/modules")), 1)
	assert.Equal(t, string(two), r.get(home+"/modules/copy/wasm").body)
}

func TestOldVersionsGoUnlessPinned(t *testing.T) {
	r := newRig(t)
	first := decode[workspace.ModuleInfo](r.do("PUT", module, tagger{version: "0"}.wasm()).want(201))
	r.run(pipe, tagFlow("m@"+first.Digest, ""))
	for version := 1; version <= 11; version++ {
		r.do("PUT", module, tagger{version: strconv.Itoa(version)}.wasm()).want(200)
	}
	r.restart()
	assert.Len(t, decode[workspace.ModuleInfo](r.get(module)).Versions, 11)
	r.do("GET", module+"@"+sandbox.Digest(tagger{version: "1"}.wasm()), nil).want(404)
	assert.Equal(t, "0", r.process(pipe)["version"])
}

func TestModulesCountTowardTheDiskQuota(t *testing.T) {
	r := newRig(t)
	r.do("PUT", home, `{"quotas": {"disk": "1 MiB"}}`).want(200)
	r.do("PUT", module, tagger{padding: 600_000}.wasm()).want(201)
	r.restart()
	assert.Greater(t, decode[workspace.TenantInfo](r.get(home)).Usage.DiskBytes, int64(600_000))
	r.do("PUT", home+"/modules/more", tagger{padding: 600_001}.wasm()).want(507, "disk quota of 1 MiB")
	r.do("DELETE", module, nil).want(204)
	r.do("PUT", home+"/modules/more", tagger{padding: 600_001}.wasm()).want(201)
}

func TestARestartCompilesNothing(t *testing.T) {
	r := newRig(t)
	flow := func(i int) string { return fmt.Sprint(home, "/flows/f", i) }
	// The version differs from run to run, since the cache of compiled code outlives one.
	version := func(i int) string { return fmt.Sprint(r.settings.DataDir, i) }
	for i := range 10 {
		r.do("PUT", fmt.Sprint(module, i), tagger{version: version(i)}.wasm()).want(201)
		r.run(flow(i), tagFlow(fmt.Sprint("m", i), ""))
	}
	require.GreaterOrEqual(t, r.runtime.Sandbox.Stats().Compilations, int64(10))
	r.restart()
	for i := range 10 {
		assert.Equal(t, version(i), r.process(flow(i))["version"])
	}
	r.get("/metrics").want(200, "weir_sandbox_compilations_total 0\n")
}
