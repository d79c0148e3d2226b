package flowtest

import (
	"io"
	"net"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/engine"
)

const (
	leaseSize = 10_000
	// leaseDuration outlasts any advance of a fake clock.
	leaseDuration = time.Hour
)

// File is a FlowFile as a port takes or gives it.
type File struct {
	Attributes map[string]string
	Content    string
}

// Contents lists the content of each file.
func Contents(files []File) []string {
	contents := make([]string, len(files))
	for i, file := range files {
		contents[i] = file.Content
	}
	return contents
}

// Values lists one attribute of each file.
func Values(files []File, attribute string) (values []string) {
	for _, file := range files {
		values = append(values, file.Attributes[attribute])
	}
	return values
}

// Send queues a FlowFile at an input port, and returns once it is durable.
func (r *Rig) Send(port, content string, keysAndValues ...string) {
	r.t.Helper()
	attributes := map[string]string{}
	for i := 0; i < len(keysAndValues); i += 2 {
		attributes[keysAndValues[i]] = keysAndValues[i+1]
	}
	r.SendAll(port, File{attributes, content})
}

// SendAll queues several FlowFiles in one commit.
func (r *Rig) SendAll(port string, files ...File) {
	r.t.Helper()
	_, err := r.Flow.Send(r.t.Context(), port, "", func(intake *engine.Intake) error {
		for _, file := range files {
			if err := intake.AddBytes(file.Attributes, []byte(file.Content)); err != nil {
				return err
			}
		}
		return nil
	})
	require.NoError(r.t, err)
}

// Receive waits for n FlowFiles at an output port and acknowledges them. It
// polls in real time, so it adds no waiter to a fake clock.
func (r *Rig) Receive(port string, n int) []File {
	r.t.Helper()
	var files []File
	r.Await("FlowFiles at the port "+port, func() bool {
		for more := true; more && len(files) < n; {
			files, more = r.lease(files, port, min(n-len(files), leaseSize))
		}
		return len(files) == n
	})
	return files
}

// Drain takes and acknowledges what is at an output port now.
func (r *Rig) Drain(port string) []File {
	r.t.Helper()
	var files []File
	for more := true; more; {
		files, more = r.lease(files, port, leaseSize)
	}
	return files
}

func (r *Rig) lease(files []File, port string, most int) (_ []File, found bool) {
	r.t.Helper()
	lease, err := r.Flow.Lease(r.t.Context(), port, engine.LeaseOptions{Max: most, Duration: leaseDuration})
	require.NoError(r.t, err)
	if lease == nil {
		return files, false
	}
	buffer := make([]byte, 32<<10)
	require.NoError(r.t, lease.Each(func(file engine.FlowFile, content io.Reader) error {
		var text strings.Builder
		_, err := io.CopyBuffer(&text, content, buffer)
		files = append(files, File{file.Attributes, text.String()})
		return err
	}))
	require.NoError(r.t, r.Flow.Acknowledge(port, lease.ID))
	return files, true
}

// FreePort gives a loopback port that nothing listens on, for a flow to open.
func FreePort(t testing.TB) string {
	t.Helper()
	probe, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer probe.Close()
	return strconv.Itoa(probe.Addr().(*net.TCPAddr).Port)
}

// AwaitListener waits until a loopback port takes connections.
func (r *Rig) AwaitListener(port string) {
	r.t.Helper()
	r.Await("a listener on port "+port, func() bool {
		probe, err := new(net.Dialer).DialContext(r.t.Context(), "tcp", "127.0.0.1:"+port)
		return err == nil && probe.Close() == nil
	})
}
