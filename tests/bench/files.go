//go:build linux

package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"
	"time"

	"github.com/weirflow/weir/runtime/engine"
)

// The workloads that go from file to file. Each is timed from the launch of
// its first process to the exit of its last.
var (
	flowfiles = workload{
		name: "flowfiles",
		contenders: []contender{
			{run: timeLines("Weir", "", true, func(t *trial) error { return t.complete(t.runFlow("flowfiles")) })},
			{run: timeLines("Bento by line", "", true, func(t *trial) error { return t.complete(t.bento("flowfiles")) }), peer: true},
			{run: timeLines("Bento, file in memory", "", true, func(t *trial) error { return t.complete(t.bento("flowfiles-whole")) }), peer: true},
		},
		goals: []goal{{figure: "Weir", over: "Bento by line", atLeast: 2}, {figure: "Weir", over: "Bento, file in memory", atLeast: 2}},
	}
	backlog = workload{
		name: "backlog",
		contenders: []contender{
			{run: timeLines("Weir", tenantHome, false, backlogWeir)},
			{run: timeLines("Bento with SQLite", "", false, backlogPeer), peer: true},
		},
		goals: []goal{{figure: "Weir", over: "Bento with SQLite", atLeast: 4}},
	}
	bulk = workload{
		name:       "bulk",
		contenders: []contender{{run: bulkWeir}, {run: bulkCopy}},
		goals:      []goal{{figure: "Weir", over: "cp and sync", atLeast: 0.25}, {figure: extraMemory, under: 64}},
	}
)

const extraMemory = "Weir's memory above that for a tiny file"

// timeLines times work that takes the events from in/ to out/ below home.
func timeLines(name, home string, upper bool, work func(*trial) error) func(*trial) error {
	return func(t *trial) error {
		events, err := t.data.eventFile()
		if err != nil {
			return err
		}
		if err := offer(events.path, t.path(home, "in/events")); err != nil {
			return err
		}
		began := time.Now()
		if err := work(t); err != nil {
			return err
		}
		t.record(name, perSecond(events.plain.count, began), "/s")
		if upper {
			return events.upper.checkLines(t.path(home, "out"))
		}
		return events.plain.checkLines(t.path(home, "out"))
	}
}

// fillBacklog starts a server and has it queue some lines before a stopped merge.
func fillBacklog(t *trial, lines int) (*server, error) {
	s, err := t.deploy("backlog", nil)
	if err != nil {
		return nil, err
	}
	if err := s.start("split", "get"); err != nil {
		return nil, err
	}
	return s, s.await(func(status engine.Status) bool { return status.Queued == int64(lines) })
}

func backlogWeir(t *trial) error {
	began := time.Now()
	s, err := fillBacklog(t, t.data.events.plain.count)
	if err != nil {
		return err
	}
	if err := s.Stop(syscall.SIGTERM); err != nil {
		return err
	}
	t.record("Weir's time to fill", time.Since(began).Seconds(), "s")
	if s, err = t.serve(); err != nil {
		return err
	}
	if err := s.start("put", "rename", "merge"); err != nil {
		return err
	}
	bundles := t.data.events.plain.count / binEntries
	if err := s.await(func(status engine.Status) bool { return taken(status, "put") == bundles }); err != nil {
		return err
	}
	return s.Stop(syscall.SIGTERM)
}

func backlogPeer(t *trial) error {
	began := time.Now()
	process, err := t.start(t.bento("backlog-fill"))
	if err != nil {
		return err
	}
	if _, err := process.Await("the buffer is filled"); err != nil {
		return err
	}
	// A graceful stop would wait for the buffer to drain.
	process.Kill()
	t.record("Bento's time to fill", time.Since(began).Seconds(), "s")
	return t.complete(t.bento("backlog-drain"))
}

func bulkWeir(t *trial) error {
	blob, err := t.data.blobFile()
	if err != nil {
		return err
	}
	if err := offer(blob.path, t.path("in/blob")); err != nil {
		return err
	}
	began := time.Now()
	large, err := peakOfBulkFlow(t)
	if err != nil {
		return err
	}
	t.record("Weir", perSecond(int(blob.size/megabyte), began), "MB/s")
	if err := errors.Join(blob.check(t.path("out/blob")), os.RemoveAll(t.path("data"))); err != nil {
		return err
	}
	if err := generate(t.path("in/tiny"), func(out io.Writer) error { _, err := fmt.Fprintln(out, "tiny"); return err }); err != nil {
		return err
	}
	small, err := peakOfBulkFlow(t)
	t.record(extraMemory, large-small, "MB")
	return err
}

// peakOfBulkFlow runs the flow and returns its peak memory. The figure in the
// process's rusage will not do: it starts from that of this program.
func peakOfBulkFlow(t *trial) (float64, error) {
	process, err := t.start(t.runFlow("bulk"))
	if err != nil {
		return 0, err
	}
	highest := peak(process.Ended, func() float64 {
		megabytes, _ := memory(process, peakResident) // 0 once the process is gone
		return megabytes
	})
	return highest, process.Wait()
}

func bulkCopy(t *trial) error {
	blob, err := t.data.blobFile()
	if err != nil {
		return err
	}
	began := time.Now()
	if err := t.complete(t.command("cp", "--reflink=never", blob.path, "copy")); err != nil {
		return err
	}
	if err := t.complete(t.command("sync", "copy")); err != nil {
		return err
	}
	t.record("cp and sync", perSecond(int(blob.size/megabyte), began), "MB/s")
	return blob.check(t.path("copy"))
}
