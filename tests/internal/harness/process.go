package harness

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/weirflow/weir/client"
)

// patience bounds every wait. It only keeps a fault from hanging the run.
const patience = 5 * time.Minute

// Process is a running command whose output is collected.
type Process struct {
	command *exec.Cmd
	// Ended is closed once the process has exited.
	Ended   chan struct{}
	failure error

	mutex   sync.Mutex
	output  bytes.Buffer
	changed chan struct{}
}

// Start starts a command.
func Start(command *exec.Cmd) (*Process, error) {
	p := &Process{command: command, Ended: make(chan struct{}), changed: make(chan struct{}, 1)}
	command.Stdout, command.Stderr = p, p
	command.WaitDelay = time.Second
	if err := command.Start(); err != nil {
		return nil, err
	}
	go func() {
		p.failure = command.Wait()
		close(p.Ended)
	}()
	return p, nil
}

func (p *Process) Write(text []byte) (int, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	select {
	case p.changed <- struct{}{}:
	default:
	}
	return p.output.Write(text)
}

// Output is all that the process has printed.
func (p *Process) Output() string {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.output.String()
}

// PID is the process's id.
func (p *Process) PID() int { return p.command.Process.Pid }

// Memory reads a field of Linux's /proc/PID/status, such as VmRSS, in bytes.
func (p *Process) Memory(field string) (int64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.PID()))
	if err != nil {
		return 0, err
	}
	var kibibytes int64
	_, value, _ := strings.Cut(string(status), field+":")
	_, err = fmt.Sscan(value, &kibibytes)
	return kibibytes << 10, err
}

// Await waits for the output to match a pattern, and returns the match and its groups.
func (p *Process) Await(pattern string) ([]string, error) {
	expression, timeout := regexp.MustCompile(pattern), time.After(patience)
	for last := false; ; {
		if match := expression.FindStringSubmatch(p.Output()); match != nil {
			return match, nil
		}
		if last {
			return nil, fmt.Errorf("%s never printed %q:\n%s", p.command, pattern, p.Output())
		}
		select {
		case <-p.changed:
		case <-p.Ended:
			last = true
		case <-timeout:
			last = true
		}
	}
}

// Wait waits for the process to exit, and fails unless it succeeded.
func (p *Process) Wait() error {
	select {
	case <-p.Ended:
	case <-time.After(patience):
		// A Go program answers with the stacks of its goroutines.
		_ = p.command.Process.Signal(syscall.SIGQUIT)
		time.Sleep(time.Second)
		p.Kill()
	}
	if p.failure != nil {
		return fmt.Errorf("%s: %w\n%s", p.command, p.failure, p.Output())
	}
	return nil
}

// Stop sends a signal and waits for a clean exit.
func (p *Process) Stop(signal os.Signal) error {
	// If the process is already gone, Wait says how it went.
	_ = p.command.Process.Signal(signal)
	return p.Wait()
}

// Kill ends the process as kill -9 does, unless it has exited.
func (p *Process) Kill() {
	_ = p.command.Process.Kill()
	<-p.Ended
}

// Token is the admin token of every server that Serve starts.
const Token = "the-admin-token-of-the-harness"

// Server is a `weir serve` on a free loopback port.
type Server struct {
	*Process
	// Client acts on the default tenant.
	*client.Client
	URL string
}

// Serve starts a server on a data directory, and returns once it is listening.
func Serve(binary, dataDir string, flags ...string) (*Server, error) {
	return StartServer(exec.Command(binary, append([]string{"serve", "--listen", "127.0.0.1:0", "--data", dataDir}, flags...)...))
}

// StartServer is Serve for a command that the caller has set up.
func StartServer(command *exec.Cmd) (*Server, error) {
	command.Env = append(command.Environ(), "WEIR_ADMIN_TOKEN="+Token)
	process, err := Start(command)
	if err != nil {
		return nil, err
	}
	match, err := process.Await(`listening on (\S+)\n`)
	if err != nil {
		process.Kill()
		return nil, err
	}
	return &Server{Process: process, Client: client.New(match[1], "default", Token), URL: match[1]}, nil
}
