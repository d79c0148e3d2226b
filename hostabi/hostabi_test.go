package hostabi_test

import (
	"encoding/json"
	"math/rand"
	"os"
	"reflect"
	"strings"
	"testing"
	"testing/quick"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/hostabi"
)

func TestManifestJSONCarriesEveryField(t *testing.T) {
	random := rand.New(rand.NewSource(1))
	for range 5 {
		value, _ := quick.Value(reflect.TypeFor[hostabi.Descriptor](), random)
		manifest := hostabi.Manifest{Shareable: true, Components: []hostabi.Descriptor{value.Interface().(hostabi.Descriptor)}}
		manifest.Components[0].Summary = "a \"quoted\"\\\n{line:"

		var decoded hostabi.Manifest
		require.NoError(t, json.Unmarshal(manifest.JSON(), &decoded))
		want, _ := json.Marshal(manifest)
		got, _ := json.Marshal(decoded)
		require.Equal(t, string(want), string(got))
	}
}

func TestFieldsRoundTripAndRefuseEveryTruncation(t *testing.T) {
	encoded := hostabi.Fields(nil).Text("name").Int(-7).Bool(true).Bytes(nil)
	read := func(data []byte) ([]any, error) {
		r := hostabi.ReadFields(data)
		return []any{r.Text(), r.Int(), r.Bool(), r.Text()}, r.Err()
	}
	values, err := read(encoded)
	require.NoError(t, err)
	assert.Equal(t, []any{"name", int64(-7), true, ""}, values)
	for cut := range len(encoded) {
		_, err := read(encoded[:cut])
		assert.ErrorIs(t, err, hostabi.Invalid, "cut at %d", cut)
	}
}

func TestEveryImportIsAHostMethodAndIsDocumented(t *testing.T) {
	page, err := os.ReadFile("../docs/abi.md")
	require.NoError(t, err)
	host := reflect.TypeFor[hostabi.Host]()
	require.Len(t, hostabi.Imports(), host.NumMethod())
	for _, function := range hostabi.Imports() {
		var name string
		for word := range strings.SplitSeq(function.Name, "_") {
			name += strings.ToUpper(word[:1]) + word[1:]
		}
		method, found := host.MethodByName(name)
		require.True(t, found, name)
		assert.Len(t, function.Params, method.Type.NumIn(), name)
		assert.Len(t, function.Result, method.Type.NumOut(), name)
		assert.Contains(t, string(page), "`"+function.Name+"(")
	}
}
