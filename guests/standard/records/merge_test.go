package records_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/weirflow/weir/runtime/flowtest"
)

func TestMergeCountsRecordsAcrossTriggersAndKeepsSchemasApart(t *testing.T) {
	rig := start(t, step("MergeRecord", "Record Reader: csv, Record Writer: csvOut, Minimum Number of Records: 4, Maximum Number of Records: 4", "merged", "original"))
	for i, content := range []string{"a\n1\n2", "b\nx", "a\n3"} {
		rig.Send("in", content, "shared", "yes", "own", content)
		rig.Await("it to be held", func() bool { return rig.Status().Connections[0].Held == int64(i+1) })
	}
	rig.Send("in", "a\n4\n5", "shared", "yes")
	bundle := receive(t, rig, "merged", "a\n1\n2\n3\n4\n5")[0]
	assert.Subset(t, bundle.Attributes, map[string]string{
		"record.count": "5", "merge.count": "3", "mime.type": "text/csv", "shared": "yes", "merge.completion.reason": "Bin is full",
	})
	assert.NotContains(t, bundle.Attributes, "own")
	assert.Equal(t, bundle.Attributes["uuid"], rig.Receive("original", 3)[0].Attributes["merge.uuid"])
}

func TestMergeByAttribute(t *testing.T) {
	rig := start(t, step("MergeRecord", jsonToLines+"Correlation Attribute Name: site", "merged", "original"))
	at := func(site, content string) flowtest.File {
		return flowtest.File{Content: content, Attributes: map[string]string{"site": site}}
	}
	rig.SendAll("in", at("n", `{"a":1}`), at("s", `{"a":2}`), at("n", `{"a":3}`))
	receive(t, rig, "merged", "{\"a\":1}\n{\"a\":3}", `{"a":2}`)
}

func TestDefragment(t *testing.T) {
	rig := start(t, step("MergeRecord", "Record Reader: json, Record Writer: csvOut, Merge Strategy: Defragment", "merged", "original"))
	send := func(set, index, content string) {
		rig.Send("in", content, "fragment.identifier", set, "fragment.index", index, "fragment.count", "2")
	}
	send("good", "1", `{"a":2,"b":3}`)
	send("bad", "0", `{"a":1}`)
	send("good", "0", `{"a":1}`)
	send("bad", "1", "\n{oops")
	receive(t, rig, "merged", "a,b\n1,\n2,3")
	failed := receive(t, rig, "failure", `{"a":1}`, "\n{oops")
	assert.Equal(t, []string{"", "2"}, flowtest.Values(failed, "record.error.line"))
	assert.Contains(t, failed[0].Attributes["record.error.message"], failed[1].Attributes["uuid"])
}

func TestMergeGoesByNamesUnlessThereIsASchema(t *testing.T) {
	rig := start(t, step("MergeRecord", jsonToLines, "merged", "original"), `{"a":1,"b":2}`, `{"c":3}`, `{"b":"x"} {"a":null}`)
	receive(t, rig, "merged", `{"a":1,"b":2}`+"\n"+`{"b":"x"}`+"\n"+`{"a":null}`, `{"c":3}`)

	flow := step("MergeRecord", "Record Reader: typed, Record Writer: lines", "merged", "original")
	rig = start(t, flow+"  - {name: typed, type: JsonTreeReader, properties: {Schema Access Strategy: schema-text-property}}\n")
	as := func(kind string) flowtest.File {
		schema := `{"type":"record","name":"r","fields":[{"name":"a","type":"` + kind + `"}]}`
		return flowtest.File{Content: `{"a":1}`, Attributes: map[string]string{"avro.schema": schema}}
	}
	rig.SendAll("in", as("int"), as("string"), as("int"))
	receive(t, rig, "merged", `{"a":1}`+"\n"+`{"a":1}`, `{"a":"1"}`)
}

func TestMergeBySize(t *testing.T) {
	const one = `{"a":1}`
	for _, properties := range []string{
		"Minimum Bin Size: 14 B, Maximum Number of Records: 1",
		"Maximum Bin Size: 20 B, Minimum Number of Records: 9",
		"Max Bin Age: 1 ms, Minimum Number of Records: 9, Maximum Number of Bins: 1",
	} {
		contents := []string{one, one, one}
		if strings.HasPrefix(properties, "Max Bin Age") {
			contents[2] = `{"b":1}`
		}
		receive(t, start(t, step("MergeRecord", jsonToLines+properties, "merged", "original"), contents...), "merged", one+"\n"+one)
	}
}

func TestABinOfManyEntriesMergesOrFailsWhole(t *testing.T) {
	const count = 5001
	rig := start(t, step("MergeRecord", "Record Reader: json, Record Writer: typedLines, Merge Strategy: Defragment", "merged", "original"))
	send := func(set, last string) {
		var files []flowtest.File
		for i, line := range append(strings.Split(numbered(`{"name":"a","age":%d}`, 1, count-1), "\n"), last) {
			files = append(files, flowtest.File{Content: line, Attributes: map[string]string{
				"fragment.identifier": set, "fragment.index": strconv.Itoa(i), "fragment.count": strconv.Itoa(count),
			}})
		}
		rig.SendAll("in", files...)
	}
	send("bad", `{"name":"a","age":"old"}`)
	failed := rig.Receive("failure", count)
	assert.Equal(t, "1", failed[count-1].Attributes["record.error.line"])
	assert.Contains(t, failed[0].Attributes["record.error.message"], failed[count-1].Attributes["uuid"])
	assert.Empty(t, rig.Drain("original"))

	send("good", `{"name":"a","age":5001}`)
	receive(t, rig, "merged", numbered(`{"name":"a","age":%d,"note":null}`, 1, count))
	rig.Receive("original", count)
}
