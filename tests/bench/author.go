//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/weirflow/weir/tests/internal/harness"
)

const (
	firstOutput     = "New to first output"
	firstOutputCold = "New to first output, caches empty"
	editToResult    = "Edit to test result"
)

var author = workload{
	name:       "author",
	contenders: []contender{{run: authorFromNothing}, {run: authorAtWork}},
	goals:      []goal{{figure: firstOutputCold, under: 60}, {figure: firstOutput, under: 60}, {figure: editToResult, under: 5}},
}

const greetFlow = `name: bench
inputPorts: [{name: in}]
outputPorts: [{name: out}]
processors: [{name: greet, type: Greet, module: greet, autoTerminate: [failure]}]
connections: [{from: in, to: greet}, {from: greet, relationships: [success], to: out}]
`

// desk runs an author's commands. The server has a cache of its own, as one on
// another machine would.
type desk struct {
	*trial
	environment []string
}

func (d *desk) weir(args ...string) *exec.Cmd {
	command := d.trial.weir(args...)
	command.Env = append(command.Environ(), d.environment...)
	return command
}

func (d *desk) do(commands ...string) error {
	for _, command := range commands {
		if err := d.complete(d.weir(strings.Fields(command)...)); err != nil {
			return err
		}
	}
	return nil
}

// deliver times the way from an empty folder to a server's first output.
func (d *desk) deliver(figure string) error {
	serve := d.trial.weir("serve", "--listen", "127.0.0.1:0", "--data", "data")
	serve.Env = append(serve.Environ(), "WEIR_CACHE_DIR="+d.path("server-cache"))
	started, err := harness.StartServer(serve)
	if err != nil {
		return err
	}
	d.processes = append(d.processes, started.Process)
	s := &server{started, started.Flow("bench"), d.ctx}
	d.environment = append(d.environment, "WEIR_SERVER="+s.URL, "WEIR_TOKEN="+harness.Token)
	if err := os.WriteFile(d.path("flow.yaml"), []byte(greetFlow), 0o600); err != nil {
		return err
	}

	began := time.Now()
	if err := d.do("new greet --lang go", "test greet", "push greet", "flow deploy flow.yaml --start"); err != nil {
		return err
	}
	var want, got tally
	want.add([]byte("Hello, Ada!"))
	if err := errors.Join(s.flow.Send(d.ctx, "in", "", nil, strings.NewReader("Ada")), s.receive(&got, time.Minute), want.check(got)); err != nil {
		return err
	}
	d.record(figure, time.Since(began).Seconds(), "s")
	return s.Stop(syscall.SIGTERM)
}

func authorFromNothing(t *trial) error {
	d := &desk{t, []string{"WEIR_CACHE_DIR=" + t.path("cache"), "GOCACHE=" + t.path("go-cache")}}
	return d.deliver(firstOutputCold)
}

func authorAtWork(t *trial) error {
	d := &desk{t, []string{"WEIR_CACHE_DIR=" + t.path("cache")}}
	if err := errors.Join(d.do("components"), d.deliver(firstOutput)); err != nil {
		return err
	}
	source, err := os.ReadFile(t.path("greet/main.go"))
	if err != nil {
		return err
	}
	// No cache has seen this line before.
	edited := strings.Replace(string(source), "nobody to greet", fmt.Sprint("nobody to greet at ", time.Now().UnixNano()), 1)
	if edited == string(source) {
		return errors.New("the template lacks the line to edit")
	}
	if err := os.WriteFile(t.path("greet/main.go"), []byte(edited), 0o600); err != nil {
		return err
	}
	for _, figure := range []string{editToResult, "Test result with no edit"} {
		began := time.Now()
		if err := d.do("test greet"); err != nil {
			return err
		}
		t.record(figure, time.Since(began).Seconds(), "s")
	}
	return nil
}
