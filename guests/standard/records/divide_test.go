package records_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/flowtest"
)

func TestSplitGivesEachPieceItsHeaderAndPlace(t *testing.T) {
	rig := start(t, step("SplitRecord", `Record Reader: csv, Record Writer: csvOut, Records Per Split: "${size}"`, "splits", "original"))
	rig.Send("in", "a\n1\n2\n3\n4\n5", "size", "2", "filename", "five.csv")
	pieces := receive(t, rig, "splits", "a\n1\n2", "a\n3\n4", "a\n5")
	whole := receive(t, rig, "original", "a\n1\n2\n3\n4\n5")[0]
	assert.Equal(t, []string{"0", "1", "2"}, flowtest.Values(pieces, "fragment.index"))
	assert.Equal(t, []string{"2", "2", "1"}, flowtest.Values(pieces, "record.count"))
	assert.Subset(t, pieces[2].Attributes, map[string]string{
		"fragment.count": "3", "fragment.identifier": whole.Attributes["fragment.identifier"], "segment.original.filename": "five.csv", "mime.type": "text/csv",
	})
	assert.NotContains(t, whole.Attributes, "record.count")

	rig.Send("in", "a\n1", "size", "0")
	assert.Contains(t, rig.Receive("failure", 1)[0].Attributes["record.error.message"], "Records Per Split")
}

func TestSingleRecordsAreBareAndSurviveARestart(t *testing.T) {
	const count = 5000
	content := numbered(`{"id":%d,"padding":"so that the pieces share a blob"}`, 0, count)
	rig := start(t, step("SplitRecord", "Record Reader: json, Record Writer: array, Records Per Split: 1", "splits", "original"), content)
	receive(t, rig, "original", content)
	rig.Restart()
	receive(t, rig, "splits", strings.Split(content, "\n")...)
}

func TestPartition(t *testing.T) {
	rig := start(t, step("PartitionRecord", jsonToLines+"city: /home/city, kind: /kind", "success", "original"))
	lines := []string{
		`{"home":{"city":"北京"},"kind":1}`, `{"kind":1}`, `{"home":{"city":"北京"},"kind":"1"}`, `{"home":{"city":"北京"},"kind":1,"n":2}`, `{"kind":[1]}`,
	}
	rig.Send("in", strings.Join(lines, "\n"), "city", "stale")
	parts := receive(t, rig, "success", lines[0]+"\n"+lines[3], lines[1], lines[2], lines[4])
	assert.Equal(t, []string{"北京", "", "北京", ""}, flowtest.Values(parts, "city"))
	assert.Equal(t, []string{"1", "1", "1", ""}, flowtest.Values(parts, "kind"))
	assert.Equal(t, []string{"0", "1", "2", "3"}, flowtest.Values(parts, "fragment.index"))
	assert.Subset(t, parts[0].Attributes, map[string]string{"fragment.count": "4", "record.count": "2"})
	rig.Receive("original", 1)
}

func TestMorePartitionsThanCanBeOpenAtOnce(t *testing.T) {
	const count = 1234
	once := numbered(`{"id":%d}`, 0, count)
	rig := start(t, step("PartitionRecord", jsonToLines+"id: /id", "success", "original"), once+"\n"+once, numbered(`{"id":%d}`, 0, 20_001))
	for i, part := range rig.Receive("success", count) {
		require.Equal(t, fmt.Sprintf("{\"id\":%d}\n{\"id\":%[1]d}", i), strings.TrimSpace(part.Content))
		require.Equal(t, strconv.Itoa(i), part.Attributes["id"])
	}
	assert.Contains(t, rig.Receive("failure", 1)[0].Attributes["record.error.message"], "over 20,000 partitions")
}

func TestEachPieceGetsTheColumnsOfItsLateRecords(t *testing.T) {
	const count = 20_000
	half := numbered(`{"id":%d}`, 1, count) + `{"id":0,"late":true}`
	rig := start(t, step("SplitRecord", "Record Reader: json, Record Writer: csvOut, Records Per Split: 20001", "splits", "original"), half+half)
	piece := "id,late\n" + numbered("%d,", 1, count) + "\n0,true"
	receive(t, rig, "splits", piece, piece)
}
