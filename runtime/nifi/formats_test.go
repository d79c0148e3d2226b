package nifi

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/weirflow/weir/runtime/flow"
)

func samples(t *testing.T) map[Format]string {
	group := sample(t, "group.json")
	return map[Format]string{
		Template:     sample(t, "template.xml"),
		FlowXML:      sample(t, "flow.xml"),
		MiNiFiYAML:   sample(t, "minifi.yml"),
		Definition:   `{"flowContents": ` + group + `}`,
		Snapshot:     `{"header": {}, "content": {"flowSnapshot": {"flowContents": ` + group + `}}}`,
		FlowJSON:     `{"encodingVersion": {"majorVersion": 2}, "parameterContexts": [], "rootGroup": ` + group + `}`,
		MiNiFiJSON:   `{"rootGroup": ` + group + `}`,
		TemplateJSON: strings.Replace(group, `"componentType": "PROCESS_GROUP",`, "", 1),
	}
}

func TestEveryFormatGivesTheSameFlow(t *testing.T) {
	for format, source := range samples(t) {
		utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(source)
		require.NoError(t, err)
		for saved, text := range map[string]string{
			"plain": source, "gzip": zipped(t, source), "UTF-16": utf16, "Windows": "\uFEFF" + strings.ReplaceAll(source, "\n", "\r\n"),
		} {
			t.Run(string(format)+"/"+saved, func(t *testing.T) {
				got := imported(t, text)
				assert.Equal(t, sample(t, "imported.yaml"), got.yaml)
				assert.Equal(t, format, got.Format)
				assert.Empty(t, got.Problems)
			})
		}
	}
}

func TestOwnFlowsAreNotTakenForNiFi(t *testing.T) {
	for _, source := range []string{
		"", sample(t, "imported.yaml"), "<<: {name: x}", "comments: |\n  Flow Controller: x\n",
		`{"processors": [{"type": "Keep", "config": {"Conflict": "fail"}}], "connections": [{"source": "a"}]}`,
	} {
		assert.False(t, Detect([]byte(source)), source)
		_, err := Import([]byte(source), testCatalog{})
		assert.Error(t, err, source)
	}
}

func TestBadFilesAreRefusedWithTheCause(t *testing.T) {
	for cause, source := range map[string]string{
		"larger than the limit of 32":    zipped(t, strings.Repeat(" ", flow.MaxFileBytes+1)),
		"compressed file is damaged":     zipped(t, sample(t, "flow.xml"))[:100],
		"nested deeper":                  strings.Repeat("<a>", 2000),
		"deeper than the limit":          `{"flowContents":` + strings.Repeat("[", 2000),
		"more than the limit of 1000000": "<a>" + strings.Repeat("<b/>", maxElements),
		"line 2: the XML ends":           "<template>\n<snippet>",
		"line 2: the JSON ends":          "{\"flowContents\":\n{\"name\": \"x\"",
		"line 1: this is not valid XML":  `<!DOCTYPE t [<!ENTITY hunter2 "x">]><template>&hunter2;</template>`,
		"as a flow file, it would be": `{"flowContents":` + strings.Repeat(`{"processGroups": [`, 400) +
			`{"comments": "` + strings.Repeat(`a\n`, 30_000) + `"}` + strings.Repeat("]}", 400) + "}",
		"more text follows": `{"flowContents": {}} {}`,
		"not a NiFi flow":   "<html></html>",
		"empty":             " \n",
	} {
		_, err := Import([]byte(source), testCatalog{})
		require.ErrorContains(t, err, cause)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestDamagedFilesGiveAReadableFlowOrAnError(t *testing.T) {
	random, all := rand.New(rand.NewPCG(1, 2)), samples(t)
	for _, format := range []Format{Template, FlowXML, MiNiFiYAML, Definition} {
		for range 150 {
			lines := strings.SplitAfter(all[format], "\n")
			lines[random.IntN(len(lines))] = lines[random.IntN(len(lines))]
			source := strings.Join(lines, "")
			if result, err := Import([]byte(source), testCatalog{}); err == nil {
				_, problems := flow.Parse(result.YAML)
				require.False(t, problems.Invalid(), "%v\n%s", problems, source)
			}
		}
	}
}

func TestDefaultsThatCannotBeKeptAreReported(t *testing.T) {
	const cpp = "minifi.processors.CompressContent"
	got := imported(t, definition(t, object{"processors": []object{
		processor("open", "Listen", nil), processor("bound", "Listen", object{"Hostname": "0.0.0.0"}),
		processor("wraps", cpp, nil), processor("plain", cpp, object{"Encapsulate in TAR": "false"}), processor("java", "CompressContent", nil),
	}}))
	require.Len(t, got.Problems, 2, got.Problems.Error())
	assert.Contains(t, got.Problems[0].Message, "listens only on 127.0.0.1")
	assert.Contains(t, got.Problems[1].Message, "TAR archive")

	_, warnings, err := Export([]byte("processors: [{name: a, type: Listen, grants: {listen: ['*:80']}, autoTerminate: success}]"), testCatalog{})
	require.NoError(t, err)
	assert.Contains(t, warnings.Error(), "its grants are left out")
	assert.Contains(t, warnings.Error(), "NiFi listens on every address")
}

func TestAnEarlyTemplateKeepsTheDefaultsOfItsTime(t *testing.T) {
	entry := func(name, value string) string {
		return "<entry><key>" + name + "</key><value><defaultValue>" + value + "</defaultValue></value></entry>"
	}
	got := imported(t, `<template><name>old</name><snippet><processors><id>a</id><type>org.apache.nifi.Make</type><config><descriptors>`+
		entry("make-text", "hello")+entry("Count", "1")+entry("Gone", "x")+`</descriptors><properties>
		<entry><key>make-text</key></entry><entry><key>Count</key><value>2</value></entry><entry><key>Gone</key></entry></properties></config>
		<relationships><name>success</name><autoTerminate>true</autoTerminate></relationships></processors></snippet></template>`)
	assert.Empty(t, got.Problems)
	assert.Equal(t, "hello", got.property(t, "a", "Text").Value.Prefix())
	assert.Equal(t, "2", got.property(t, "a", "Count").Value.Prefix())
}

func TestSettingsThatGiveOtherResultsAreReported(t *testing.T) {
	service := func(id, kind string, properties object) object {
		return object{"identifier": id, "type": "org.apache.nifi." + kind, "properties": properties}
	}
	got := imported(t, definition(t, object{
		"processors": []object{
			processor("keeps", "GetFile", object{"Keep Source File": "true"}), processor("takes", "GetFile", object{"Keep Source File": "false"}),
			processor("adds", "LookupRecord", object{"Result RecordPath": "/a"}), processor("routes", "LookupRecord", nil),
		},
		"controllerServices": []object{
			service("server", "MapCacheServer", object{"Port": "4557"}),
			service("served", "MapCacheClientService", nil), service("alone", "MapCacheClientService", object{"Server Port": "5000"}),
			service("dated", "JsonTreeReader", object{"Date Format": "yyyy"}), service("plain", "JsonTreeReader", nil),
		},
	}))
	warnings := map[string]string{}
	for _, problem := range got.Problems {
		assert.True(t, problem.Warning, problem.Message)
		warnings[problem.Component] = problem.Message
	}
	require.Len(t, warnings, 4, got.Problems.Error())
	assert.Contains(t, warnings["keeps"], "each version of a file once")
	assert.Contains(t, warnings["adds"], "give the writer a schema")
	assert.Contains(t, warnings["alone"], `type: MapCacheServer, properties: {Port: "5000"}`)
	assert.Contains(t, warnings["dated"], "Unformatted Times")
}

func TestTailFileOfEarlyNiFiAndOfMiNiFi(t *testing.T) {
	got := imported(t, definition(t, object{"processors": []object{
		processor("early", "TailFile", object{"tailfile-rolling-strategy": "Fixed name", "Lookup": "10 minutes"}),
		processor("cpp", "minifi.processors.TailFile", object{"tail-mode": "Multiple file"}),
	}}))
	require.Len(t, got.Problems, 1, got.Problems.Error())
	assert.Contains(t, got.Problems[0].Message, "put a SplitText")
	assert.Equal(t, "Multiple files", got.property(t, "cpp", "tail-mode").Value.Prefix())
}
