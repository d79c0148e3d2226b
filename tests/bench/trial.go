//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/weirflow/weir/client"
	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/tests/internal/harness"
)

// trial is one run of one contender, in a directory of its own.
type trial struct {
	*bench
	*figures
	ctx             context.Context
	name, directory string
	processes       []*harness.Process
}

func (b *bench) try(ctx context.Context, name string, figures *figures, run func(*trial) error) error {
	directory, err := os.MkdirTemp(b.scratch, name+"-")
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 15*time.Minute)
	defer cancel()
	t := &trial{bench: b, figures: figures, ctx: ctx, name: name, directory: directory}
	err = run(t)
	for _, process := range t.processes {
		process.Kill()
	}
	if err != nil {
		return err
	}
	err = os.RemoveAll(directory)
	// The next trial must not pay for this one's write-back.
	syscall.Sync()
	return err
}

// built is the path of a binary, a module or a flow.
func (t *trial) built(name string) string { return filepath.Join(t.scratch, name) }

func (t *trial) path(parts ...string) string {
	return filepath.Join(t.directory, filepath.Join(parts...))
}

// offer puts a generated file at a path without copying it.
func offer(source, path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.Link(source, path)
}

func (t *trial) command(program string, args ...string) *exec.Cmd {
	command := exec.CommandContext(t.ctx, program, args...)
	command.Dir = t.directory
	return command
}

func (t *trial) weir(args ...string) *exec.Cmd { return t.command(t.built("weir"), args...) }

// runFlow is the command that runs one of the flows to its end.
func (t *trial) runFlow(name string) *exec.Cmd {
	return t.weir(append([]string{"run", t.built(name + ".yaml"), "--until-idle", "--data", "data"}, t.profileFlags()...)...)
}

// profileFlags names a profile after the workload and the processes before it.
func (t *trial) profileFlags() []string {
	if t.profiles == "" {
		return nil
	}
	return []string{"--cpuprofile", filepath.Join(t.profiles, fmt.Sprintf("%s-%d.pprof", t.name, len(t.processes)+1))}
}

// bento is the command that runs the peer, without the telemetry it can do without.
func (t *trial) bento(config string, overrides ...string) *exec.Cmd {
	command := t.command(t.peer, "-c", filepath.Join(t.root, "tests/bench/peer", config+".yaml"))
	for _, setting := range append(overrides, "http.enabled=false", "metrics.type=none", "logger.level=WARN") {
		command.Args = append(command.Args, "--set", setting)
	}
	command.Env = append(command.Environ(), "GUEST="+t.built("peer-upper.wasm"))
	return command
}

func (t *trial) start(command *exec.Cmd) (*harness.Process, error) {
	process, err := harness.Start(command)
	if err == nil {
		t.processes = append(t.processes, process)
	}
	return process, err
}

// complete runs a command to its successful end.
func (t *trial) complete(command *exec.Cmd) error {
	process, err := t.start(command)
	if err != nil {
		return err
	}
	return process.Wait()
}

// server is a Weir server with the trial's one flow.
type server struct {
	*harness.Server
	flow client.Flow
	ctx  context.Context
}

// serve starts a server, on the data of any that the trial ran before.
func (t *trial) serve(flags ...string) (*server, error) {
	started, err := harness.Serve(t.built("weir"), t.path("data"), append(flags, t.profileFlags()...)...)
	if err != nil {
		return nil, err
	}
	t.processes = append(t.processes, started.Process)
	return &server{started, started.Flow("bench"), t.ctx}, nil
}

// tenantHome is where the relative paths of a server's flow start from.
const tenantHome = "data/tenants/default"

// deploy starts a server with one of the flows, stopped, and the modules it uses.
func (t *trial) deploy(flow string, modules []string, flags ...string) (*server, error) {
	s, err := t.serve(flags...)
	if err != nil {
		return nil, err
	}
	for _, name := range modules {
		wasm, err := os.ReadFile(t.built(name + ".wasm"))
		if err != nil {
			return nil, err
		}
		if _, err := s.PutModule(t.ctx, name, wasm); err != nil {
			return nil, err
		}
	}
	source, err := os.ReadFile(t.built(flow + ".yaml"))
	if err != nil {
		return nil, err
	}
	_, err = s.flow.Deploy(t.ctx, source, client.DeployOptions{})
	if refusal, ok := errors.AsType[*client.Error](err); ok {
		return nil, fmt.Errorf("%w\n%w", err, refusal.Problems)
	}
	return s, err
}

// start starts the named nodes; "" is all of them.
func (s *server) start(targets ...string) error {
	for _, target := range targets {
		if _, err := s.flow.Start(s.ctx, target); err != nil {
			return err
		}
	}
	return nil
}

// await polls the flow's status until it satisfies done. Any failure of a
// processor ends the wait, since no workload has one.
func (s *server) await(done func(engine.Status) bool) error {
	for {
		status, err := s.flow.Status(s.ctx)
		if err != nil {
			return fmt.Errorf("%w\n%s", err, s.Output())
		}
		for _, node := range status.Nodes {
			if node.Failures > 0 {
				return fmt.Errorf("%s failed:\n%s", node.Path, s.Output())
			}
		}
		if done(status) {
			return nil
		}
		time.Sleep(10 * time.Millisecond)
	}
}

func drained(status engine.Status) bool { return status.Queued == 0 }

// taken counts the FlowFiles that a node has consumed.
func taken(status engine.Status, path string) int {
	for _, node := range status.Nodes {
		if node.Path == path {
			return int(node.In.Count)
		}
	}
	return 0
}

// The fields of /proc/PID/status with the resident memory and its peak.
const (
	resident     = "VmRSS"
	peakResident = "VmHWM"
)

// memory reads a field in megabytes.
func memory(process *harness.Process, field string) (float64, error) {
	bytes, err := process.Memory(field)
	return float64(bytes) / megabyte, err
}

func (t *trial) recordMemory(name string, s *server, field string) error {
	megabytes, err := memory(s.Process, field)
	t.record(name, megabytes, "MB")
	return err
}

// diskUse sums the blocks below a directory, in megabytes. Files that vanish
// during the walk count as gone.
func diskUse(directory string) float64 {
	var blocks int64
	_ = filepath.Walk(directory, func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			blocks += info.Sys().(*syscall.Stat_t).Blocks
		}
		return nil
	})
	return float64(blocks) * 512 / megabyte
}

// peak samples a quantity until ended is closed, and returns its highest value.
func peak(ended <-chan struct{}, sample func() float64) (highest float64) {
	for {
		highest = max(highest, sample())
		select {
		case <-ended:
			return highest
		case <-time.After(10 * time.Millisecond):
		}
	}
}

func perSecond(count int, since time.Time) float64 {
	return float64(count) / time.Since(since).Seconds()
}
