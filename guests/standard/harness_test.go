package standard_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/flowtest"
)

func TestMain(m *testing.M) { flowtest.Main(m) }

// both runs a test on the built-in processors and on their module as an upload.
func both(t *testing.T, test func(*testing.T, *flowtest.Rig), options ...flowtest.Option) {
	t.Helper()
	flowtest.BothWays(t, func(t *testing.T, way flowtest.Option) {
		t.Parallel()
		test(t, flowtest.New(t, append([]flowtest.Option{way}, options...)...))
	})
}

// source is a flow of the one processor "p", with an output port named after
// each of its relationships. The settings are YAML in flow style.
func source(kind, settings string, relationships ...string) string {
	var ports, connections []string
	for _, name := range relationships {
		ports = append(ports, fmt.Sprintf("{name: %q}", name))
		connections = append(connections, fmt.Sprintf("\n  - {from: p, relationships: [%q], to: %[1]q, backPressure: {count: 0}}", name))
	}
	return fmt.Sprintf("name: test\nprocessors: [{name: p, type: %s, %s}]\noutputPorts: [%s]\nconnections:%s\n",
		kind, settings, strings.Join(ports, ", "), strings.Join(connections, ""))
}

// step is source for a processor that is fed from the port "in".
func step(kind, properties string, relationships ...string) string {
	return source(kind, "properties: {"+properties+"}", relationships...) + "  - {from: in, to: p, backPressure: {count: 0}}\ninputPorts: [{name: in}]\n"
}

func file(content string, keysAndValues ...string) flowtest.File {
	made := flowtest.File{Content: content, Attributes: map[string]string{}}
	for i := 0; i < len(keysAndValues); i += 2 {
		made.Attributes[keysAndValues[i]] = keysAndValues[i+1]
	}
	return made
}

// run deploys a flow, and sends files to it that it then gets in one batch.
func run(rig *flowtest.Rig, flow string, files ...flowtest.File) {
	rig.Deploy(flow)
	rig.Start()
	if len(files) > 0 {
		rig.SendAll("in", files...)
	}
}

func requireReceived(t *testing.T, rig *flowtest.Rig, port string, contents ...string) []flowtest.File {
	t.Helper()
	files := rig.Receive(port, len(contents))
	require.Equal(t, contents, flowtest.Contents(files))
	return files
}

// awaitQuiet waits until no processor has been triggered for a moment.
func awaitQuiet(rig *flowtest.Rig) {
	last := int64(-1)
	rig.Await("the flow to rest", func() bool {
		time.Sleep(30 * time.Millisecond)
		var triggers, active int64
		for _, node := range rig.Status().Nodes {
			triggers, active = triggers+node.Triggers, active+int64(node.ActiveTasks)
		}
		quiet := triggers == last && active == 0
		last = triggers
		return quiet
	})
}

// put makes a file appear whole, last written the given time ago.
func put(t *testing.T, rig *flowtest.Rig, name, content string, age time.Duration) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(rig.Path(name)), 0o700))
	require.NoError(t, os.WriteFile(rig.Path("staged"), []byte(content), 0o600))
	require.NoError(t, os.Chtimes(rig.Path("staged"), time.Time{}, time.Now().Add(-age)))
	require.NoError(t, os.Rename(rig.Path("staged"), rig.Path(name)))
}

func read(t *testing.T, rig *flowtest.Rig, name string) string {
	t.Helper()
	content, err := os.ReadFile(rig.Path(name))
	require.NoError(t, err)
	return string(content)
}

func exists(rig *flowtest.Rig, name string) bool {
	_, err := os.Lstat(rig.Path(name))
	return err == nil
}
