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
		assert.Equal(t, text, string(committed), "run `make bindings`")
	}
}
