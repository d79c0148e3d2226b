package server

import (
	"archive/zip"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/flowfilev3"
	"github.com/weirflow/weir/runtime/sandbox"
	"github.com/weirflow/weir/runtime/store"
	"github.com/weirflow/weir/runtime/workspace"
)

const acme = "/api/v1/tenants/acme"

func TestAPatchChangesOnlyWhatItNames(t *testing.T) {
	r := newRig(t)
	r.do("PUT", acme, `{"quotas": {"flows": 3, "modules": 2}, "grants": {"http": ["a.test:1"], "env": ["A"]}}`, "If-None-Match", "*").want(201)
	r.do("PUT", acme, `{}`, "If-None-Match", "*").want(412, "already exists")
	r.do("PUT", acme, `{"suspended": {}}`).want(400, "/suspend")
	r.do("PATCH", acme, `{"grants": {"env": ["B"]}, "quotas": {"flows": -1}}`).want(400, "negative")
	r.do("PATCH", acme, `{"quotas": {"cpuWeight": 1001}}`).want(400, "at most 1000")
	r.do("PATCH", acme, `{"quotas": {"modules": 0, "cpuWeight": 5, "requestRate": 7}, "grants": {"http": []}}`).want(200)
	r.space.DefaultQuotas.Modules = 9
	r.restart()
	info := decode[workspace.TenantInfo](r.get(acme))
	assert.Equal(t, []int{3, 9, 5, 7}, []int{info.Quotas.Flows, info.Quotas.Modules, info.Quotas.CPUWeight, info.Quotas.RequestRate})
	assert.Equal(t, workspace.Grants{Env: []string{"A"}}, info.Grants)
}

func TestASuspendedTenantRunsNothingAndLosesNothing(t *testing.T) {
	r := newRig(t)
	const tags, idle = acme + "/flows/tags", acme + "/flows/idle"
	r.do("PUT", acme, `{}`).want(201)
	r.run(pipe, pipeFlow)
	member := r.mint("acme", `{"role": "admin"}`)
	member.do("PUT", acme+"/modules/m", tagger{version: "1"}.wasm()).want(201)
	member.run(tags, tagFlow("m", ""))
	member.do("PUT", idle, tagFlow("m", "")).want(201)
	member.send(tags, "leased")
	member.send(idle, "waiting")
	member.lease(tags, "")
	poll := r.dial().write(member.head("POST", idle+"/ports/out/leases?wait=5m", "Expect: 100-continue", "Content-Length: 0"))
	poll.answer().want(100)

	r.do("POST", acme+"/suspend", `{"reason": "unpaid"}`).want(200, "unpaid")
	assert.Contains(t, []int{403, 503}, poll.answer().status)
	assert.Zero(t, r.status(tags).Connections[1].InFlight)
	for range 2 {
		eachRoute(r, func(method, path string) {
			if rolesFor(method, path) != nil && method != "HEAD" {
				member.do(method, fill(path, "acme", "tags"), nil).want(403, "suspended: unpaid")
			}
		})
		r.do("POST", tags+"/ports/in", "x").want(503, "suspended")
		r.do("POST", idle+"/run-once?target=tag", nil).want(503, "suspended")
		assert.Equal(t, engine.StateHeld, r.node(tags, "tag").State)
		r.process(pipe)
		r.restart()
	}
	r.do("POST", idle+"/start", nil).want(200)
	assert.Zero(t, r.node(idle, "tag").Triggers)
	r.do("POST", idle+"/stop", nil).want(200)

	assert.Nil(t, decode[workspace.TenantInfo](r.do("POST", acme+"/resume", nil).want(200)).Suspended)
	member.send(tags, "later")
	assert.Equal(t, []string{"leased", "later"}, contents(member.receive(tags, 2)))
	assert.Equal(t, engine.StateStopped, r.node(idle, "tag").State)
	assert.EqualValues(t, 1, r.status(idle).Queued)
}

func TestARequestUnderWayEndsWithItsToken(t *testing.T) {
	r := newRig(t)
	r.run(pipe, pipeFlow)
	editor := r.mint("default", `{"role": "editor"}`)
	id := decode[workspace.TokenInfo](editor.get("/api/v1/whoami")).ID
	chunk := "1\r\n#\r\n"
	upload := r.dial().write(editor.head("POST", pipe+"/ports/in", "Transfer-Encoding: chunked") + chunk)
	edit := r.dial().write(editor.head("PUT", home+"/flows/late", "Transfer-Encoding: chunked") + chunk)
	poll := r.dial().write(editor.head("POST", pipe+"/ports/out/leases?wait=5m"))
	r.await("the requests", func() bool { return decode[workspace.UsageReport](r.get(home+"/usage")).Requests == 4 })
	r.do("DELETE", home+"/tokens/"+id, nil).want(204)

	upload.write("0\r\n\r\n").answer().want(401)
	edit.write("0\r\n\r\n").answer().want(401)
	r.send(pipe, "private")
	poll.answer().want(401)
	assert.Equal(t, []string{"private"}, contents(r.lease(pipe, "").FlowFiles))
}

// furnish gives acme some of everything, and returns its module.
func (r *rig) furnish() (wasm []byte) {
	wasm = tagger{version: r.settings.DataDir}.wasm()
	r.do("PUT", acme, `{"grants": {"http": ["api.test:443"]}}`).want(201)
	r.do("PUT", acme+"/modules/m", wasm).want(201)
	r.do("PUT", acme+"/credentials/api", `{"origin": "https://api.test", "value": "hidden-credential"}`).want(201)
	r.do("PUT", acme+"/members", members).want(200)
	r.do("PUT", acme+"/flows/tags", tagFlow("m", "")).want(201)
	r.do("PUT", acme+"/flows/tags", tagFlow("m", "properties: {Password: hidden-password}")).want(200)
	r.run(acme+"/flows/pipe", strings.Replace(pipeFlow, "name: line", `name: ../a\b`, 1))
	r.do("POST", acme+"/flows/pipe/ports/in?colour=red", "leased", "Idempotency-Key", "once").want(202)
	r.send(acme+"/flows/pipe", strings.Repeat("large", 100_000))
	r.lease(acme+"/flows/pipe", "max=1")
	r.get(acme + "/usage")
	private := filepath.Join(r.settings.DataDir, "tenants", "acme")
	require.NoError(r.t, os.MkdirAll(filepath.Join(private, "in"), 0o700))
	require.NoError(r.t, os.WriteFile(filepath.Join(private, "in", "a.txt"), []byte("a file"), 0o600))
	require.NoError(r.t, os.Symlink("../../keys/secret-key", filepath.Join(private, "link")))
	return wasm
}

func TestAnExportHasEverythingButSecrets(t *testing.T) {
	r := newRig(t)
	wasm := r.furnish()
	r.run(pipe, pipeFlow)
	r.send(pipe, "hidden-neighbour")
	admin := r.mint("acme", `{"role": "admin"}`)
	packed := admin.get(acme + "/export").body
	assert.NotRegexp(t, "hidden-|sealed|hash|"+admin.token, packed)

	archive, err := zip.NewReader(strings.NewReader(packed), int64(len(packed)))
	require.NoError(t, err)
	read := func(name string) string {
		data, err := fs.ReadFile(archive, name)
		require.NoError(t, err)
		return string(data)
	}
	for name, part := range map[string]string{
		"tenant.json": "api.test:443", "usage.json": `"flowFilesIn": 2`, "audit.json": "exportTenant", "tokens.json": "admin", "members.json": "groups",
		"credentials.json": "https://api.test:443", "flows.json": "tags", "flows/tags/flow.yaml": "********", "flows/tags/revisions/1.yaml": "# A comment",
		"flows/pipe/state.jsonl": `"component":"in"`, "files/in/a.txt": "a file", "modules/m/" + sandbox.Digest(wasm)[7:] + ".wasm": string(wasm),
	} {
		assert.Contains(t, read(name), part, name)
	}
	_, err = archive.Open("files/link")
	require.ErrorIs(t, err, fs.ErrNotExist)

	r.run(home+"/flows/copy", pipeFlow)
	r.do("POST", home+"/flows/copy/ports/in", read("flows/pipe/queues/..%2Fa%5Cb.flowfile-v3"), "Content-Type", flowfilev3.MediaType).want(202)
	for _, files := range [][]leasedFlowFile{r.receive(home+"/flows/copy", 2), admin.receive(acme+"/flows/pipe", 2)} {
		assert.True(t, strings.Join(contents(files), "") == "leased"+strings.Repeat("large", 100_000))
		assert.Equal(t, "red", files[0].Attributes["colour"])
	}
}

func TestAnAbandonedExportLetsFlowsRunAgain(t *testing.T) {
	r := newRig(t)
	r.run(pipe, pipeFlow)
	r.send(pipe, strings.Repeat("x", 16<<20))
	s := r.dial().write(r.head("GET", home+"/export"))
	_, err := io.CopyN(io.Discard, s, 1000)
	require.NoError(t, err)
	r.do("POST", pipe+"/ports/in", "x").want(503, "exported")
	require.NoError(t, s.Close())
	r.await("the flow to resume", func() bool { return r.do("POST", pipe+"/ports/in", "x").status == 202 })
}

func TestADeletedTenantLeavesOnlyTheOperatorsRecord(t *testing.T) {
	r := newRig(t)
	stored := func() []string {
		keys, err := r.runtime.Store.Keys("")
		require.NoError(t, err)
		return keys
	}
	shared, own := tagger{version: "shared" + r.settings.DataDir}.wasm(), r.furnish()
	for _, tenant := range []string{acme, home} {
		r.do("PUT", tenant+"/modules/shared", shared).want(201)
	}
	require.NotEmpty(t, r.cached(own))
	r.do("POST", acme+"/suspend", nil).want(200)
	r.do("DELETE", acme+"?force=true", nil).want(204)
	r.restart()

	assert.NotContains(t, strings.Join(stored(), " "), "acme")
	assert.NoDirExists(t, filepath.Join(r.settings.DataDir, "tenants", "acme"))
	assert.Empty(t, r.cached(own))
	assert.NotEmpty(t, r.cached(shared))
	last := decode[[]workspace.AuditEntry](r.get("/api/v1/audit?max=1"))[0]
	assert.Equal(t, []any{"deleteTenant", "acme", 204}, []any{last.Action, last.Tenant, last.Status})
	assert.Contains(t, last.Detail, `"bytesIn":500006`)

	assert.Nil(t, decode[workspace.TenantInfo](r.do("PUT", acme, `{}`).want(201)).Suspended)
	assert.Zero(t, decode[workspace.UsageReport](r.get(acme+"/usage")).Counters)
	assert.Equal(t, "[]\n", r.get(acme+"/audit").body)
}

func TestUsageAddsUpAndNeverFalls(t *testing.T) {
	clock, disk := clockwork.NewFakeClock(), store.NewMemoryDisk()
	r := newRig(t, func(r *rig) { r.settings.Clock, r.settings.Disk = clock, disk })
	usage := func() workspace.UsageReport { return decode[workspace.UsageReport](r.get(home + "/usage")) }
	r.do("PUT", module, tagger{padding: 100_000}.wasm()).want(201)
	r.run(pipe, tagFlow("m", ""))
	device := r.mint("default", `{"role": "data", "ports": ["pipe/in", "pipe/out"]}`)
	for range 2 {
		device.do("POST", pipe+"/ports/in", "12345", "Idempotency-Key", "k").want(202)
	}
	device.receive(pipe, 1)
	device.send(pipe, "123")
	clock.Advance(5 * time.Second)
	first := usage()
	assert.Equal(t, []int64{5, 2, 8, 1, 5}, []int64{first.Requests, first.FlowFilesIn, first.BytesIn, first.FlowFilesOut, first.BytesOut})
	assert.Positive(t, first.CPUSeconds)
	assert.Positive(t, first.MemoryByteSeconds)
	assert.GreaterOrEqual(t, first.DiskByteSeconds, 5*100_000.0)

	r.settings.Disk = disk.PowerCut(nil)
	r.restart()
	second := usage()
	assert.GreaterOrEqual(t, second.CPUSeconds, first.CPUSeconds)
	assert.GreaterOrEqual(t, second.MemoryByteSeconds, first.MemoryByteSeconds)
	second.CPUSeconds, second.MemoryByteSeconds = first.CPUSeconds, first.MemoryByteSeconds
	assert.Equal(t, first, second)

	device.send(pipe, "1")
	r.restart()
	assert.EqualValues(t, 9, usage().BytesIn)
	device.send(pipe, "1")
	clock.Advance(time.Minute)
	r.await("the periodic save", func() bool { return strings.Contains(r.documents(), `"bytesIn":10`) })
}

func TestSlowChecksHoldUpOnlyTheirOwnTenant(t *testing.T) {
	password := "short"
	r := newRig(t, func(r *rig) {
		r.settings.SandboxLimits.CallTime = 200 * time.Millisecond
		r.space.LookupEnv = func(string) (string, bool) { return password, true }
	})
	// Checking all of these slowly would take longer than the test's patience.
	source := "parameters: {p: {env: P, sensitive: true}}\ninputPorts: [{name: in}]\nprocessors:\n"
	connections := "connections:\n"
	for i := range 1000 {
		source += fmt.Sprintf("  - {name: t%d, type: Tag, module: m, properties: {Password: '#{p}'}, autoTerminate: [success]}\n", i)
		connections += fmt.Sprintf("  - {from: in, to: t%d}\n", i)
	}
	r.do("PUT", acme, `{"grants": {"env": ["P"]}}`).want(201)
	admin := r.mint("acme", `{"role": "admin"}`)
	admin.do("PUT", acme+"/modules/m", tagger{}.wasm()).want(201)
	admin.do("PUT", acme+"/flows/slow", source+connections).want(201)
	r.run(pipe, pipeFlow)

	password = strings.Repeat("x", 100)
	r.restart()
	require.Contains(t, r.logs.String(), "slow to load")
	r.process(pipe)
	r.do("POST", acme+"/suspend", nil).want(200)
	r.get(acme + "/flows/slow/status")

	password = "short"
	r.do("POST", acme+"/resume", nil).want(200)
	assert.Equal(t, engine.StateStopped, r.node(acme+"/flows/slow", "t0").State)
	password = strings.Repeat("x", 100)
	used := func() float64 { return decode[workspace.TenantInfo](r.get(acme)).Usage.CPUSeconds }
	before := used()
	edit := r.dial().write(admin.head("PUT", acme+"/flows/slow", fmt.Sprint("Content-Length: ", len(source+connections))) + source + connections)
	r.await("the checks to begin", func() bool { return used() > before+0.1 })
	r.do("DELETE", acme+"/tokens/"+decode[workspace.TokenInfo](admin.get("/api/v1/whoami")).ID, nil).want(204)
	r.do("POST", acme+"/suspend", nil).want(200)
	edit.answer().want(401)
	assert.Equal(t, 1, decode[[]workspace.FlowInfo](r.get(acme + "/flows"))[0].Revision)
	r.do("DELETE", acme, nil).want(204)
}

// cached lists a module's entries in the cache of compiled code.
func (r *rig) cached(wasm []byte) []string {
	found, _ := filepath.Glob(filepath.Join(r.runtime.Settings.CacheDir, "modules", sandbox.Digest(wasm)[7:]+"*"))
	return found
}

func TestAPortIsGrantedToOneTenant(t *testing.T) {
	r := newRig(t)
	r.do("PUT", home, `{"grants": {"listen": ["127.0.0.1:9000-9009"]}}`).want(200)
	r.do("PUT", home, `{"grants": {"listen": ["127.0.0.1:9000-9010"]}}`).want(200)
	for _, taken := range []string{"127.0.0.1:9010", "0.0.0.0:9000", "localhost:*"} {
		r.do("PUT", acme, `{"grants": {"listen": ["`+taken+`"]}}`).want(409)
	}
	r.do("PUT", acme, `{"grants": {"listen": ["127.0.0.2:9000", "*:9011"]}}`).want(201)
}
