//go:build linux

package main

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/weirflow/weir/client"
	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/flowfilev3"
	"github.com/weirflow/weir/tests/internal/harness"
)

const (
	queuedMemory  = "Memory with all queued"
	readyTime     = "Time to ready after kill -9"
	restingMemory = "Memory at rest"
)

var footprints = []workload{
	footprint("queued", deepQueue, goal{figure: queuedMemory, under: 150}, goal{figure: readyTime, under: 2}),
	footprint("resting", resting, goal{figure: restingMemory, under: 80}),
	footprint("modules", tenModules),
	footprint("budget", withinBudget),
	footprint("reclaim", reclaim),
	footprint("steady", steady),
}

func footprint(name string, run func(*trial) error, goals ...goal) workload {
	return workload{name: name, contenders: []contender{{run: run}}, goals: goals, footprint: true}
}

// deepQueue queues five million lines and restarts.
func deepQueue(t *trial) error {
	const files = 10
	events, err := t.data.eventFile()
	if err != nil {
		return err
	}
	for i := range files {
		if err := offer(events.path, t.path(tenantHome, "in", fmt.Sprint("events-", i))); err != nil {
			return err
		}
	}
	lines := files * events.plain.count
	s, err := fillBacklog(t, lines)
	if err != nil {
		return err
	}
	t.record("FlowFiles queued", float64(lines), "")
	// The pause lets the last split reach the disk, so that the restart finds every line.
	time.Sleep(3 * time.Second)
	if err := errors.Join(t.recordMemory(queuedMemory, s, resident), t.recordMemory("Peak memory while queueing", s, peakResident)); err != nil {
		return err
	}
	s.Kill()
	began := time.Now()
	if s, err = t.serve(); err != nil {
		return err
	}
	if err := s.await(func(status engine.Status) bool { return status.Queued == int64(lines) }); err != nil {
		return err
	}
	t.record(readyTime, time.Since(began).Seconds(), "s")
	return errors.Join(t.recordMemory("Memory after the restart", s, resident), s.Stop(syscall.SIGTERM))
}

// startChain starts a flow that passes its input through some different
// modules, each a variant of the Go example.
func startChain(t *trial, modules int) (*server, error) {
	wasm, err := os.ReadFile(t.built("upper.wasm"))
	if err != nil {
		return nil, err
	}
	s, err := t.serve()
	if err != nil {
		return nil, err
	}
	processors, connections := "processors:\n", "connections:\n- {from: in"
	for i := range modules {
		name := fmt.Sprint("upper", i)
		if _, err := s.PutModule(t.ctx, name, harness.Variant(wasm, byte(i))); err != nil {
			return nil, err
		}
		processors += fmt.Sprintf("- {name: %s, type: Upper, module: %[1]s}\n", name)
		connections += fmt.Sprintf(", to: %s}\n- {from: %[1]s, relationships: [success]", name)
	}
	source := "inputPorts: [{name: in}]\noutputPorts: [{name: out}]\n" + processors + connections + ", to: out}\n"
	if _, err := s.flow.Deploy(t.ctx, []byte(source), client.DeployOptions{}); err != nil {
		return nil, err
	}
	return s, s.start("")
}

// shout passes one FlowFile through a chain.
func (s *server) shout() error {
	if err := s.flow.Send(s.ctx, "in", "", nil, strings.NewReader("hello")); err != nil {
		return err
	}
	var want, got tally
	want.add([]byte("HELLO"))
	return errors.Join(s.receive(&got, time.Minute), want.check(got))
}

// receive takes and acknowledges one batch from the output port.
func (s *server) receive(got *tally, wait time.Duration) error {
	lease, err := s.flow.Lease(s.ctx, "out", 500, wait)
	if lease == nil {
		return err
	}
	for _, file := range lease.FlowFiles {
		got.add(file.Content)
	}
	return s.flow.Acknowledge(s.ctx, "out", lease.ID)
}

func resting(t *trial) error {
	s, err := startChain(t, 1)
	if err != nil {
		return err
	}
	if err := s.shout(); err != nil {
		return err
	}
	time.Sleep(3 * time.Second)
	return errors.Join(t.recordMemory(restingMemory, s, resident), s.Stop(syscall.SIGTERM))
}

func tenModules(t *trial) error {
	s, err := startChain(t, 10)
	if err != nil {
		return err
	}
	if err := s.Stop(syscall.SIGTERM); err != nil {
		return err
	}
	began := time.Now()
	if s, err = t.serve(); err != nil {
		return err
	}
	t.record("Time to ready after a restart", time.Since(began).Seconds(), "s")
	if err := s.shout(); err != nil {
		return err
	}
	t.record("Time to output through all ten", time.Since(began).Seconds(), "s")
	return errors.Join(t.recordMemory("Memory", s, resident), s.Stop(syscall.SIGTERM))
}

func withinBudget(t *trial) error {
	s, err := pass(t, t.data.scaled(200), 1000, "--disk-budget", "50000000 B")
	if err != nil {
		return err
	}
	return s.Stop(syscall.SIGTERM)
}

func reclaim(t *trial) error {
	const settled = 15 * time.Second
	s, err := pass(t, t.data.scaled(1000), 10_000)
	if err != nil {
		return err
	}
	lowest, drainedAt, fellAt := diskUse(t.path("data")), time.Now(), time.Now()
	for time.Since(fellAt) < settled {
		time.Sleep(100 * time.Millisecond)
		if use := diskUse(t.path("data")); use < lowest-1 {
			lowest, fellAt = use, time.Now()
		}
	}
	t.record("Disk use after draining", diskUse(t.path("data")), "MB")
	t.record("Time until it stopped falling", fellAt.Sub(drainedAt).Seconds(), "s")
	return s.Stop(syscall.SIGTERM)
}

// pass takes some megabytes of random FlowFiles through a queue, and records
// the peak disk use.
func pass(t *trial, megabytes, fileBytes int, flags ...string) (*server, error) {
	s, err := t.deploy("pass", nil, flags...)
	if err != nil {
		return nil, err
	}
	if err := s.start(""); err != nil {
		return nil, err
	}
	ended, began := make(chan struct{}), time.Now()
	var refusals int
	go func() {
		defer close(ended)
		refusals, err = s.keepFull(megabytes, fileBytes)
	}()
	t.record("Peak disk use", peak(ended, func() float64 { return diskUse(t.path("data")) }), "MB")
	t.record("Posts refused", float64(refusals), "")
	t.record("Time to pass everything", time.Since(began).Seconds(), "s")
	return s, err
}

// keepFull posts a megabyte at a time and takes output only when it is refused,
// which keeps the store as full as it allows. Then it takes the rest.
func (s *server) keepFull(megabytes, fileBytes int) (refusals int, err error) {
	var sent, got tally
	content := make([]byte, fileBytes)
	for range megabytes {
		var stream bytes.Buffer
		for range megabyte / fileBytes {
			rand.Read(content)
			sent.add(content)
			if err := flowfilev3.Write(&stream, map[string]string{"source": "bench"}, int64(fileBytes), bytes.NewReader(content)); err != nil {
				return refusals, err
			}
		}
		for {
			err := s.flow.SendMany(s.ctx, "in", bytes.NewReader(stream.Bytes()))
			if err == nil {
				break
			}
			if refusal, ok := errors.AsType[*client.Error](err); !ok || (refusal.Status != http.StatusTooManyRequests && refusal.Status != http.StatusInsufficientStorage) {
				return refusals, err
			}
			refusals++
			if err := s.receive(&got, 50*time.Millisecond); err != nil {
				return refusals, err
			}
		}
	}
	for before := -1; got.count > before; {
		before = got.count
		if err := s.receive(&got, 100*time.Millisecond); err != nil {
			return refusals, err
		}
	}
	return refusals, sent.check(got)
}

// steady shows whether memory levels off under a Go guest's own collector.
func steady(t *trial) error {
	s, err := t.deploy("steady", []string{"upper"})
	if err != nil {
		return err
	}
	if err := s.start(""); err != nil {
		return err
	}
	for quarter := 1; quarter <= 4; quarter++ {
		files := t.data.scaled(250_000) * quarter
		if err := s.await(func(status engine.Status) bool { return taken(status, "upper") >= files }); err != nil {
			return err
		}
		if err := t.recordMemory(fmt.Sprintf("Memory after %d FlowFiles", files), s, resident); err != nil {
			return err
		}
	}
	return s.Stop(syscall.SIGTERM)
}
