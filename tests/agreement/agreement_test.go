package agreement_test

import (
	"testing"

	"github.com/weirflow/weir/runtime/flowcase"
	"github.com/weirflow/weir/runtime/flowtest"
)

func TestMain(m *testing.M) { flowtest.Main(m) }

func TestCases(t *testing.T) { flowtest.RunCases(t, flowcase.Options{}, "cases") }
