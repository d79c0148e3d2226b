//go:build linux

package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/weirflow/weir/client"
	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/engine"
)

// processors times each built-in by itself, on many small FlowFiles and on a large one.
var processors = workload{name: "processors", contenders: []contender{{run: timeProcessors}}, once: true}

var onlyTypes = flag.String("types", "", "limit the processors workload to rows whose names hold one of these `texts`, separated by commas")

const (
	smallBytes, smallFiles = 1000, 10_000
	largeBytes             = 100 * megabyte
	// beyondReading is more bytes a second than the store can deliver.
	beyondReading = 5000 * megabyte
	// mostStreaming is the added memory, in megabytes, above which a type does not stream.
	mostStreaming = 75
)

func (s *subject) name() string { return strings.TrimSuffix(s.kind+", "+s.variant, ", ") }

func (s *subject) isChosen() bool {
	// A format's two modes run together.
	name := strings.ToLower(strings.TrimSuffix(s.name(), ", decompress"))
	return slices.ContainsFunc(strings.Split(strings.ToLower(*onlyTypes), ","), func(part string) bool { return strings.Contains(name, part) })
}

// series is the inputs of one size.
type series struct {
	isLarge bool
	scale   float64
	remarks [][]remark
	// kept is the results of the last subject, if it keeps them.
	kept []sample
}

func timeProcessors(t *trial) (failures error) {
	if !slices.ContainsFunc(subjects, func(s subject) bool { return s.isChosen() }) {
		return fmt.Errorf("no row is named like %q", *onlyTypes)
	}
	text, err := t.weir("components", "--json").Output()
	var descriptors []hostabi.Descriptor
	if err = cmp.Or(err, json.Unmarshal(text, &descriptors)); err != nil {
		return err
	}
	const perFile = smallBytes / remarkBytes
	small := &series{remarks: slices.Collect(slices.Chunk(newRemarks(t.data.scaled(smallFiles)*perFile), perFile))}
	large := &series{isLarge: true, scale: t.scale, remarks: [][]remark{newRemarks(t.data.scaled(largeBytes / remarkBytes))}}
	const row = "  %-46s %9s %9s %8s %8s  %s\n"
	fmt.Printf(row, "", "µs a 1 KB", "MB/s", "peak MB", "added", "")
	for _, s := range subjects {
		if !s.isChosen() {
			continue
		}
		d := descriptors[slices.IndexFunc(descriptors, func(d hostabi.Descriptor) bool { return d.Type == s.kind })]
		var runs [2]*run
		for i, inputs := range []*series{small, large} {
			runs[i] = &run{subject: s, descriptor: d, series: inputs}
			if err = t.try(t.ctx, "processors", nil, runs[i].do); err != nil {
				break
			}
		}
		if err != nil {
			fmt.Printf(row, s.name(), "", "", "", "", "failed")
			if failures = errors.Join(failures, fmt.Errorf("%s: %w", s.name(), err)); t.ctx.Err() != nil {
				return failures
			}
			continue
		}
		each, whole := runs[0], runs[1]
		rate, verdict := number(float64(whole.bytes)/megabyte/whole.cpu.Seconds()), "streams"
		switch {
		case whole.isRefused():
			rate, verdict = "", "past its limit"
		case float64(whole.bytes)/whole.cpu.Seconds() > beyondReading:
			rate, verdict = "", "does not read it all"
		case s.holds:
			verdict = "holds the document"
		case whole.added > mostStreaming:
			verdict = "should stream: MISSED"
		}
		fmt.Printf(row, s.name(), number(each.cpu.Seconds()*1e6/float64(len(each.inputs))), rate, number(whole.peak), number(whole.added), verdict)
	}
	return failures
}

// run is one subject on one series.
type run struct {
	subject
	*series
	descriptor hostabi.Descriptor
	inputs     []sample
	wanted     tally
	port       int

	bytes int
	cpu   time.Duration
	// added is the part of the peak that came after the subject started.
	peak, added float64
}

func (r *run) isRefused() bool {
	return r.refusal != "" && r.isLarge && largeBytes*r.scale > float64(r.limit)
}

func (r *run) do(t *trial) error {
	r.generate()
	web := newOrigin(r.inputs)
	defer web.Close()
	if r.port = web.port(); !r.feed.serves {
		web.Close()
	}
	s, err := t.serve()
	if err != nil {
		return err
	}
	if err := r.load(t, s); err != nil {
		return err
	}
	// A fresh process has only the subject's work in its peak and its profile.
	if r.isLarge || t.profiles != "" {
		if err := s.Stop(syscall.SIGTERM); err != nil {
			return err
		}
		if s, err = t.serve(); err != nil {
			return err
		}
	}
	if err := r.measure(s); err != nil {
		return err
	}
	if err := r.check(s); err != nil {
		return err
	}
	if r.feed.serves && !r.feed.isSource {
		if err := r.wanted.check(web.posted); err != nil {
			return err
		}
	}
	if t.profiles == "" {
		return nil
	}
	name := strings.NewReplacer(", ", "-", " ", "-").Replace(r.name()) + map[bool]string{true: "-large", false: "-small"}[r.isLarge]
	return errors.Join(s.Stop(syscall.SIGTERM), os.Rename(filepath.Join(t.profiles, "processors-2.pprof"), filepath.Join(t.profiles, name+".pprof")))
}

func (r *run) generate() {
	if r.isRefused() {
		r.result, r.want, r.got = r.refusal, nil, nil
	}
	if r.input == nil {
		r.input = textLines.whole
	}
	if r.want == nil {
		r.want = func(in sample, item func([]byte)) { item(in.content) }
	}
	for i, remarks := range r.remarks[:max(1, len(r.remarks)/max(1, r.fewer))] {
		in := sample{remarks, r.input(remarks), map[string]string{"filename": strconv.Itoa(i)}}
		r.want(in, r.wanted.add)
		if r.bytes += len(in.content); r.countsText {
			r.bytes += len(textLines.whole(remarks)) - len(in.content)
		}
		r.inputs = append(r.inputs, in)
	}
	if r.feed.reuses {
		r.inputs = r.kept
	}
	r.kept = nil
}

// source is the flow. The subject's results wait at a port, and anything that
// it should not make waits in the connection "stray".
func (r *run) source() string {
	result := cmp.Or(r.result, "success")
	var dropped, stray []string
	for _, relationship := range r.descriptor.Relationships {
		if relationship.Name == "original" {
			dropped = append(dropped, relationship.Name)
		} else if relationship.Name != result && relationship.When == nil {
			stray = append(stray, relationship.Name)
		}
	}
	if r.descriptor.Dynamic != nil && r.descriptor.Dynamic.Routes && r.descriptor.Dynamic.RoutesWhen == nil {
		stray = append(stray, "alarm")
	}
	nodes := fmt.Sprintf("\n  - {name: subject, type: %s, schedule: {period: 0 sec}, properties: {%s}, autoTerminate: [%s]}", r.kind, r.properties, strings.Join(dropped, ", "))
	connections := fmt.Sprintf("\n  - {name: result, from: subject, relationships: [%q], to: out}", result)
	inputs, outputs := "", "{name: out}"
	if len(stray) > 0 {
		outputs += ", {name: elsewhere}"
		connections += fmt.Sprintf("\n  - {name: stray, from: subject, relationships: [%s], to: elsewhere}", strings.Join(stray, ", "))
	}
	entry := "subject"
	if r.before != nil {
		entry = "before"
		nodes += fmt.Sprintf("\n  - {name: before, type: %s, properties: {%s}}", r.before.kind, r.before.properties)
		connections += fmt.Sprintf("\n  - {from: before, relationships: [success%s], to: subject}", map[bool]string{false: ", failure"}[r.feed.isSource])
	}
	if !r.feed.isSource {
		inputs = "{name: in}"
		connections += "\n  - {from: in, to: " + entry + "}"
	}
	return strings.ReplaceAll(fmt.Sprintf(`
defaultBackPressure: {count: 0, size: 0 B}
inputPorts: [%s]
outputPorts: [%s]
services: %s
processors: %s
connections: %s`, inputs, outputs, services, nodes, connections), "PORT", strconv.Itoa(r.port))
}

// load deploys the flow, and has the inputs wait before the stopped subject.
func (r *run) load(t *trial, s *server) error {
	address := []string{fmt.Sprint("127.0.0.1:", r.port)}
	if _, err := s.Change(t.ctx, map[string]any{"grants": map[string]any{"listen": address, "http": address}}); err != nil {
		return err
	}
	_, err := s.flow.Deploy(t.ctx, []byte(r.source()), client.DeployOptions{})
	if refusal, ok := errors.AsType[*client.Error](err); ok {
		return fmt.Errorf("%w\n%w", err, refusal.Problems)
	}
	if err == nil && r.feed.files {
		err = writeFiles(t.path(tenantHome, "in"), r.inputs)
	}
	if err == nil && !r.feed.isSource {
		err = cmp.Or(s.start("in"), s.enqueue(r.inputs, !r.feed.files))
		if err == nil && r.before != nil {
			err = cmp.Or(s.start("before"), s.await(func(status engine.Status) bool { return taken(status, "before") == len(r.inputs) }))
		}
	}
	return err
}

func (r *run) measure(s *server) error {
	atRest, restErr := memory(s.Process, resident)
	began, err := cpuTime(s)
	if err = cmp.Or(restErr, err, s.start("subject")); err == nil && r.feed.posts {
		err = cmp.Or(s.start(""), postAll(s.ctx, r.port, r.inputs))
	}
	if err != nil {
		return err
	}
	var strays int64
	if err := s.await(func(status engine.Status) bool {
		strays = queued(status, "stray").Count
		results := queued(status, "result")
		// A listing has no content, and a tail may come in parts.
		hasAll := int(results.Count) >= len(r.inputs) && (results.Bytes == 0 || int(results.Bytes) >= r.bytes)
		return strays > 0 || status.Queued == results.Count && (hasAll || !r.feed.isSource)
	}); err != nil {
		return err
	} else if strays > 0 {
		return fmt.Errorf("FlowFiles went the wrong way:\n%.2000s", s.Output())
	}
	ended, err := cpuTime(s)
	if r.cpu = ended - began; err == nil {
		r.peak, err = memory(s.Process, peakResident)
	}
	r.added = r.peak - atRest
	return err
}

func (r *run) check(s *server) error {
	var got tally
	if err := cmp.Or(s.start("out"), s.collect(func(out sample) error {
		if r.feed.keeps {
			r.kept = append(r.kept, sample{content: out.content})
		} else if r.got != nil {
			return r.got(out, got.add)
		}
		got.add(out.content)
		return nil
	})); err != nil {
		return err
	}
	if r.feed.keeps {
		got.sum = r.wanted.sum // the next subject checks the content
	}
	return r.wanted.check(got)
}

func queued(status engine.Status, connection string) engine.Traffic {
	for _, c := range status.Connections {
		if c.Name == connection {
			return c.Queued
		}
	}
	return engine.Traffic{}
}
