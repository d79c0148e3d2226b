package server

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"math/rand/v2"
	"mime"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/guests/testguests"
	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/flowfilev3"
	"github.com/weirflow/weir/runtime/store"
)

func packages(t *testing.T, texts ...string) []byte {
	var stream bytes.Buffer
	for i, text := range texts {
		require.NoError(t, flowfilev3.Write(&stream, map[string]string{"index": strconv.Itoa(i)}, int64(len(text)), strings.NewReader(text)))
	}
	return stream.Bytes()
}

func TestAttributesComeFromHeadersAndTheQuery(t *testing.T) {
	r := newRig(t)
	r.run(pipe, pipeFlow)
	sent := decode[receipt](r.do("POST", pipe+"/ports/in?filename=a%20b.txt&Mixed.Case=%E5%8C%97&site=query&uuid=mine", "<b>",
		"Content-Type", "text/csv; charset=utf-8", "Weir-Attribute-Sensor.ID", "7", "weir-attribute-site", "header").want(202))
	r.send(pipe, "")
	files := r.receive(pipe, 2)
	assert.Equal(t, []string{"<b>", ""}, contents(files))
	assert.Equal(t, map[string]string{
		"uuid": sent.UUIDs[0], "path": "./", "filename": "a b.txt", "Mixed.Case": "北", "site": "query", "sensor.id": "7",
		"mime.type": "text/csv; charset=utf-8",
	}, files[0].Attributes)
	assert.Len(t, files[1].Attributes, 3, "nothing carries over to the next request")

	r.do("POST", pipe+"/ports/in?=x", "x").want(400, "needs a name")
	r.do("POST", pipe+"/ports/in?a=%FF", "x").want(400, "not UTF-8")
	r.do("POST", pipe+"/ports/nope", "x").want(404, "nope")
	r.do("POST", home+"/flows/nope/ports/in", "x").want(404, "nope")
}

func TestManyFlowFilesArriveTogetherOrNotAtAll(t *testing.T) {
	r := newRig(t)
	r.run(pipe, pipeFlow)
	texts := []string{"a", "", strings.Repeat("b", 3*smallContent), "c"}
	stream := packages(t, texts...)
	post := func(body any) *answer {
		return r.do("POST", pipe+"/ports/in?batch=9&index=ignored", body, "Content-Type", "Application/FlowFile-V3")
	}
	post(stream[:len(stream)-1]).want(400, "FlowFile 4 is cut short")
	post(stream[:len(stream)/2]).want(400, "FlowFile 3 is cut short")
	post("text").want(400, "NiFiFF3")
	post(nil).want(400, "empty")
	post("NiFiFF3\x00\x01\xff\xff\x7f\x00\x00\x00").want(413, "4 MiB")
	assert.Zero(t, r.status(pipe).Queued)

	sent := decode[receipt](post(bytes.NewReader(stream)).want(202))
	files := r.receive(pipe, sent.Count)
	assert.Equal(t, texts, contents(files))
	for i, file := range files {
		assert.Equal(t, sent.UUIDs[i], file.UUID)
		assert.Subset(t, file.Attributes, map[string]string{"batch": "9", "index": strconv.Itoa(i)})
		assert.NotContains(t, file.Attributes, "mime.type")
	}
}

func TestAnIdempotencyKeyAddsOnce(t *testing.T) {
	r := newRig(t)
	r.run(pipe, pipeFlow)
	post := func(key string) receipt {
		return decode[receipt](r.do("POST", pipe+"/ports/in", "x", idempotencyHeader, key).want(202))
	}
	first := post("k1")
	r.restart()
	assert.Equal(t, receipt{Count: 1, UUIDs: first.UUIDs, Repeated: true}, post("k1"))
	assert.False(t, post("k2").Repeated)
	assert.EqualValues(t, 2, r.status(pipe).Queued)
	r.do("POST", pipe+"/ports/in", "x", idempotencyHeader, strings.Repeat("k", 256)).want(400, "255")
}

func TestBackPressureAndAFullQuotaRefuseIntake(t *testing.T) {
	r := newRig(t)
	r.run(pipe, strings.Replace(pipeFlow, "to: out", "to: out, backPressure: {count: 2}", 1))
	r.send(pipe, "1", "2")
	assert.Equal(t, "1", r.do("POST", pipe+"/ports/in", "3").want(429).header.Get("Retry-After"))
	r.do("POST", pipe+"/ports/in", make([]byte, 8<<20)).want(429)
	assert.Equal(t, []string{"1", "2"}, contents(r.receive(pipe, 2)))
	r.send(pipe, "3")

	r.do("PUT", home, `{"quotas": {"disk": "2 MiB"}}`).want(200)
	r.do("POST", pipe+"/ports/in", io.LimitReader(rand.NewChaCha8([32]byte{}), 16<<20)).want(507, "quota")
	assert.Equal(t, []string{"3"}, contents(r.lease(pipe, "").FlowFiles))
}

func TestEveryAcknowledgedPostSurvivesAPowerCut(t *testing.T) {
	r := newRig(t, func(r *rig) { r.settings.Disk = store.NewMemoryDisk() })
	r.run(pipe, pipeFlow)
	var senders sync.WaitGroup
	want := make([]string, 400)
	for sender := range 16 {
		senders.Go(func() {
			for i := sender; i < len(want); i += 16 {
				want[i] = fmt.Sprint("body ", i)
				if response, err := r.open("POST", pipe+"/ports/in", want[i]); assert.NoError(t, err) {
					assert.Equal(t, 202, response.StatusCode)
					response.Body.Close()
				}
			}
		})
	}
	senders.Wait()
	r.settings.Disk = r.settings.Disk.PowerCut(nil)
	r.restart()
	assert.ElementsMatch(t, want, contents(r.lease(pipe, "max=1000").FlowFiles))
}

func TestLargeContentIsStreamedBothWays(t *testing.T) {
	r := newRig(t)
	r.run(pipe, pipeFlow)
	const size = jsonLeaseLimit + 1
	sent := sha256.New()
	r.do("POST", pipe+"/ports/in", io.TeeReader(io.LimitReader(rand.NewChaCha8([32]byte{1}), size), sent)).want(202)
	r.do("POST", pipe+"/ports/out/leases", nil).want(413, flowfilev3.MediaType)

	// A client that leaves in the middle gives the lease back, long before it would lapse.
	s := r.dial().write(r.head("POST", pipe+"/ports/out/leases?duration=1h", "Accept: "+flowfilev3.MediaType))
	_, err := s.reader.ReadString('\n')
	require.NoError(t, err)
	require.NoError(t, s.Close())

	response, err := r.open("POST", pipe+"/ports/out/leases?wait=30s", nil, "Accept", flowfilev3.MediaType)
	require.NoError(t, err)
	defer response.Body.Close()
	require.Equal(t, "1", response.Header.Get(leaseCountHeader))
	stream, received := flowfilev3.NewReader(response.Body, 1000), sha256.New()
	_, length, err := stream.Next()
	require.NoError(t, err)
	assert.EqualValues(t, size, length)
	_, err = io.Copy(received, stream)
	require.NoError(t, err)
	assert.Equal(t, sent.Sum(nil), received.Sum(nil))
	_, _, err = stream.Next()
	require.ErrorIs(t, err, io.EOF)
	r.do("DELETE", pipe+"/ports/out/leases/"+response.Header.Get(leaseHeader), nil).want(204)
	assert.Zero(t, r.status(pipe).Queued)
}

func TestALeaseIsReleasedExtendedOrLapses(t *testing.T) {
	clock := clockwork.NewFakeClock()
	r := newRig(t, func(r *rig) { r.settings.Clock = clock })
	r.run(pipe, pipeFlow)
	const leases = pipe + "/ports/out/leases"
	r.do("POST", leases, nil).want(204)
	r.do("POST", leases+"?max=0", nil).want(400, "max")
	r.do("POST", leases+"?wait=forever", nil).want(400, "not a time")
	r.send(pipe, "a", "b")

	first := r.lease(pipe, "max=1")
	assert.Equal(t, []string{"a"}, contents(first.FlowFiles))
	r.do("POST", leases+"/"+first.Lease+"/release", nil).want(204)
	r.do("DELETE", leases+"/"+first.Lease, nil).want(404)

	second := r.lease(pipe, "duration=10s")
	assert.Equal(t, []string{"a", "b"}, contents(second.FlowFiles))
	extended := decode[leaseTerms](r.do("POST", leases+"/"+second.Lease+"/extend?duration=1+min", nil).want(200))
	assert.True(t, extended.Expires.Equal(clock.Now().Add(time.Minute)))
	clock.Advance(30 * time.Second)
	r.do("POST", leases, nil).want(204)
	clock.Advance(31 * time.Second)
	assert.Equal(t, []string{"a", "b"}, contents(r.receive(pipe, 2)))
	r.do("DELETE", leases+"/"+second.Lease, nil).want(404)
}

func TestALongPollWaitsOnlyWhileItsClientDoes(t *testing.T) {
	r := newRig(t)
	r.run(pipe, pipeFlow)
	poll := r.head("POST", pipe+"/ports/out/leases?wait=5m&duration=1h")
	gone := r.dial().write(poll)
	require.NoError(t, gone.CloseWrite())
	gone.answer().want(204)

	waiting := r.dial().write(poll)
	r.do("POST", pipe+"/ports/out/leases?wait=50ms", nil).want(204)
	r.send(pipe, "a")
	taken := decode[lease](waiting.answer().want(200))
	assert.Equal(t, []string{"a"}, contents(taken.FlowFiles))
	waiting.write(r.head("DELETE", pipe+"/ports/out/leases/"+taken.Lease)).answer().want(204)
}

func TestAQueueIsListedViewedAndEmptied(t *testing.T) {
	r := newRig(t)
	r.run(pipe, strings.Replace(pipeFlow, "name: line", "id: a/b -> c", 1))
	queue := pipe + "/connections/" + url.PathEscape("a/b -> c") + "/queue"
	assert.JSONEq(t, `{"flowFiles": []}`, r.get(queue).body)
	uuids := r.send(pipe, "a", "bb", "ccc")

	page := decode[queuePage](r.get(queue + "?max=2"))
	files := slices.Concat(page.FlowFiles, decode[queuePage](r.get(queue+"?after="+url.QueryEscape(page.Next))).FlowFiles)
	require.Len(t, files, 3)
	for i, file := range files {
		assert.Equal(t, uuids[i], file.UUID)
	}
	assert.EqualValues(t, 2, decode[engine.FlowFile](r.get(queue+"/"+uuids[1])).Size)
	assert.Equal(t, "bb", r.get(queue+"/"+uuids[1]+"/content").body)
	r.do("DELETE", queue+"/"+uuids[1], nil).want(200, `"count":1`)
	r.do("GET", queue+"/"+uuids[1]+"/content", nil).want(404)
	r.do("DELETE", queue, nil).want(200, `"count":2`)
	r.await("the drop's event", func() bool { return strings.Contains(r.get(home+"/provenance/"+uuids[1]).body, "DROP") })
	r.do("GET", pipe+"/connections/nope/queue", nil).want(404)
}

func TestADownloadIsInert(t *testing.T) {
	r := newRig(t)
	r.run(pipe, pipeFlow)
	for filename, saved := range map[string]string{
		"a\r\nSet-Cookie: x=1":   "a__Set-Cookie: x=1",
		`../..\"; x=".html`:      `"; x=".html`,
		"北京\u202egpj.exe":        "北京_gpj.exe",
		"../.profile":            "profile",
		strings.Repeat("n", 900): strings.Repeat("n", maxFilename),
	} {
		const page = "<html><script>alert(1)</script>"
		sent := decode[receipt](r.do("POST", pipe+"/ports/in?filename="+url.QueryEscape(filename), page, "Content-Type", "text/html").want(202))
		download := r.get(pipe + "/connections/line/queue/" + sent.UUIDs[0] + "/content")
		assert.Equal(t, page, download.body)
		assert.Equal(t, binaryType, download.header.Get("Content-Type"))
		assert.Equal(t, "nosniff", download.header.Get("X-Content-Type-Options"))
		assert.Empty(t, download.header.Get("Set-Cookie"))
		disposition, parameters, err := mime.ParseMediaType(download.header.Get("Content-Disposition"))
		require.NoError(t, err)
		assert.Equal(t, "attachment", disposition)
		assert.Equal(t, map[string]string{"filename": saved}, parameters)
	}
}

func TestAQuarantinedFlowFileIsRequeuedOnceItsModuleIsFixed(t *testing.T) {
	r := newRig(t)
	r.do("PUT", home+"/modules/m", testguests.Misbehaving(t)).want(201)
	r.run(pipe, strings.Replace(tagFlow("m", "penaltyDuration: 1 ms"), "type: Tag", "type: Misbehave", 1))
	uuid := r.send(pipe, "panic", "fine")[0]
	assert.Equal(t, []string{"fine"}, contents(r.receive(pipe, 1)))
	r.await("the quarantine", func() bool { return r.status(pipe).Quarantined == 1 })

	const quarantine = pipe + "/connections/before/quarantine"
	r.get(quarantine).want(200, uuid, "bad price", "parsePrice")
	assert.Equal(t, "panic", r.get(quarantine+"/"+uuid+"/content").body)
	r.get(home+"/export").want(200, "flows/pipe/quarantine/before.flowfile-v3", uuid)
	r.do("PUT", home+"/modules/m", tagger{typeName: "Misbehave"}.wasm()).want(200)
	r.do("POST", quarantine+"/requeue", nil).want(200, `"count":1`)
	assert.Equal(t, uuid, r.receive(pipe, 1)[0].UUID)
}
