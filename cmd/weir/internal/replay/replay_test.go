package replay

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/flowcase"
)

func writeWithFile(t *testing.T, name string) (directory string, err error) {
	directory = filepath.Join(t.TempDir(), "case")
	source := Source{Replay: engine.Replay{Files: map[string][]byte{name: nil}}, Content: strings.NewReader("")}
	_, err = source.Write(directory)
	return directory, err
}

func TestAServerCannotPlantAProjectOrACase(t *testing.T) {
	for _, name := range []string{"Cargo.toml", "files/build.rs", "files/1-a/Cargo.toml", "../1-a", "files/1-/../../Cargo.toml"} {
		directory, err := writeWithFile(t, name)
		assert.ErrorContains(t, err, "no place in a replay", name)
		assert.NoDirExists(t, directory)
	}

	directory, err := writeWithFile(t, "files/1-table.Test.yml")
	require.NoError(t, err)
	cases, err := flowcase.Find(directory)
	require.NoError(t, err)
	assert.Equal(t, []string{filepath.Join(directory, caseFile)}, cases)
}
