package agreement_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/builtin"
	"github.com/weirflow/weir/runtime/flowcase"
	"github.com/weirflow/weir/runtime/flowtest"
)

func TestMain(m *testing.M) { flowtest.Main(m) }

func TestCases(t *testing.T) {
	files, err := flowcase.Find("cases")
	require.NoError(t, err)
	if _, err := builtin.NewScripts().Wasm(); err != nil {
		t.Log("leaving out the scripted types:", err)
		files = slices.DeleteFunc(files, func(file string) bool { return strings.Contains(file, "Script") })
	}
	flowtest.RunCases(t, flowcase.Options{}, files...)
}
