package main

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheBindingsAreFresh(t *testing.T) {
	files, err := generate()
	require.NoError(t, err)
	for path, text := range files {
		committed, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.True(t, text == string(committed), "%s is stale; run `make bindings`", path)
	}
}

func TestNamesSplitAfterAcronyms(t *testing.T) {
	for identifier, want := range map[string]string{"JSONKind": "json_kind", "OpPropertyURL": "op_property_url", "take_held": "take_held", "formerNames": "former_names"} {
		assert.Equal(t, want, nameOf(identifier).snake())
	}
}
