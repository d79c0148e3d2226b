package builtin

import (
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/flow"
	"github.com/weirflow/weir/runtime/sandbox"
)

func TestWithoutTheInterpreterAScriptSaysHowToGetIt(t *testing.T) {
	box, err := sandbox.New(sandbox.Config{})
	require.NoError(t, err)
	defer box.Close()
	catalog := engine.NewCatalog(engine.Config{Sandbox: box, Scripts: scriptsIn(fstest.MapFS{})}, nil)
	defer catalog.Close()
	_, problems := flow.Check([]byte(`
name: test
processors: [{name: step, type: ExecuteScript, autoTerminate: [success, failure], properties: {Script Body: "1"}}]
`), flow.Options{Catalog: catalog})
	require.Len(t, problems, 1)
	assert.Contains(t, problems[0].Message, "built without the JavaScript interpreter; run `make`")
}
