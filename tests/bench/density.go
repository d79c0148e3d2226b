//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/weirflow/weir/client"
)

const (
	restingCPU    = "CPU at rest, of one core"
	restingAnswer = "A resting flow answers, slowest"
)

var density = footprint("density", manyTenants,
	goal{figure: restingMemory, under: 256}, goal{figure: restingCPU, under: 1}, goal{figure: restingAnswer, under: 50})

// tenProcessors is a chain of built-ins from the port in to the port out.
func tenProcessors() []byte {
	kinds := []struct{ settings, onward string }{
		{"type: UpdateAttribute, properties: {seen: '${seen}x'}", "success"},
		{"type: RouteOnAttribute, properties: {onward: '${seen:startsWith(\"x\")}'}, autoTerminate: [unmatched]", "onward"},
		{"type: SplitText, properties: {Line Split Count: 1}, autoTerminate: [original, failure]", "splits"},
		{"type: LogMessage, properties: {Log Level: debug, Log Message: '${seen}'}", "success"},
	}
	processors, connections := "processors:\n", "connections:\n- {from: in"
	for i := range 10 {
		kind := kinds[i%len(kinds)]
		processors += fmt.Sprintf("- {name: p%d, %s}\n", i, kind.settings)
		connections += fmt.Sprintf(", to: p%d}\n- {from: p%[1]d, relationships: [%s]", i, kind.onward)
	}
	return []byte("inputPorts: [{name: in}]\noutputPorts: [{name: out}]\n" + processors + connections + ", to: out}\n")
}

// manyTenants lets each tenant's flow work once, and then rest.
func manyTenants(t *trial) error {
	const settling, resting, sampled = 8 * time.Second, 5 * time.Second, 20
	s, err := t.serve()
	if err != nil {
		return err
	}
	tenants := make([]*server, max(t.data.scaled(200), 1))
	for i := range tenants {
		if tenants[i], err = s.addTenant(fmt.Sprint("tenant", i)); err != nil {
			return err
		}
		if _, err := tenants[i].flow.Deploy(t.ctx, tenProcessors(), client.DeployOptions{}); err != nil {
			return err
		}
		if err := tenants[i].start(""); err != nil {
			return err
		}
		if _, err := tenants[i].roundTrip("hello", "hello"); err != nil {
			return err
		}
	}
	time.Sleep(settling)
	before, beforeErr := cpuTime(s)
	time.Sleep(resting)
	after, afterErr := cpuTime(s)
	t.record(restingCPU, 100*(after-before).Seconds()/resting.Seconds(), "%")
	if err := errors.Join(beforeErr, afterErr, t.recordMemory(restingMemory, s, resident), t.recordMemory("Peak memory", s, peakResident)); err != nil {
		return err
	}
	// The first tenants have rested longest, and have no instance left.
	times := make([]time.Duration, min(sampled, len(tenants)))
	for i := range times {
		if times[i], err = tenants[i].roundTrip("hello", "hello"); err != nil {
			return err
		}
	}
	slices.Sort(times)
	t.record("A resting flow answers, median", milliseconds(times[len(times)/2]), "ms")
	t.record(restingAnswer, milliseconds(times[len(times)-1]), "ms")
	return s.Stop(syscall.SIGTERM)
}

// cpuTime sums the time that the server's threads have run. Go never ends one.
func cpuTime(s *server) (total time.Duration, _ error) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", s.PID()))
	for _, thread := range threads {
		text, err := os.ReadFile(thread)
		if err != nil {
			return 0, err
		}
		var ran time.Duration
		if _, err := fmt.Sscan(string(text), &ran); err != nil {
			return 0, err
		}
		total += ran
	}
	if total == 0 {
		return 0, errors.New("this kernel does not report its threads' CPU time")
	}
	return total, nil
}
