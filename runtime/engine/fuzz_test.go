package engine_test

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"net/netip"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/guests/testguests/puppet"
	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/flowtest"
	"github.com/weirflow/weir/runtime/sandbox"
)

const puppetFlow = `
services: [{name: reader, type: JsonTreeReader}, {name: writer, type: CSVRecordSetWriter}]
inputPorts: [{name: in}]
outputPorts: [{name: out}]
processors:
  - name: puppet
    type: Puppet
    module: puppet
    grants: {files: [.]}
    properties: {Reader: reader, Writer: writer, Query: "SELECT a FROM FLOWFILE ORDER BY a", a: "${filename}"}
connections:
  - {name: queue, from: in, to: puppet}
  - {name: done, from: puppet, relationships: [success], to: out}
`

// currentTest lets one Rig, which is slow to make, fail whichever input is running.
type currentTest struct{ testing.TB }

type noNames struct{}

func (noNames) LookupNetIP(context.Context, string, string) ([]netip.Addr, error) {
	return nil, errors.New("no name resolves in this test")
}

// FuzzABI has a real module make arbitrary calls in a real session. Its tenant
// is granted no host.
func FuzzABI(f *testing.F) {
	random := rand.NewChaCha8([32]byte{1})
	for i := range 200 {
		choices := make([]byte, 4+i/3)
		_, _ = random.Read(choices)
		f.Add(choices)
	}
	current := &currentTest{f}
	defer func() { current.TB = f }()
	rig := flowtest.New(current, flowtest.WithModule("puppet", puppet.Module()), flowtest.WithResolver(noNames{}),
		flowtest.WithTenant(engine.TenantConfig{MemoryBytes: 256 << 20, DiskBytes: 64 << 20}),
		flowtest.WithSandboxLimits(sandbox.Limits{CallTime: time.Second}))
	logged := 0

	f.Fuzz(func(t *testing.T, choices []byte) {
		current.TB = t
		rig.Deploy(puppetFlow)
		defer clearPuppet(t, rig)
		maker := scriptMaker{choices: choices}
		rig.SendAll("in",
			flowtest.File{Content: maker.script()},
			flowtest.File{Content: `{"a": 1, "b": [2, "x"], "d": {"c": 3}} {"a": 2.5} {"e": null}`, Attributes: map[string]string{"a": "b"}},
			flowtest.File{Content: strings.Repeat("a line of a blob\n", 1000)})
		before := stored(t, rig)

		err := rig.Flow.RunOnce(t.Context(), "puppet")
		require.NotErrorIs(t, err, engine.ErrConflict, "the script must run")
		logs := rig.Logs()[logged:]
		logged += len(logs)
		require.NotContains(t, logs, "a host function ")

		after := stored(t, rig)
		if err != nil && !maker.commits {
			require.Equal(t, before, after, "a failed session changes nothing: %v", err)
		}
		if len(choices)%16 == 0 {
			rig.Restart()
			require.Equal(t, after, stored(t, rig), "the disk has what memory had")
		}
	})
}

type storedFile struct {
	connection string
	flowtest.File
}

// stored reads every FlowFile, and checks it against the queues' counts.
func stored(t *testing.T, rig *flowtest.Rig) map[string]storedFile {
	files, totals := map[string]storedFile{}, map[string]engine.Traffic{}
	require.NoError(t, rig.Tenant.EachQueued(func(place engine.Place, file engine.FlowFile, content io.Reader) error {
		data, err := io.ReadAll(content)
		require.Len(t, data, int(file.Size))
		require.NotContains(t, files, file.UUID)
		files[file.UUID] = storedFile{place.Connection, flowtest.File{Attributes: file.Attributes, Content: string(data)}}
		total := totals[place.Connection]
		totals[place.Connection] = engine.Traffic{Count: total.Count + 1, Bytes: total.Bytes + file.Size}
		return err
	}))
	for _, c := range rig.Status().Connections {
		require.Equal(t, totals[c.ID], engine.Traffic{Count: c.Queued.Count + c.Quarantined.Count, Bytes: c.Queued.Bytes + c.Quarantined.Bytes})
	}
	return files
}

// clearPuppet leaves nothing for the next input, and wants the host's memory back.
func clearPuppet(t *testing.T, rig *flowtest.Rig) {
	require.NoError(t, rig.Tenant.DeleteFlow("test", true))
	require.Zero(t, rig.Tenant.Usage().Memory.Host)
	require.NoError(t, os.RemoveAll(rig.Home))
	require.NoError(t, os.Mkdir(rig.Home, 0o700))
}
