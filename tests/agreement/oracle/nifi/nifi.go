// Package nifi runs the components of real Apache NiFi, in a JVM under NiFi's
// own test framework.
package nifi

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// Edition names a set of jars, and the file in java/ that lists them.
type Edition string

// Current is NiFi 2. Legacy is NiFi 1, which has some types that it lacks.
const (
	Current Edition = "current"
	Legacy  Edition = "legacy"
)

// patience bounds one request, so that a component that hangs ends the run.
const patience = time.Minute

// Component is a processor or a service, with NiFi's names.
type Component struct {
	Name       string            `json:"name"`
	Type       string            `json:"type"`
	Properties map[string]string `json:"properties"`
}

// Descriptor is what NiFi declares about a type.
type Descriptor struct {
	Class         string
	Properties    []Property
	Relationships []string
}

// IsStandIn tells the driver's own services, which have only dynamic properties, from NiFi's.
func (d *Descriptor) IsStandIn() bool { return !strings.HasPrefix(d.Class, "org.apache.") }

// Property is what NiFi declares about a setting.
type Property struct {
	Name, DisplayName, DefaultValue string
	Allowed                         []string
	// Expressions is the name of an ExpressionLanguageScope.
	Expressions string
}

// File is a FlowFile.
type File struct {
	Content    []byte            `json:"content"`
	Attributes map[string]string `json:"attributes"`
	Penalized  bool              `json:"penalized"`
}

// Step is a turn of the processor that was started.
type Step struct {
	Input []File `json:"input"`
	// Once triggers it one time, instead of until nothing moves.
	Once    bool `json:"once"`
	Restart bool `json:"restart"`
	// Counters names those to read.
	Counters []string `json:"counters"`
}

// Result is what a step led to.
type Result struct {
	Routed map[string][]File
	// Error is the last exception that a trigger threw.
	Error    string
	Queued   int
	Counters map[string]*int64
}

// JVM runs one processor at a time, for one goroutine.
type JVM struct {
	Edition Edition

	process     *exec.Cmd
	requests    io.WriteCloser
	replies     *json.Decoder
	dir         string
	descriptors map[string]*Descriptor
}

// Launch starts a JVM, after fetching its jars if need be. It can resolve no
// host's name but its own, and sends HTTP requests to the proxy.
func Launch(edition Edition, proxy *net.TCPAddr) (*JVM, error) {
	classPath, err := install(edition)
	if err != nil {
		return nil, err
	}
	hostname, err := os.Hostname()
	if err != nil {
		return nil, err
	}
	j := &JVM{Edition: edition, descriptors: map[string]*Descriptor{}}
	if j.dir, err = os.MkdirTemp("", "weir-oracle"); err != nil {
		return nil, err
	}
	hosts := filepath.Join(j.dir, "hosts")
	if err := os.WriteFile(hosts, []byte("127.0.0.1 localhost "+hostname+"\n"), 0o600); err != nil {
		return nil, err
	}
	arguments := []string{
		"-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xlog:disable", "-Duser.timezone=UTC", "-Duser.language=en", "-Duser.country=US",
		"-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-Djdk.net.hosts.file=" + hosts, "-Dhttp.nonProxyHosts=",
	}
	for _, scheme := range []string{"http", "https"} {
		arguments = append(arguments, fmt.Sprintf("-D%s.proxyHost=%s", scheme, proxy.IP), fmt.Sprintf("-D%s.proxyPort=%d", scheme, proxy.Port))
	}
	j.process = exec.Command(javaTool("java"), append(arguments, "-cp", classPath, "Oracle")...)
	j.process.Dir = j.dir
	if os.Getenv("NIFI_LOG") != "" {
		j.process.Stderr = os.Stderr
	}
	if j.requests, err = j.process.StdinPipe(); err != nil {
		return nil, err
	}
	replies, err := j.process.StdoutPipe()
	if err != nil {
		return nil, err
	}
	j.replies = json.NewDecoder(replies)
	return j, j.process.Start()
}

// Close ends the JVM.
func (j *JVM) Close() error {
	return errors.Join(j.requests.Close(), j.process.Wait(), os.RemoveAll(j.dir))
}

// Describe gives nil for a type that the edition lacks or cannot load.
func (j *JVM) Describe(typeName string) (*Descriptor, error) {
	if known, asked := j.descriptors[typeName]; asked {
		return known, nil
	}
	descriptor := new(Descriptor)
	err := j.ask(map[string]any{"op": "describe", "component": Component{Type: typeName}}, descriptor)
	if err != nil && !errors.As(err, new(Exception)) {
		return nil, err
	}
	if descriptor.Class == "" {
		descriptor = nil
	}
	j.descriptors[typeName] = descriptor
	return descriptor, nil
}

// Start sets a processor up, and lists what NiFi finds wrong with it. A service
// must come after those that it uses. Call Stop afterwards, whatever the result.
func (j *JVM) Start(processor Component, services []Component, connected bool) (invalid []string, err error) {
	var reply struct{ Invalid []string }
	err = j.ask(map[string]any{"op": "start", "component": processor, "services": append([]Component{}, services...), "connected": connected}, &reply)
	return reply.Invalid, err
}

// Run takes a step.
func (j *JVM) Run(step Step) (result Result, err error) {
	step.Input, step.Counters = append([]File{}, step.Input...), append([]string{}, step.Counters...)
	err = j.ask(struct {
		Op string `json:"op"`
		Step
	}{"step", step}, &result)
	return result, err
}

// Stop stops the processor and its services.
func (j *JVM) Stop() error { return j.ask(map[string]any{"op": "stop"}, new(any)) }

// Parse reads a flow definition into NiFi's model, and fails on a field or a
// value that the model lacks.
func (j *JVM) Parse(definition []byte) error {
	return j.ask(map[string]any{"op": "parse", "definition": string(definition)}, new(any))
}

// Exception is what Java threw at a request. The JVM can go on.
type Exception string

func (e Exception) Error() string { return "NiFi threw " + string(e) }

func (j *JVM) ask(request, reply any) error {
	watchdog := time.AfterFunc(patience, func() { _ = j.process.Process.Kill() })
	defer watchdog.Stop()
	var raw json.RawMessage
	err := json.NewEncoder(j.requests).Encode(request)
	if err == nil {
		err = j.replies.Decode(&raw)
	}
	if err != nil {
		return fmt.Errorf("the JVM ended or hung; NIFI_LOG=1 shows its output: %w", err)
	}
	var failed struct{ Fault Exception }
	if err := json.Unmarshal(raw, &failed); err != nil {
		return err
	}
	if failed.Fault != "" {
		return failed.Fault
	}
	return json.Unmarshal(raw, reply)
}
