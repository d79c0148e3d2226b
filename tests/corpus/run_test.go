//go:build corpus

package corpus

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/flowtest"
)

const (
	gallery    = "hortonworks-gallery--nifi-templates/templates--"
	minifiCpp  = "apache--nifi-minifi-cpp/examples--"
	minifiJava = "apache--nifi/*--standalone--*--"
)

func TestRunFlows(t *testing.T) {
	flows := []struct {
		pattern string
		check   func(*testing.T, *trial)
	}{
		{gallery + "Hello_NiFi_Web_Service.xml", greets},
		{gallery + "HandleNifiReports.xml", splitsMetrics},
		{gallery + "PostHTTP_Content-Type.xml", postsJSONToItself},
		{gallery + "Self_Referencing_Http_Client_and_Server.xml", servesItself},
		{gallery + "CADF_Parser.xml", extractsAuditEvents},
		{gallery + "SplitRouteMerge.xml", mergesRoutineLines},
		{minifiCpp + "getfile_putfile_config.yml", copiesLargeFiles},
		{minifiCpp + "http_post_config.yml", retriesUploads},
		{minifiCpp + "http_post_config.json", retriesUploads},
		{minifiCpp + "http_post_config.nifi.schema.json", retriesUploads},
		{minifiJava + "CsvToJson.json", turnsCSVIntoJSON},
		{minifiJava + "MultipleRelationships.json", renamesAndRoutes},
		{minifiJava + "DecompressionCircularFlow.json", unpacksInALoop},
		{"BenB196--Nifi-Demo/*--acba20b4-*--1--1.snapshot", loadsIndexTemplates},
	}
	passed := 0
	for _, f := range flows {
		t.Run(strings.ReplaceAll(path.Base(f.pattern), "*", ""), func(t *testing.T) {
			if f.check(t, newTrial(t, f.pattern)); !t.Failed() {
				passed++
			}
		})
	}
	t.Logf("%d flows ran unedited but for paths and addresses, and gave the right output", passed)
}

func greets(t *testing.T, r *trial) {
	port := r.movePort("8011")
	r.deploy()
	r.Start()
	status, reply := r.post(port, "anything")
	assert.Equal(t, http.StatusOK, status)
	assert.Equal(t, "Hello, NiFi!", reply)
}

func splitsMetrics(t *testing.T, r *trial) {
	const last, report = "Log metric attributes", `{"metrics": [
		{"metricname": "Queued", "hostname": "edge-1", "timestamp": 17, "metrics": {"17": "42"}},
		{"metricname": "Threads", "hostname": "edge-2", "timestamp": 18, "metrics": {"18": "3.5"}}]}`
	port := r.movePort("8680")
	r.deploy()
	r.start(last)
	status, reply := r.post(port, report)
	assert.Equal(t, http.StatusOK, status)
	assert.Equal(t, report, reply)
	metrics := r.queuedFor(last, 2)
	assert.Equal(t, []string{"Queued", "Threads"}, flowtest.Values(metrics, "metric.name"))
	assert.Equal(t, []string{"edge-1", "edge-2"}, flowtest.Values(metrics, "metric.hostname"))
	assert.Equal(t, []string{"42", "3.5"}, flowtest.Values(metrics, "metric.value"))
}

func postsJSONToItself(t *testing.T, r *trial) {
	port := r.movePort("10001")
	r.deploy()
	r.start("GenerateFlowFile", "HandleHttpResponse")
	r.AwaitListener(port)
	r.once("GenerateFlowFile")
	request := r.queuedFor("HandleHttpResponse", 1)[0]
	assert.JSONEq(t, `{"hello":"world"}`, request.Content)
	assert.Equal(t, "application/json", request.Attributes["http.headers.Content-Type"])
	r.start("GenerateFlowFile")
	r.Await("the answer", func() bool { return r.Node("Post to NiFi Listener").In.Count == 1 })
	assert.NotContains(t, r.Logs(), "failure")
}

func servesItself(t *testing.T, r *trial) {
	port := r.movePort("7878")
	r.deploy()
	r.start("GenerateFlowFile", "HandleHttpResponse")
	r.AwaitListener(port)
	r.once("GenerateFlowFile")
	request := r.queuedFor("HandleHttpResponse", 1)[0]
	assert.Len(t, request.Content, 1024)
	assert.Equal(t, "chunked", request.Attributes["http.headers.Transfer-Encoding"])
	r.start("GenerateFlowFile")
	r.Await("the request, the response and the post to be logged", func() bool { return strings.Count(r.Logs(), "component=LogAttribute") == 3 })
	assert.NotContains(t, r.Logs(), "failure")
}

func extractsAuditEvents(t *testing.T, r *trial) {
	const event = `{"typeURI": "http://schemas.dmtf.org/cloud/audit/1.0/event", "action": "read"}`
	r.write(r.move("/tmp/logs"), "audit.log", "12:00 INFO notifier "+event+"\n12:01 INFO {\"other\": 1}\n")
	r.deploy()
	r.start("GetFile", "ThisWorks", "DuplicateJSON_Entries")
	r.once("GetFile")
	assert.Equal(t, []string{event}, flowtest.Contents(r.queuedFor("ThisWorks", 1)))
	assert.Equal(t, []string{event}, flowtest.Values(r.queuedFor("DuplicateJSON_Entries", 1), "secaudit.json"))
}

func mergesRoutineLines(t *testing.T, r *trial) {
	const alert = `"RED",disk full`
	var routine []string
	for i := range 10 {
		routine = append(routine, fmt.Sprintf(`"GREEN",%d;`, i))
	}
	input := r.move("/nifi/input")
	r.write(input, "events.csv", strings.Join(routine[:4], "\n")+"\n"+alert+"\n"+strings.Join(routine[4:], "\n"))
	r.deploy()
	r.start("SEND ALERT", "Store For Later")
	assert.Equal(t, []string{alert}, flowtest.Contents(r.queuedFor("SEND ALERT", 1)))
	assert.Equal(t, []string{strings.Join(routine, "")}, flowtest.Contents(r.queuedFor("Store For Later", 1)))
}

func copiesLargeFiles(t *testing.T, r *trial) {
	input, output, large := r.move("/tmp/getfile_dir"), r.move("/tmp/out_dir"), strings.Repeat("0123456789", 110_000)
	r.write(filepath.Join(input, "deep"), "large", large)
	r.write(input, "small", "below the least size")
	r.deploy()
	r.RunUntilIdle()
	assert.Equal(t, map[string]string{"large": large}, r.read(output))
	assert.Len(t, r.read(input), 2)
}

// requestLog is what a mock has received.
type requestLog struct {
	mu    sync.Mutex
	lines []string
}

func (l *requestLog) add(request *http.Request) (body string) {
	content, _ := io.ReadAll(request.Body)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.lines = append(l.lines, request.Method+" "+request.URL.Path+" "+string(content))
	return string(content)
}

func (l *requestLog) all() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.lines
}

func retriesUploads(t *testing.T, r *trial) {
	const source, retry, last = "Get files from", "Retry on HTTP 5xx status codes", "Log failed flow files"
	var received requestLog
	r.mock("http://1.2.3.4:8080", httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		w.WriteHeader(map[string]int{"good": 200, "bad": 400, "later": 503}[received.add(request)])
	})))
	input := r.move("/tmp/input")
	for _, name := range []string{"good", "bad", "later"} {
		r.write(input, name, name)
	}
	r.deploy()
	getter := source + " " + filepath.ToSlash(input)
	r.start(getter, retry, last)
	r.once(getter)
	assert.Equal(t, []string{"bad"}, flowtest.Contents(r.queuedFor(last, 1)))
	assert.Equal(t, []string{"later"}, flowtest.Contents(r.queuedFor(retry, 1)))
	assert.ElementsMatch(t, []string{"POST /contentListener good", "POST /contentListener bad", "POST /contentListener later"}, received.all())
}

func turnsCSVIntoJSON(t *testing.T, r *trial) {
	r.deploy()
	r.start("UpdateAttribute")
	assert.JSONEq(t, `{"field1": "a", "field2": "b", "field3": "c", "field4": "d"}`, r.queuedFor("UpdateAttribute", 1)[0].Content)
}

func renamesAndRoutes(t *testing.T, r *trial) {
	r.deploy()
	r.start("GenerateFlowFile", "LogAttribute")
	r.once("GenerateFlowFile")
	assert.Subset(t, r.queuedFor("LogAttribute", 1)[0].Attributes, map[string]string{"filename": "abc", "RouteOnAttribute.Route": "abc"})
}

func unpacksInALoop(t *testing.T, r *trial) {
	r.deploy()
	r.once("GenerateFlowFile")
	generated := r.queuedFor("GZIP CompressContent", 1)[0]
	r.start("GenerateFlowFile", "LogAttribute")
	unpacked := r.queuedFor("LogAttribute", 1)[0]
	assert.Len(t, generated.Content, 10<<10)
	assert.Equal(t, generated.Content, unpacked.Content)
	r.Await("four rounds", func() bool { return r.Node("Uncompress GZIP").In.Count == 4 })
}

func loadsIndexTemplates(t *testing.T, r *trial) {
	var received requestLog
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		user, password, _ := request.BasicAuth()
		if body := received.add(request); user+":"+password != "elastic:of the server" || !json.Valid([]byte(body)) {
			http.Error(w, "refused", http.StatusBadRequest)
		}
	}))
	r.mock("https://es01:9200", server)
	r.secrets["elasticsearch.password"], r.secrets["jks.password"] = "of the server", "of the store"
	var trusted strings.Builder
	store := keystore.New()
	require.NoError(t, store.SetTrustedCertificateEntry("server", keystore.TrustedCertificateEntry{Certificate: keystore.Certificate{Type: "X509", Content: server.Certificate().Raw}}))
	require.NoError(t, store.Store(&trusted, []byte(r.secrets["jks.password"])))
	r.write(r.move("/opt/nifi/nifi-current/jks"), "privateCAs.jks", trusted.String())
	input, output := filepath.Join(r.move("/tmp/input"), "elastic/index_templates"), filepath.Join(r.move("/tmp/output"), "elastic/index_templates")
	r.write(input, "logs.json", `{"priority": 1}`)
	r.write(input, "broken.json", `{`)
	r.deploy()
	r.RunUntilIdle()

	assert.ElementsMatch(t, []string{`PUT /_index_template/logs {"priority": 1}`, "PUT /_index_template/broken {"}, received.all())
	written := map[string]string{}
	for name, content := range r.read(output) {
		withoutTime, _, _ := strings.Cut(name, "-")
		written[withoutTime] = content
	}
	require.Len(t, written, 3)
	assert.JSONEq(t, `{"priority": 1}`, written["original/logs"])
	assert.Contains(t, written["response/logs"], `"invokehttp.status.code":"200"`)
	assert.Contains(t, written["nonretryable/broken"], `"invokehttp.response.body":"refused\n"`)
}
