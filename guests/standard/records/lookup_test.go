package records_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/weirflow/weir/guests/testguests"
	"github.com/weirflow/weir/runtime/flowtest"
)

const byMatch = "Routing Strategy: route-to-matched-unmatched, "

func withGuest(t *testing.T) *flowtest.Rig {
	t.Helper()
	return flowtest.New(t, flowtest.WithModule("guest", testguests.Build(t, "./guests/standard/records/testdata/guest")))
}

func startEcho(t *testing.T, properties string, contents ...string) *flowtest.Rig {
	t.Helper()
	flow := step("LookupRecord", jsonToLines+"Lookup Service: echo, "+properties, "success") + "  - {name: echo, type: Echo, module: guest}\n"
	return startWith(withGuest(t), flow, contents...)
}

func TestLookupPartsMatchedFromUnmatched(t *testing.T) {
	rig := start(t, step("LookupRecord", csvToLines+byMatch+"Lookup Service: cities, key: /zip, Result RecordPath: /city", "matched", "unmatched"),
		"id,zip\n", "id,zip\n1,00501\n2,99999\n3,\n4,10001\n")
	found := receive(t, rig, "matched", `{"id":1,"zip":"00501","city":"Holtsville"}`+"\n"+`{"id":4,"zip":"10001","city":"New York"}`)
	receive(t, rig, "unmatched", `{"id":2,"zip":"99999"}`+"\n"+`{"id":3,"zip":null}`)
	assert.Equal(t, "2", found[0].Attributes["record.count"])
}

func TestLookupAddsAColumnThatOnlyALateRecordHas(t *testing.T) {
	rig := start(t, step("LookupRecord", "Record Reader: csv, Record Writer: csvOut, Lookup Service: cities, key: /zip, Result RecordPath: /city", "success"),
		"zip\n"+numbered("%d", 20_000, 30_000)+"\n10001")
	receive(t, rig, "success", "zip,city\n"+numbered("%d,", 20_000, 30_000)+"\n10001,New York")
}

func TestLookupWithoutAResultPathOnlyRoutes(t *testing.T) {
	rig := start(t, step("LookupRecord", jsonToLines+byMatch+`Lookup Service: cities, key: "/zips[*]"`, "matched", "unmatched"),
		`{"zips":[null,"10001"]} {"zips":["10001","00501"]}`)
	receive(t, rig, "matched", `{"zips":[null,"10001"]}`)
	receive(t, rig, "unmatched", `{"zips":["10001","00501"]}`)
}

func TestLookupReplacesValues(t *testing.T) {
	rig := start(t, step("LookupRecord", jsonToLines+byMatch+
		`Lookup Service: cities, Record Update Strategy: replace-existing-values, one: "/zips[*]", two: /home`, "matched", "unmatched"),
		`{"zips":[10001,null,"00501"],"home":"10001"} {"zips":[],"home":"00501"} {"zips":["1","10001"],"home":"10001"} {"zips":[null],"home":"10001"}`)
	receive(t, rig, "matched", `{"zips":["New York",null,"Holtsville"],"home":"New York"}`+"\n"+`{"zips":[],"home":"Holtsville"}`)
	receive(t, rig, "unmatched", `{"zips":["1","New York"],"home":"New York"}`+"\n"+`{"zips":[null],"home":"10001"}`)
}

func TestLookupUnderARootPath(t *testing.T) {
	rig := start(t, step("LookupRecord", jsonToLines+byMatch+
		`Lookup Service: cities, Root Record Path: "/stops[*]", key: /zip, Result RecordPath: /city`, "matched", "unmatched"),
		`{"stops":[{"zip":"1"},{"zip":"10001"}]} {"stops":[]} {"stops":[{"zip":"00501"}]}`)
	receive(t, rig, "matched", `{"stops":[{"zip":"00501","city":"Holtsville"}]}`)
	receive(t, rig, "unmatched", `{"stops":[{"zip":"1"},{"zip":"10001","city":"New York"}]}`+"\n"+`{"stops":[]}`)
}

func TestAFieldUnderARootPathKeepsItsType(t *testing.T) {
	rig := startEcho(t, `Root Record Path: "/l[*]", a: /a, b: "divide(/p, 2)", Result RecordPath: /found`, `{"p":1,"l":[{"a":"x","p":1},{"a":"x","p":0.5}]}`)
	receive(t, rig, "success", `{"p":1,"l":[{"a":"x","p":1,"found":{"echo":"x0.5","n":1}},{"a":"x","p":0.5,"found":{"echo":"x0.25","n":2}}]}`)
}

func TestEachRecordIsLookedUpOnce(t *testing.T) {
	rig := startEcho(t, "a: /a, b: /b, Result RecordPath: /found", strings.Repeat(`{"a":"x","b":1}`, 2500))
	receive(t, rig, "success", numbered(`{"a":"x","b":1,"found":{"echo":"x1","n":%d}}`, 1, 2500))
}

func TestTheCacheLastsForOneFlowFile(t *testing.T) {
	content := strings.Repeat(`{"a":"x"}{"a":"miss"}`, 1500)
	rig := startEcho(t, "a: /a, Result RecordPath: /, Record Result Contents: record-fields, Cache Size: 10", content, `{"a":"x"}`)
	receive(t, rig, "success",
		strings.TrimSpace(strings.Repeat(`{"a":"x","echo":"x","n":1}`+"\n"+`{"a":"miss"}`+"\n", 1500)), `{"a":"x","echo":"x","n":3}`)
}

func TestAResultAtTheRootKeepsTheRecordsOwnFields(t *testing.T) {
	receive(t, startEcho(t, "a: /a, Result RecordPath: /", `{"a":"x"}`), "success", `{"a":"x","echo":"x","n":1}`)
}

func TestAFailedLookupFailsTheInputWhole(t *testing.T) {
	content := strings.Repeat(`{"a":"x"}`, 2000) + `{"a":"fail"}`
	rig := startEcho(t, "a: /a, Result RecordPath: /found/echo, Cache Size: 5", content, `{"a":"y"}`)
	assert.Contains(t, receive(t, rig, "failure", content)[0].Attributes["record.error.message"], "the service is down")
	assert.Contains(t, rig.Receive("success", 1)[0].Content, `{"a":"y","found":{"echo":{"echo":"y"`)
}

func TestAnUploadedModuleUsesRecordsAndATrapLeavesNothingOpen(t *testing.T) {
	flow := strings.Replace(step("Shout", csvToLines, "success"), "type: Shout,", "type: Shout, module: guest, penaltyDuration: 1 ms,", 1)
	rig := startWith(withGuest(t), flow, "a\ntrap", "a\ntrap", "a,b\nx,1.50")
	rig.Await("both to be quarantined", func() bool { return rig.Status().Quarantined == 2 })
	receive(t, rig, "success", `{"A":"X","B":1.50}`)
	assert.Empty(t, rig.Drain("failure"))
}
