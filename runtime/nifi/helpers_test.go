package nifi

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/flow"
)

type testCatalog struct{}

func (testCatalog) Check(*flow.Component) flow.Problems { return nil }

func (testCatalog) Types(string) (types []flow.Type, _ error) {
	for _, descriptor := range []hostabi.Descriptor{
		{Type: "Table", Provides: []string{"Table"}},
		{Type: "Make", Input: hostabi.InputForbidden, Properties: []hostabi.Property{
			{Name: "Text", FormerNames: []string{"make-text"}, Expressions: hostabi.ScopeEnvironment},
			{Name: "Table", Service: "Table"},
			{Name: "Username"},
			{Name: "Password", Sensitive: true},
			{Name: "Count", Kind: hostabi.KindCount},
		}},
		{Type: "Listen", Input: hostabi.InputForbidden, Properties: []hostabi.Property{{Name: "Hostname", Default: "127.0.0.1", Kind: hostabi.KindAddress}}},
		{Type: "GetFile", Input: hostabi.InputForbidden, Properties: []hostabi.Property{{Name: "Keep Source File", Default: "false"}}},
		{Type: "LookupRecord", Input: hostabi.InputAllowed, Properties: []hostabi.Property{{Name: "Result RecordPath"}}},
		{Type: "JsonTreeReader", Provides: []string{"Reader"}, Properties: []hostabi.Property{{Name: "Date Format"}}},
		{Type: "MapCacheServer", Provides: []string{"Server"}, Properties: []hostabi.Property{{Name: "Port", Default: "4557"}}},
		{Type: "MapCacheClientService", Provides: []string{"Client"}, Properties: []hostabi.Property{{Name: "Server Port", Default: "4557"}}},
		{Type: "TailFile", Input: hostabi.InputForbidden, Properties: []hostabi.Property{
			{Name: "tail-mode", Default: "Single file", Allowed: []string{"Single file", "Multiple files"}},
			{Name: "Lookup", Default: "10 min", Kind: hostabi.KindDuration, When: []hostabi.Condition{{Property: "tail-mode", Values: []string{"Multiple files"}}}},
		}},
		{Type: "CompressContent", Input: hostabi.InputAllowed},
		{Type: "Keep", Input: hostabi.InputAllowed, Properties: []hostabi.Property{
			{Name: "Conflict", Default: "fail", NiFiDefault: "replace", Allowed: []string{"fail", "replace"}},
			{Name: "Settle", Default: "1 sec", NiFiDefault: "0 sec", Extension: true, Kind: hostabi.KindDuration},
			{Name: "Backup", NiFiDefault: "old", When: []hostabi.Condition{{Property: "Conflict", Values: []string{"fail"}}}},
		}},
		{
			Type: rulesType, Input: hostabi.InputAllowed, Dynamic: &hostabi.Dynamic{Expressions: hostabi.ScopeFlowFile},
			Properties: []hostabi.Property{{Name: rulesProperty}, {Name: policyProperty}},
		},
	} {
		descriptor.FormerTypes, descriptor.Relationships = []string{"org.apache.nifi." + descriptor.Type}, []hostabi.Relationship{{Name: "success"}}
		types = append(types, flow.Type{Descriptor: &descriptor, BuiltIn: true})
	}
	return types, nil
}

func sample(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	require.NoError(t, err)
	return string(data)
}

func zipped(t testing.TB, text string) string {
	t.Helper()
	var out bytes.Buffer
	writer, err := gzip.NewWriterLevel(&out, gzip.BestSpeed)
	require.NoError(t, err)
	_, err = writer.Write([]byte(text))
	require.NoError(t, err)
	require.NoError(t, writer.Close())
	return out.String()
}

// outcome is an import whose graph is sound, and which survives an export.
type outcome struct {
	yaml string
	plan *flow.Plan
	Report
}

func imported(t *testing.T, source string) outcome {
	t.Helper()
	require.True(t, Detect([]byte(source)))
	result, err := Import([]byte(source), testCatalog{})
	require.NoError(t, err)
	plan, report := result.Check(flow.Options{Catalog: testCatalog{}})
	require.NotNil(t, plan, "%v\n%s", report.Problems, result.YAML)

	definition, _, err := Export(result.YAML, testCatalog{})
	require.NoError(t, err)
	again, err := Import(definition, testCatalog{})
	require.NoError(t, err)
	require.Equal(t, string(result.YAML), string(again.YAML))
	return outcome{string(result.YAML), plan, report}
}

// definition writes a flow definition whose outermost group has these members.
func definition(t *testing.T, contents object, outside ...member) string {
	t.Helper()
	data, err := json.MarshalIndent(append(ordered{{"flowContents", contents}}, outside...), "", " ")
	require.NoError(t, err)
	return string(data)
}

func processor(id, kind string, properties object) object {
	return object{"identifier": id, "type": "org.apache.nifi." + kind, "properties": properties, "autoTerminatedRelationships": []string{"success"}}
}

func with(o object, key string, value any) object {
	o[key] = value
	return o
}

func (o outcome) property(t *testing.T, id, name string) flow.Property {
	t.Helper()
	for _, node := range o.plan.Nodes {
		for _, property := range node.Properties {
			if node.ID == id && property.Name == name {
				return property
			}
		}
	}
	require.Failf(t, "no such property", "%s of %s: %v\n%s", name, id, o.Problems, o.yaml)
	return flow.Property{}
}
