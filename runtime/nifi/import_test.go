package nifi

import (
	"encoding/json"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/expr"
	"github.com/weirflow/weir/runtime/flow"
)

func connection(from, to string, relationships ...string) object {
	return object{"source": object{"id": from}, "destination": object{"id": to}, "selectedRelationships": relationships}
}

func TestWhatWeirLacksStaysAndIsReported(t *testing.T) {
	got := imported(t, definition(t, object{
		"processors": []object{
			processor("make", "Make", object{"Colour": "red", "encoder-pool-size": "32", "Table": "outside"}),
			with(processor("run", "ExecuteStreamCommand", object{"Command Path": "ls"}), "concurrentlySchedulableTaskCount", 3),
			processor("keep", "Keep", object{"Conflict": "rename"}),
		},
		"remoteProcessGroups": []object{{"targetUris": "https://nifi.example", "inputPorts": []object{{"identifier": "far"}, {"identifier": "unused"}}}},
		"connections":         []object{connection("make", "run", "success"), connection("run", "far", "output stream"), connection("run", "lost", "original")},
	}, member{"externalControllerServices", object{"outside": object{"identifier": "outside", "name": "shared"}}}))

	assert.Len(t, got.plan.Links, 3)
	assert.Contains(t, got.yaml, "concurrentTasks: 3\n    properties:\n      Command Path: ls\n")
	assert.Contains(t, got.yaml, "Colour: red")
	assert.NotContains(t, got.yaml, "encoder-pool-size")
	assert.Equal(t, []string{externalType, "org.apache.nifi.ExecuteStreamCommand", missingType, remoteInputType},
		each(got.UnsupportedTypes, func(gap UnsupportedType) string { return gap.Type }))
	assert.Contains(t, got.UnsupportedTypes[1].Message, "`weir new`")
	assert.Equal(t, []string{"Colour", "Conflict"}, each(got.UnsupportedProperties, func(gap UnsupportedProperty) string { return gap.Property }))
	assert.Len(t, got.Problems, 6, "each is said once")
}

func TestCopiesOfAGroupKeepTheirOwnConnectionsAndServices(t *testing.T) {
	copyOf := func(id string) object {
		return object{
			"identifier": id, "outputPorts": []object{{"identifier": "out", "name": "out"}},
			"controllerServices": []object{{"identifier": "table", "name": "table", "type": "Table"}},
			"processors":         []object{processor("make", "Make", object{"Table": "table"})},
			"connections":        []object{connection("make", "out", "success")},
		}
	}
	from := func(group string) object {
		return with(connection("", "keep"), "source", object{"id": "out", "groupId": group, "type": "OUTPUT_PORT"})
	}
	got := imported(t, definition(t, object{
		"processGroups": []object{copyOf("one"), copyOf("two")},
		"processors":    []object{processor("keep", "Keep", nil)}, "connections": []object{from("one"), from("two")},
	}))
	assert.Empty(t, got.Problems)
	assert.Equal(t, []string{"out", "out-2", "make", "make-2"}, each(got.plan.Links, func(link *flow.Link) string { return link.From.ID }))
	assert.Equal(t, "two", got.property(t, "make-2", "Table").Service.Group.ID)
}

func TestARemotePortMayLeadToALocalOne(t *testing.T) {
	got := imported(t, definition(t, object{
		"inputPorts":          []object{{"identifier": "port"}},
		"processors":          []object{with(processor("make", "Make", nil), "schedulingPeriod", "365000 days")},
		"remoteProcessGroups": []object{{"identifier": "self", "inputPorts": []object{{"identifier": "port"}}}},
		"connections":         []object{with(connection("make", "", "success"), "destination", object{"id": "port", "groupId": "self", "type": "REMOTE_INPUT_PORT"})},
	}))
	assert.Equal(t, flow.Processor, got.plan.Links[0].To.Kind)
	assert.Empty(t, got.plan.Links[0].From.Problems)
}

func TestRelationshipsOfEarlierSettingsAreLeftOut(t *testing.T) {
	stale := with(processor("make", "Make", nil), "autoTerminatedRelationships", []string{"Success", "gone"})
	assert.Contains(t, imported(t, definition(t, object{"processors": []object{stale}})).yaml, "autoTerminate: [success]")
}

func TestProblemsHaveTheLinesOfTheImportedFile(t *testing.T) {
	got := imported(t, strings.Replace(sample(t, "template.xml"), "true</autoTerminate>", "false</autoTerminate>", 1))
	require.Len(t, got.Problems, 1)
	assert.Equal(t, 30, got.Problems[0].Line)
	assert.Equal(t, "store/keep", got.Problems[0].Component)
}

func TestSettingsThatAreLeftOutAreReported(t *testing.T) {
	loop := func(key string, value any) object {
		return object{"connections": []object{with(connection("keep", "keep", "success"), key, value)}}
	}
	for message, contents := range map[string]object{
		"no cluster":           loop("loadBalanceStrategy", "ROUND_ROBIN"),
		"com.example.Order":    loop("prioritizers", []string{"com.example.Order"}),
		"cannot drop empty":    loop("drop empty", true),
		"stateless":            {"executionEngine": "STATELESS"},
		"outermost group":      {"flowFileConcurrency": "SINGLE_FLOWFILE_PER_NODE"},
		`"gone" is not in the`: {"parameterContextName": "gone"},
		"separate flow":        {"processGroups": []object{{"name": "child", "versionedFlowCoordinates": object{}}}},
		"primary node":         {"processors": []object{with(processor("keep", "Keep", nil), "executionNode", "PRIMARY")}},
		"Advanced window":      {"processors": []object{with(processor("keep", "Keep", nil), "annotationData", "x")}},
		"not NiFi's own":       {"processors": []object{with(processor("keep", "Keep", nil), "type", "com.example.Keep")}},
		"same id":              {"processors": []object{processor("keep", "Keep", nil), processor("keep", "Keep", nil)}},
		`no "Password"`:        {"processors": []object{processor("make", "Make", object{"Username": "me"})}},
	} {
		if contents["processors"] == nil {
			contents["processors"] = []object{processor("keep", "Keep", nil)}
		}
		assert.Contains(t, imported(t, definition(t, contents)).Problems.Error(), message)
	}
}

func TestSecretsStayOutOfTheReport(t *testing.T) {
	parameters := []object{{"name": "clear", "sensitive": true, "value": "hunter3"}, {"name": "absent", "sensitive": true}}
	got := imported(t, definition(t, object{"parameterContextName": "keys", "processors": []object{
		processor("clear", "Make", object{"Password": "hunter2", "Count": "hunter2"}),
		processor("repeated", "Make", object{"Count": "hunter3"}),
		processor("encrypted", "Make", object{"Password": "enc{abc123}"}),
		processor("absent", "Make", object{"Password": "#{absent}"}),
		with(processor("unknown", "Other", object{"Token": "hunter4"}), "propertyDescriptors", object{"Token": object{"sensitive": true}}),
	}}, member{"parameterContexts", object{"keys": object{"name": "keys", "parameters": parameters}}}))

	report, err := json.Marshal(got.Report)
	require.NoError(t, err)
	assert.NotRegexp(t, "hunter|abc123", string(report))
	assert.Contains(t, got.yaml, "Password: hunter2")
	assert.Contains(t, got.yaml, "sensitiveProperties: [Token]")
	assert.NotContains(t, got.yaml, "abc123")
	for _, node := range got.plan.Nodes {
		assert.True(t, node.Problems.Invalid(), node.ID)
	}
}

func TestCronDialects(t *testing.T) {
	for _, c := range []struct{ version, theirs, ours string }{
		{"1.23.2", "0 0 6 ? * 1 *", "0 0 6 ? * SUN"},
		{"2.0.0", "0 0 6 ? * 1", "0 0 6 ? * 1"},
		{"1.9.0", "0 0 6 ? * 2-6,7", "0 0 6 ? * MON-FRI,SAT"},
		{"1.9.0", "0 0 6 ? * 2/2", "0 0 6 ? * MON,WED,FRI"},
		{"1.9.0", "0 0 6 ? * */3", "0 0 6 ? * SUN,WED,SAT"},
		{"1.9.0", "0 0 6 ? * fri-2", "0 0 6 ? * FRI,SAT,SUN,MON"},
		{"1.9.0", "0 0 6 ? * 6L", "0 0 6 ? * FRIL"},
		{"1.9.0", "0 0 6 ? * 6#3", "0 0 6 ? * FRI#3"},
		{"1.9.0", "0 0 6 ? * L", "0 0 6 ? * SAT"},
		{"1.9.0", " 0 0/5 * 1W * ?", "0 0/5 * 1W * ?"},
	} {
		scheduled := processor("make", "Make", nil)
		scheduled["bundle"] = object{"group": "org.apache.nifi", "version": c.version}
		scheduled["schedulingStrategy"], scheduled["schedulingPeriod"] = "CRON_DRIVEN", c.theirs
		got := imported(t, definition(t, object{"processors": []object{scheduled}}))
		assert.Contains(t, got.yaml, "'"+c.ours+"'")
		assert.Empty(t, got.Problems)
	}
	oneYear := strings.Replace(sample(t, "template.xml"), "2-6 *", "2-6 2031", 1)
	assert.True(t, imported(t, oneYear).Problems.Invalid())
}

func TestVariablesGiveWhatTheyGaveInNiFi(t *testing.T) {
	const text = `{"a": "${host}/${ 'my key':toUpper() }/${day}/${other:append('${host}')}/$${host}/${raw}/#{host}"}`
	got := imported(t, definition(t, object{
		"variables": object{"host": "outer", "my key": "k", "day": "monday", "raw": "${other}"},
		"processGroups": []object{{
			"name": "child", "variables": object{"host": "inner"}, "parameterContextName": "bound",
			"processors": []object{processor("set", rulesType, object{"out": text, "day": "x"})},
		}},
	}, member{"parameterContexts", object{"bound": object{"parameters": []object{{"name": "host", "value": "parameter"}}}}}))

	value := got.property(t, "set", "out").Value
	for day, attributes := range map[string]expr.Attributes{"monday": {"other": "o"}, "friday": {"other": "o", "day": "friday"}} {
		result, err := value.Append(nil, attributes)
		require.NoError(t, err)
		assert.Equal(t, `{"a": "inner/K/`+day+`/oinner/${host}/${other}/parameter"}`, string(result)) //nolint:testifylint // Spaces matter here.
	}
}

func TestAServiceThatATemplateRepeatsIsShared(t *testing.T) {
	const group = `<processGroups><id>g</id><contents><controllerServices><id>s</id><type>Table</type></controllerServices></contents></processGroups>`
	got := imported(t, "<template><snippet>"+group+strings.Replace(group, ">g<", ">h<", 1)+"</snippet></template>")
	require.Len(t, got.plan.Services, 1)
	assert.Nil(t, got.plan.Services[0].Group.Parent)
}

func TestMiNiFiTakesMergedKeys(t *testing.T) {
	got := imported(t, "Flow Controller: {}\nProcessors:\n- &a {id: a, class: Keep, yield period: 5 sec}\n- {<<: *a, id: b}\n")
	assert.Equal(t, "b", got.plan.Nodes[1].ID)
	assert.Equal(t, got.plan.Nodes[0].Yield, got.plan.Nodes[1].Yield)
}

func TestOldTemplatesHaveNoParameters(t *testing.T) {
	source := strings.NewReplacer(`"1.3"`, `"1.2"`, " a &lt; b", "#{a} ##{b}").Replace(sample(t, "template.xml"))
	assert.Equal(t, "#{a} ##{b}", imported(t, source).property(t, "a", "Text").Value.Prefix())
}

func TestAdvancedRules(t *testing.T) {
	const rules = `<criteria><flowFilePolicy>USE_ORIGINAL</flowFilePolicy><rules><name>big</name>
		<conditions><expression>${fileSize:gt(9)}</expression></conditions>
		<actions><attribute>size</attribute><value>a: b</value></actions></rules></criteria>`
	got := imported(t, definition(t, object{"processors": []object{with(processor("set", rulesType, nil), "annotationData", rules)}}))
	assert.YAMLEq(t, `[{name: big, when: ["${fileSize:gt(9)}"], set: {size: "a: b"}}]`, got.property(t, "set", rulesProperty).Value.Prefix())
	assert.Equal(t, "use original", got.property(t, "set", policyProperty).Value.Prefix())
}

func TestAnyTextSurvives(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pieces := []string{" ", "\t", "\n", "\r", "\r\n", "a", "#", ": ", "- ", "'", `"`, `\`, "null", "~", "007", "<<", "é", "😀", "\u2028", "\u0085", "\x01", "|", "&", "!", "\uFEFF", "---"}
	var processors, parameters []object
	var texts []string
	for i := range 400 {
		var text strings.Builder
		for range 1 + random.IntN(4) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		id := strconv.Itoa(i)
		texts = append(texts, text.String())
		parameters = append(parameters, object{"name": id, "value": texts[i], "description": texts[i]})
		processors = append(processors, with(with(processor(id, "Make", object{"Text": texts[i], "Username": "#{" + id + "}"}), "comments", texts[i]), "name", texts[i]))
	}
	got := imported(t, definition(t, object{"processors": processors, "parameterContextName": "all"},
		member{"parameterContexts", object{"all": object{"parameters": parameters}}}))
	for i, text := range texts {
		require.Equal(t, text, got.property(t, strconv.Itoa(i), "Text").Value.Prefix())
		require.Equal(t, text, got.property(t, strconv.Itoa(i), "Username").Value.Prefix())
		require.Equal(t, text, got.plan.Nodes[i].Notes.Comments)
	}
}

func TestExportOfAWrittenFlow(t *testing.T) {
	data, warnings, err := Export([]byte(`
parameters: {text: hello, key: {env: KEY, sensitive: true}}
defaultBackPressure: {size: 2MiB}
services: [{name: table, type: table}]
groups:
  - name: g
    runSchedule: 1m30s
    processors:
      - {name: make, type: Make, properties: {make-text: "#{text}", Table: table, Password: "#{key}"}}
      - {name: keep, type: Keep, schedule: {cron: "0 0 6 * * *", timeZone: UTC}, autoTerminate: SUCCESS}
    connections: [{from: make, relationships: Success, to: keep}]
`), testCatalog{})
	require.NoError(t, err)
	for _, warning := range []string{`"key" is kept outside`, `no property "Settle"`, `"Backup" is unset`, "time zone"} {
		assert.Contains(t, warnings.Error(), warning)
	}
	for _, expected := range []string{
		`"type": "org.apache.nifi.Make"`, `"schedulingPeriod": "90 sec"`, `"Conflict": "fail"`, `"backPressureDataSizeThreshold": "2097152 B"`,
	} {
		assert.Contains(t, string(data), expected)
	}
	assert.NotRegexp(t, "Settle|SUCCESS|Success|make-text", string(data))

	back, err := Import(data, testCatalog{})
	require.NoError(t, err)
	plan, report := back.Check(flow.Options{Catalog: testCatalog{}, Parameters: map[string]string{"key": "k"}})
	require.Empty(t, report.Problems)
	got := outcome{plan: plan}
	assert.Equal(t, "hello", got.property(t, "g/make", "Text").Value.Prefix())
	assert.Equal(t, "table", got.property(t, "g/make", "Table").Service.ID)

	_, _, err = Export([]byte("connections: [{from: a, to: b}]"), testCatalog{})
	assert.ErrorContains(t, err, `no processor, port or funnel "a"`)
}
