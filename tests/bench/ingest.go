//go:build linux

package main

import (
	"fmt"
	"net"
	"net/netip"
	"strings"
	"syscall"
	"time"

	"github.com/weirflow/weir/tests/internal/harness"
)

var ingest = workload{
	name: "ingest",
	contenders: []contender{
		{run: ingestWeir},
		{run: ingestPeer("Bento in memory"), peer: true},
		{run: ingestPeer("Bento with SQLite", "buffer.sqlite.path=buffer.db"), peer: true},
	},
	goals: []goal{{figure: "Weir", over: "Bento in memory", atLeast: 1}, {figure: "Weir", over: "Bento with SQLite"}},
}

func (t *trial) loadTime() time.Duration {
	return time.Duration(t.data.scaled(5000)) * time.Millisecond
}

// ingestWeir times the posts and the processing of whatever is queued after them.
func ingestWeir(t *trial) error {
	s, err := t.deploy("ingest", []string{"upper-c"})
	if err != nil {
		return err
	}
	if err := s.start(""); err != nil {
		return err
	}
	address, began := netip.MustParseAddrPort(strings.TrimPrefix(s.URL, "http://")), time.Now()
	accepted, refused, err := post(address, "/api/v1/tenants/default/flows/bench/ports/in", harness.Token, t.loadTime())
	if err != nil {
		return err
	}
	if err := s.await(drained); err != nil {
		return err
	}
	t.record("Weir", perSecond(accepted, began), "/s")
	if refused > 0 {
		t.record("Posts that Weir refused", float64(refused), "")
	}
	status, err := s.flow.Stop(t.ctx, "")
	if err != nil {
		return err
	}
	if processed := taken(status, "upper"); processed != accepted {
		return fmt.Errorf("%d posts were accepted but %d processed", accepted, processed)
	}
	return s.Stop(syscall.SIGTERM)
}

// ingestPeer times only the posts. Without a buffer, the peer answers each
// once it has been processed.
func ingestPeer(name string, overrides ...string) func(*trial) error {
	return func(t *trial) error {
		probe, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return err
		}
		address := netip.MustParseAddrPort(probe.Addr().String())
		probe.Close()
		command := t.bento("ingest", overrides...)
		command.Env = append(command.Env, fmt.Sprint("PORT=", address.Port()))
		process, err := t.start(command)
		if err != nil {
			return err
		}
		if err := awaitListener(process, address); err != nil {
			return err
		}
		began := time.Now()
		accepted, _, err := post(address, "/in", harness.Token, t.loadTime())
		if err != nil {
			return err
		}
		t.record(name, perSecond(accepted, began), "/s")
		if complaints := process.Output(); complaints != "" {
			return fmt.Errorf("the peer logged:\n%s", complaints)
		}
		return nil
	}
}

func awaitListener(process *harness.Process, address netip.AddrPort) error {
	for {
		if connection, err := net.Dial("tcp", address.String()); err == nil {
			return connection.Close()
		}
		select {
		case <-process.Ended:
			return fmt.Errorf("the peer ended:\n%s", process.Output())
		case <-time.After(10 * time.Millisecond):
		}
	}
}
