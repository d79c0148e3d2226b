//go:build integration

package integration

import (
	"context"
	"net"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// inetd listens and starts a process for each connection, so no port can be
// taken meanwhile and no daemon can outlive the test.
type inetd struct {
	port int

	mutex   sync.Mutex
	running context.Context
	kill    context.CancelFunc
}

func startInetd(t *testing.T, program string, arguments ...string) *inetd {
	t.Helper()
	require.FileExists(t, program, "run tests/integration/install.sh")
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	d := &inetd{port: listener.Addr().(*net.TCPAddr).Port}
	d.running, d.kill = context.WithCancel(t.Context())
	var processes sync.WaitGroup
	processes.Go(func() {
		for socket, err := listener.AcceptTCP(); err == nil; socket, err = listener.AcceptTCP() {
			processes.Go(func() { d.serve(t, socket, program, arguments) })
		}
	})
	t.Cleanup(func() {
		_ = listener.Close()
		processes.Wait()
	})
	return d
}

func (d *inetd) serve(t *testing.T, socket *net.TCPConn, program string, arguments []string) {
	defer socket.Close()
	file, err := socket.File()
	if !assert.NoError(t, err) {
		return
	}
	d.mutex.Lock()
	running := d.running
	d.mutex.Unlock()
	process := exec.CommandContext(running, program, arguments...)
	process.Stdin, process.Stdout, process.Stderr = file, file, os.Stderr
	process.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	process.Cancel = func() error { return syscall.Kill(-process.Process.Pid, syscall.SIGKILL) }
	_ = syscall.SetNonblock(int(file.Fd()), false)
	err = process.Start()
	_ = file.Close()
	if running.Err() == nil {
		assert.NoError(t, err)
	}
	_ = process.Wait() // it is killed, or ends when its client does
	// A child that left the process group may still hold the socket.
	_ = socket.CloseWrite()
}

// crash kills every session. New ones are still served.
func (d *inetd) crash(t *testing.T) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.kill()
	d.running, d.kill = context.WithCancel(t.Context())
}
