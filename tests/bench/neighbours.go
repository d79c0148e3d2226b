//go:build linux

package main

import (
	"errors"
	"fmt"
	"net/netip"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/weirflow/weir/client"
	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/tests/internal/harness"
)

const (
	spinners      = 16
	computingKept = "Computing, part kept"
	postingKept   = "Posting, part kept"
	lightTail     = "Light tenant, 99th percentile"
	stopTime      = "Stopping the spinners"
)

// neighbours runs one tenant alone, and then beside another that only spins.
var neighbours = workload{
	name:       "neighbours",
	contenders: []contender{{run: timeNeighbours}},
	goals: []goal{
		{figure: computingKept, atLeast: 45}, {figure: postingKept, atLeast: 45},
		{figure: lightTail, under: 50}, {figure: stopTime, under: 100},
	},
}

// addTenant makes a tenant with the default quotas, and returns its view of the server.
func (s *server) addTenant(name string) (*server, error) {
	own := &harness.Server{Process: s.Process, Client: s.Tenant(name), URL: s.URL}
	if _, err := own.Create(s.ctx, struct{}{}); err != nil {
		return nil, err
	}
	return &server{own, own.Flow("bench"), s.ctx}, nil
}

// tenantWith adds a tenant that has one module and a stopped flow.
func (t *trial) tenantWith(s *server, name, module, source string) (*server, error) {
	tenant, err := s.addTenant(name)
	if err != nil {
		return nil, err
	}
	wasm, err := os.ReadFile(t.built(module + ".wasm"))
	if err == nil {
		_, err = tenant.PutModule(t.ctx, module, wasm)
	}
	if err == nil {
		_, err = tenant.flow.Deploy(t.ctx, []byte(source), client.DeployOptions{})
	}
	return tenant, err
}

func spinningFlow() string {
	processors := "processors:\n- {name: generate, type: GenerateFlowFile, properties: {Custom Text: loop}}\n"
	connections := "connections:\n"
	for i := range spinners {
		processors += fmt.Sprintf("- {name: spin%d, type: Misbehave, module: misbehave, autoTerminate: [success]}\n", i)
		connections += fmt.Sprintf("- {from: generate, relationships: [success], to: spin%d}\n", i)
	}
	return processors + connections
}

const lightFlow = `
inputPorts: [{name: in}]
outputPorts: [{name: out}]
processors: [{name: upper, type: Upper, module: upper}]
connections: [{from: in, to: upper}, {from: upper, relationships: [success], to: out}]`

func timeNeighbours(t *trial) error {
	s, err := t.serve("--max-trigger-time", "1h")
	if err != nil {
		return err
	}
	computingFlow, computingErr := os.ReadFile(t.built("computing.yaml"))
	postingFlow, postingErr := os.ReadFile(t.built("ingest.yaml"))
	if err := errors.Join(computingErr, postingErr); err != nil {
		return err
	}
	noisy, noisyErr := t.tenantWith(s, "noisy", "misbehave", spinningFlow())
	computing, computingErr := t.tenantWith(s, "computing", "upper", string(computingFlow))
	posting, postingErr := t.tenantWith(s, "posting", "upper-c", string(postingFlow))
	light, lightErr := t.tenantWith(s, "light", "upper", lightFlow)
	if err := errors.Join(noisyErr, computingErr, postingErr, lightErr); err != nil {
		return err
	}
	if err := errors.Join(posting.start(""), light.start("")); err != nil {
		return err
	}
	span := time.Duration(t.data.scaled(2000)) * time.Millisecond
	computingAlone, computingErr := computing.computeRate(span)
	postingAlone, postingErr := posting.postRate("posting", span)
	if err := errors.Join(computingErr, postingErr, noisy.start(""), noisy.await(allSpin)); err != nil {
		return err
	}
	computingBeside, computingErr := computing.computeRate(span)
	postingBeside, postingErr := posting.postRate("posting", span)
	if err := errors.Join(computingErr, postingErr, t.timeLightTenant(light), noisy.await(allSpin)); err != nil {
		return err
	}
	t.record("Computing, alone", computingAlone, "/s")
	t.record(computingKept, 100*computingBeside/computingAlone, "%")
	t.record("Posting, alone", postingAlone, "/s")
	t.record(postingKept, 100*postingBeside/postingAlone, "%")

	began := time.Now()
	status, err := noisy.flow.Stop(t.ctx, "")
	t.record(stopTime, milliseconds(time.Since(began)), "ms")
	if err == nil && activeTasks(status) > 0 {
		err = errors.New("tasks were still active after the stop")
	}
	return errors.Join(err, s.Stop(syscall.SIGTERM))
}

func activeTasks(status engine.Status) (active int) {
	for _, node := range status.Nodes {
		active += node.ActiveTasks
	}
	return active
}

func allSpin(status engine.Status) bool { return activeTasks(status) >= spinners }

// computeRate runs a flow that feeds itself, and leaves out its first moments.
func (s *server) computeRate(span time.Duration) (float64, error) {
	if err := s.start(""); err != nil {
		return 0, err
	}
	time.Sleep(span / 8)
	before, err := s.flow.Status(s.ctx)
	if err != nil {
		return 0, err
	}
	began := time.Now()
	time.Sleep(span)
	after, err := s.flow.Status(s.ctx)
	if err != nil {
		return 0, err
	}
	rate := perSecond(taken(after, "upper")-taken(before, "upper"), began)
	_, err = s.flow.Stop(s.ctx, "")
	return rate, err
}

func (s *server) postRate(tenant string, span time.Duration) (float64, error) {
	address, began := netip.MustParseAddrPort(strings.TrimPrefix(s.URL, "http://")), time.Now()
	accepted, _, err := post(address, "/api/v1/tenants/"+tenant+"/flows/bench/ports/in", harness.Token, span)
	if err == nil {
		err = s.await(drained)
	}
	return perSecond(accepted, began), err
}

// timeLightTenant sends FlowFiles one at a time, with rests between them.
func (t *trial) timeLightTenant(s *server) error {
	times := make([]time.Duration, max(t.data.scaled(200), 1))
	for i := range times {
		time.Sleep(20 * time.Millisecond)
		var err error
		if times[i], err = s.roundTrip("hello", "HELLO"); err != nil {
			return err
		}
	}
	slices.Sort(times)
	t.record("Light tenant, median", milliseconds(times[len(times)/2]), "ms")
	t.record(lightTail, milliseconds(times[(len(times)-1)*99/100]), "ms")
	return nil
}

// roundTrip times one FlowFile from the start of its post until it is leased.
func (s *server) roundTrip(content, want string) (time.Duration, error) {
	began := time.Now()
	if err := s.flow.Send(s.ctx, "in", "", nil, strings.NewReader(content)); err != nil {
		return 0, err
	}
	lease, err := s.flow.Lease(s.ctx, "out", 1, time.Minute)
	took := time.Since(began)
	if err != nil {
		return 0, err
	}
	if lease == nil || string(lease.FlowFiles[0].Content) != want {
		return 0, fmt.Errorf("%q did not come out as %q", content, want)
	}
	return took, s.flow.Acknowledge(s.ctx, "out", lease.ID)
}

func milliseconds(span time.Duration) float64 { return 1000 * span.Seconds() }
