package server

import (
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/prometheus/client_golang/prometheus/testutil/promlint"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/engine"
)

func TestMetrics(t *testing.T) {
	r := newRig(t)
	r.run(pipe, strings.Replace(pipeFlow, "name: line", `name: 'a"} 9'`, 1))
	r.send(pipe, "one", "two")
	const sample = `weir_connection_queued_flowfiles{connection="a\"} 9",flow="pipe",tenant="default"} 2`
	r.get("/metrics").want(200, sample, `weir_http_responses_total{status="202"} 2`, "weir_store_disk_bytes", "go_goroutines")
	own := r.mint("default", `{"role": "viewer"}`).get("/metrics").want(200, sample)
	assert.NotRegexp(t, "weir_http|weir_store|weir_sandbox|go_", own.body)
}

func TestAQueueReportsItsTrafficAndItsAge(t *testing.T) {
	clock := clockwork.NewFakeClockAt(time.Unix(1_800_000_000, 0))
	r := newRig(t, func(r *rig) { r.settings.Clock = clock })
	r.run(pipe, pipeFlow)
	const labels = `{connection="line",flow="pipe",tenant="default"} `
	for _, content := range []string{"one", "three"} {
		r.send(pipe, content)
		clock.Advance(10 * time.Second)
	}
	r.get("/metrics").want(200, "oldest_age_seconds"+labels+"20\n", "in_flowfiles_total"+labels+"2\n", "in_bytes_total"+labels+"8\n", "out_bytes_total"+labels+"0\n")
	r.receive(pipe, 1)
	r.get("/metrics").want(200, "oldest_age_seconds"+labels+"10\n", "out_flowfiles_total"+labels+"1\n", "out_bytes_total"+labels+"3\n")
	r.restart()
	r.get("/metrics").want(200, "oldest_age_seconds"+labels+"10\n")
	r.receive(pipe, 1)
	r.get("/metrics").want(200, "oldest_age_seconds"+labels+"0\n")
}

func TestComponentsReportWhatTheyConsume(t *testing.T) {
	const broken = home + "/flows/broken"
	r := newRig(t)
	r.do("PUT", home+"/modules/good", tagger{version: "1"}.wasm()).want(201)
	r.do("PUT", home+"/modules/bad", tagger{version: "2", crashes: true}.wasm()).want(201)
	r.run(pipe, tagFlow("good", "")+"services: [{name: table, type: SimpleKeyValueLookupService, properties: {a: b}}]\n")
	r.run(broken, tagFlow("bad", ""))
	r.process(pipe)
	r.send(broken, "poison")
	r.await("a penalty", func() bool { return r.node(broken, "tag").Penalties == 1 })

	good, status := r.node(pipe, "tag"), r.status(pipe)
	assert.Positive(t, good.CPUSeconds)
	assert.Positive(t, good.MemoryBytes)
	assert.Zero(t, good.SharedMemoryBytes)
	assert.Positive(t, status.Services[0].CPUSeconds)
	assert.Positive(t, status.Services[0].SharedMemoryBytes)
	assert.Zero(t, r.node(broken, "tag").MemoryBytes, "a trap costs the instance")
	r.await("the counts", func() bool {
		connections, probe := r.status(pipe).Connections, engine.Traffic{Count: 1, Bytes: 5}
		return connections[0].Out == probe && connections[1].In == probe
	})
	assert.Zero(t, r.status(broken).Connections[0].Out, "a penalized FlowFile has not left")

	text := r.get("/metrics").want(200, `weir_node_traps_total{cause="panic",flow="broken",node="tag",tenant="default"} 1`).body
	problems, err := promlint.New(strings.NewReader(text)).Lint()
	require.NoError(t, err)
	assert.Empty(t, problems)
	manual, err := os.ReadFile("../docs/monitoring.md")
	require.NoError(t, err)
	for _, family := range regexp.MustCompile(`# TYPE weir_(?:tenant_|flow_|node_|service_|connection_)?(\w+)`).FindAllStringSubmatch(text, -1) {
		assert.Contains(t, string(manual), "`"+family[1]+"`")
	}
}
