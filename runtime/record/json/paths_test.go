package json_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/record/avro"
	"github.com/weirflow/weir/runtime/record/json"
	"github.com/weirflow/weir/runtime/record/recordtest"
)

func TestPathsMakeTheFields(t *testing.T) {
	rig := recordtest.New(t, json.PathReader(avro.Syntax), properties{"city": "$.at.city", "n": "$.n", "skus": "$.items[?(@.qty > 1)].sku"})
	const content = `[{"n": 12345678901234567890.10, "at": {"city": "北京"}, "items": [{"sku": "007", "qty": 2}, {"sku": "x", "qty": 1}]},
		{"n": 1, "items": []}]`
	got, err := rig.Read(content)
	require.NoError(t, err)
	assert.Equal(t, `{"city":"北京","n":12345678901234567890.10,"skus":["007"]}`+"\n"+`{"city":null,"n":1,"skus":[]}`, got)

	source, err := rig.Open(content)
	require.NoError(t, err)
	schema, err := source.Schema()
	require.NoError(t, err)
	require.Len(t, schema.Fields, 3)
	assert.Equal(t, "city", schema.Fields[0].Name)
}

func TestPathsAreFittedToADeclaredSchema(t *testing.T) {
	rig := recordtest.New(t, json.PathReader(avro.Syntax), properties{
		"Schema Access Strategy": "schema-text-property", "Schema Text": person, "id": "$.key.id", "other": "$.key",
	})
	got, err := rig.Read(`{"key":{"id":"7"}}` + "\n" + `{"key":{"id":"x"}}`)
	assert.Equal(t, `{"id":7,"name":null}`, got)
	assert.EqualError(t, err, `line 2: field /id: "x" does not fit the type int`)
}

func TestPathsAreCheckedAtValidation(t *testing.T) {
	service := json.PathReader(avro.Syntax)
	require.ErrorContains(t, service.Validate(recordtest.New(t, service, nil).Settings), "add a property")
	assert.ErrorContains(t, service.Validate(recordtest.New(t, service, properties{"a": "$.["}).Settings), `property "a"`)
}
