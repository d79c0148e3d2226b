package ftp_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/flowtest"
	"github.com/weirflow/weir/runtime/host/ftp/ftptest"
	"github.com/weirflow/weir/runtime/store"
)

func TestMain(m *testing.M) { flowtest.Main(m) }

// rig is a flow with one processor, named ftp, and the server it talks to.
type rig struct {
	*flowtest.Rig
	t        *testing.T
	server   *ftptest.Server
	clock    *clockwork.FakeClock
	resolver *ftptest.Resolver
	// disk is the store's, and survivor what a power cut has left of it.
	disk, survivor *store.MemoryDisk
}

func newRig(t *testing.T, options ftptest.Options, more ...flowtest.Option) *rig {
	t.Helper()
	r := &rig{t: t, server: ftptest.Start(t, options), clock: clockwork.NewFakeClockAt(time.Now().Truncate(time.Second)), resolver: &ftptest.Resolver{}}
	r.Rig = flowtest.New(t, append(more, flowtest.WithClock(r.clock), flowtest.WithResolver(r.resolver), flowtest.WithStore(r.powerOn))...)
	return r
}

// flow sends each relationship of a processor to an output port of its name.
// Properties are the inside of a YAML flow mapping.
func (r *rig) flow(kind, properties string) string {
	host, input, ports, connections := ftptest.Host, "", "", ""
	relationships := map[string][]string{
		"PutFTP":   {"failure", "reject"},
		"FetchFTP": {"not.found", "permission.denied", "comms.failure"},
	}[kind]
	if len(relationships) > 0 {
		host, input, connections = "${host:replaceNull('ftp.invalid')}", "{name: in}", "{name: queue, from: in, to: ftp}, "
	}
	for _, name := range append(relationships, "success") {
		ports += fmt.Sprintf("{name: %s}, ", name)
		connections += fmt.Sprintf("{name: to %[1]s, from: ftp, relationships: [%[1]s], to: %[1]s}, ", name)
	}
	return fmt.Sprintf(`
name: test
inputPorts: [%s]
outputPorts: [%s]
processors:
  - name: ftp
    type: %s
    properties: {Hostname: %q, Port: %d, Username: %s, Password: %s, %s}
connections: [%s]
`, input, ports, kind, host, r.server.Port, ftptest.User, ftptest.Password, properties, connections)
}

func deploy(t *testing.T, kind, properties string) *rig {
	t.Helper()
	r := newRig(t, ftptest.Options{})
	r.Deploy(r.flow(kind, properties))
	return r
}

// once triggers the processor and waits for the trigger's end.
func (r *rig) once() {
	r.t.Helper()
	require.NoError(r.t, r.Flow.RunOnce(r.t.Context(), "ftp"))
}

func (r *rig) connection(id string) engine.ConnectionStatus {
	for _, connection := range r.Status().Connections {
		if connection.ID == id {
			return connection
		}
	}
	require.FailNow(r.t, "no connection "+id)
	return engine.ConnectionStatus{}
}

func (r *rig) eventually(condition func() bool) {
	r.t.Helper()
	require.Eventually(r.t, condition, 30*time.Second, time.Millisecond)
}

// take empties the queue to a port, whether or not its FlowFiles are penalized.
func (r *rig) take(port string) []flowtest.File {
	r.t.Helper()
	queue, err := r.Flow.Queue("to "+port, false)
	require.NoError(r.t, err)
	_, err = queue.Requeue("")
	require.NoError(r.t, err)
	return r.Drain(port)
}

// names gives each FlowFile's filename.
func names(files []flowtest.File) (all []string) {
	for _, file := range files {
		all = append(all, file.Attributes["filename"])
	}
	return all
}
