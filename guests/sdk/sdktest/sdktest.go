//go:build !wasm

// Package sdktest runs a module's processors and lookup services natively,
// under plain `go test`, so that debuggers, coverage and fuzzing work.
//
//	func TestShout(t *testing.T) {
//		rig := sdktest.New(t, "Shout")
//		rig.Send("hello", "filename", "a.txt")
//		if err := rig.Run(); err != nil {
//			t.Fatal(err)
//		}
//		rig.Expect(sdk.Success, "HELLO")
//	}
//
// It keeps the rules of a session, but has no sandbox, records or Expression
// Language beyond ${attribute}. `weir test` has all of them.
package sdktest

import (
	"errors"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/hostabi"
)

// The durations of a penalty and a yield that name none, as in a flow.
const (
	PenaltyDuration = 30 * time.Second
	YieldDuration   = time.Second
)

// FlowFile is one that waits for the processor, or that it has sent on.
type FlowFile struct {
	Content    string
	Attributes map[string]string
	// Penalty is what is left of it, for one that waits.
	Penalty time.Duration
}

// Log is a message that the component logged.
type Log struct {
	Level   hostabi.Level
	Message string
}

// Operation stands in for a host service; see [sdk.Call].
type Operation func(arguments *hostabi.FieldReader) (hostabi.Fields, error)

// Rig is one component, with its queue and its surroundings. A broken rule, or
// a request that nothing answers, fails the test.
type Rig struct {
	// Properties are read by name. Call Restart after changing them.
	Properties map[string]string
	// State is what is committed. A test may fill it first.
	State map[string]string
	// HTTP answers the component's requests. Redirects are not followed.
	HTTP http.Handler
	// Lookups answers for the service that each property refers to.
	Lookups map[string]func(coordinates map[string]string) (sdk.Found, error)
	// Operations adds host services, or replaces them.
	Operations map[string]Operation

	Counters map[string]int64
	Logs     []Log
	// Yield is what is left of the processor's rest.
	Yield time.Duration

	t          testing.TB
	kind, id   int32
	descriptor sdk.Descriptor
	startedAt  time.Time
	queue      []*FlowFile
	outputs    map[string][]FlowFile
	bins       []*bin
	// elapsed is the rig's clock, and wakeAt a moment of it, or nil.
	elapsed        time.Duration
	wakeAt         *time.Duration
	draining, fed  bool
	flowFilesSoFar int
}

var (
	// guest is held during a call, since the SDK has one host for a whole process.
	guest  sync.Mutex
	lastID int32
)

// New finds a type among those that the package's init passed to [sdk.Export].
func New(t testing.TB, typeName string) *Rig {
	t.Helper()
	guest.Lock()
	defer guest.Unlock()
	var names []string
	for kind, descriptor := range sdk.Exported() {
		if names = append(names, descriptor.Type); descriptor.Type != typeName {
			continue
		}
		lastID++
		r := &Rig{
			Properties: map[string]string{}, State: map[string]string{}, Counters: map[string]int64{}, Operations: map[string]Operation{},
			Lookups: map[string]func(map[string]string) (sdk.Found, error){},
			t:       t, kind: int32(kind), id: lastID, descriptor: descriptor, outputs: map[string][]FlowFile{},
		}
		t.Cleanup(r.Restart)
		return r
	}
	t.Fatalf("the type %q is not exported; sdk.Export was given %q", typeName, names)
	return nil
}

// Send queues an input, with attributes as alternating keys and values.
func (r *Rig) Send(content string, keysAndValues ...string) {
	r.t.Helper()
	if len(keysAndValues)%2 != 0 {
		r.t.Fatalf("the attribute %q has no value", keysAndValues[len(keysAndValues)-1])
	}
	attributes := map[string]string{}
	for i := 0; i < len(keysAndValues); i += 2 {
		attributes[keysAndValues[i]] = keysAndValues[i+1]
	}
	file := r.newFlowFile(attributes)
	file.Content = content
	r.queue, r.fed = append(r.queue, &file), true
}

func (r *Rig) newFlowFile(inherited map[string]string) FlowFile {
	r.flowFilesSoFar++
	serial := strconv.Itoa(r.flowFilesSoFar)
	uuid := "00000000-0000-4000-8000-" + strings.Repeat("0", 12-len(serial)) + serial
	attributes := map[string]string{"filename": uuid, "path": "./"}
	maps.Copy(attributes, inherited)
	attributes["uuid"] = uuid
	return FlowFile{Attributes: attributes}
}

// call runs one export. Its error is the component's own.
func (r *Rig) call(export func(sdk.EntryPoints, int32, int32) int32, h *host) error {
	r.t.Helper()
	status, broken := h.guard(func() int32 {
		guest.Lock()
		defer guest.Unlock()
		return export(sdk.Attach(h), r.kind, r.id)
	})
	if broken != nil {
		r.t.Fatalf("%s: %v", r.descriptor.Type, broken)
	}
	if status != 0 {
		return errors.New(string(h.reply))
	}
	return nil
}

// Validate checks the properties against the descriptor, and then runs the
// component's own Validate. Warnings alone give nil.
func (r *Rig) Validate() error {
	r.t.Helper()
	if err := r.checkProperties(); err != nil {
		return err
	}
	err := r.call(sdk.EntryPoints.Validate, &host{rig: r})
	if err != nil {
		for line := range strings.Lines(err.Error()) {
			if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "warning:") {
				return err
			}
		}
	}
	return nil
}

func (r *Rig) start() error {
	r.t.Helper()
	if !r.startedAt.IsZero() {
		return nil
	}
	if err := r.Validate(); err != nil {
		return err
	}
	r.startedAt = time.Now()
	err := r.call(sdk.EntryPoints.Start, &host{rig: r})
	if err != nil {
		r.startedAt = time.Time{}
	}
	return err
}

// Restart stops the component, so that the next call starts it anew. What it
// held goes back to its queue. Package variables keep their values.
func (r *Rig) Restart() {
	r.t.Helper()
	_ = r.call(sdk.EntryPoints.Stop, &host{rig: r}) // it has no errors
	var held []*FlowFile
	for _, b := range r.bins {
		for _, member := range b.members {
			held = append(held, member.file)
		}
	}
	r.queue, r.bins, r.startedAt, r.wakeAt = append(held, r.queue...), nil, time.Time{}, nil
}

// Trigger runs the processor once, with or without input. If it returns an
// error, the session is rolled back.
func (r *Rig) Trigger() error {
	r.t.Helper()
	_, err := r.trigger()
	return err
}

func (r *Rig) trigger() (progressed bool, _ error) {
	r.t.Helper()
	if r.descriptor.IsService() {
		r.t.Fatalf("%s is a service; call Lookup", r.descriptor.Type)
	}
	if err := r.start(); err != nil {
		return false, err
	}
	if r.isDue() {
		r.wakeAt = nil
	}
	h := &host{rig: r, session: r.newSession()}
	err := r.call(func(guest sdk.EntryPoints, kind, id int32) int32 {
		status := guest.Trigger(kind, id)
		if status == 0 {
			h.Commit()
		}
		return status
	}, h)
	return h.progressed, err
}

func (r *Rig) isDue() bool { return r.wakeAt != nil && *r.wakeAt <= r.elapsed }

// Run triggers the processor until it has nothing to do, yields or returns an
// error. A source is triggered once.
func (r *Rig) Run() error {
	r.t.Helper()
	const mostTriggers = 100_000
	if r.isSource() && r.Yield == 0 {
		return r.Trigger()
	}
	for range mostTriggers {
		hasWork := r.isDue() || r.draining && len(r.bins) > 0 || slices.ContainsFunc(r.queue, func(f *FlowFile) bool { return f.Penalty == 0 })
		if r.Yield > 0 || !hasWork {
			return r.start()
		}
		if progressed, err := r.trigger(); err != nil || !progressed {
			return err
		}
	}
	r.t.Fatalf("%s is still busy after %d triggers; does it requeue without a penalty?", r.descriptor.Type, mostTriggers)
	return nil
}

func (r *Rig) isSource() bool {
	return r.descriptor.Input == hostabi.InputForbidden || r.descriptor.Input == hostabi.InputAllowed && !r.fed
}

// Drain is Run when no more input will come, so that bins should be closed.
func (r *Rig) Drain() error {
	r.t.Helper()
	r.draining = true
	defer func() { r.draining = false }()
	return r.Run()
}

// Advance lets time pass for penalties, yields, wake-ups and the age of bins.
// time.Now is the real one, unless the test runs under testing/synctest.
func (r *Rig) Advance(by time.Duration) {
	r.elapsed, r.Yield = r.elapsed+by, max(r.Yield-by, 0)
	for _, file := range r.queue {
		file.Penalty = max(file.Penalty-by, 0)
	}
}

// Lookup asks a lookup service, with coordinates as alternating keys and values.
func (r *Rig) Lookup(keysAndValues ...string) (sdk.Found, error) {
	r.t.Helper()
	if !r.descriptor.IsService() || len(keysAndValues)%2 != 0 {
		r.t.Fatalf("Lookup takes keys and values, for a lookup service")
	}
	if err := r.start(); err != nil {
		return sdk.Found{}, err
	}
	var pairs hostabi.Fields
	for _, text := range keysAndValues {
		pairs = pairs.Text(text)
	}
	for _, key := range r.descriptor.RequiredKeys {
		if _, given := readPairs(hostabi.ReadFields(pairs))[key]; !given {
			return sdk.Found{}, errors.New("the lookup lacks the coordinate " + strconv.Quote(key))
		}
	}
	h := &host{rig: r, pending: hostabi.Fields(nil).Bytes(pairs)}
	if err := r.call(sdk.EntryPoints.Lookup, h); err != nil {
		return sdk.Found{}, err
	}
	reply := hostabi.ReadFields(h.reply)
	return sdk.Found{Kind: hostabi.ValueKind(reply.Int()), Value: reply.Text()}, nil
}

// Output takes what has been committed to a relationship since it was last taken.
func (r *Rig) Output(relationship string) []FlowFile {
	r.t.Helper()
	if err := r.checkRelationship(relationship); err != nil {
		r.t.Fatal(err)
	}
	defer delete(r.outputs, relationship)
	return r.outputs[relationship]
}

// Expect is Output that fails the test unless the contents are these, in order.
func (r *Rig) Expect(relationship string, contents ...string) []FlowFile {
	r.t.Helper()
	files := r.Output(relationship)
	if !slices.EqualFunc(files, contents, func(file FlowFile, content string) bool { return file.Content == content }) {
		var got []string
		for _, file := range files {
			got = append(got, file.Content)
		}
		r.t.Fatalf("%s got %q, expected %q\nelsewhere: %v\nqueued: %v\nlog: %v", relationship, got, contents, r.outputs, r.Queued(), r.Logs)
	}
	return files
}

// Queued lists the inputs that wait, apart from those in bins.
func (r *Rig) Queued() (files []FlowFile) {
	for _, file := range r.queue {
		files = append(files, *file)
	}
	return files
}
