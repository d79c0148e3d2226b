package listener

import (
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
)

const (
	mostPorts = 16
	// mostUploadMemory bounds a component's large uploads even where no quota does.
	mostUploadMemory = 256 << 20
)

// inbox is one component's ports, and the requests that wait for its trigger.
type inbox struct {
	component    host.Component
	uploadMemory atomic.Int64

	mu      sync.Mutex
	servers map[string]*server
	queue   []*request
	closed  bool
}

type inboxKey struct{}

func inboxOf(component host.Component) *inbox {
	resource, _ := component.Resource(inboxKey{}, func() (io.Closer, error) { // which cannot fail
		return &inbox{component: component, servers: map[string]*server{}}, nil
	})
	return resource.(*inbox)
}

// listen leaves a port as it is if the component has it open.
func (in *inbox) listen(s *settings) error {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.servers[s.endpoint] != nil {
		return nil
	}
	if len(in.servers) == mostPorts {
		return host.Errorf(hostabi.Limit, "a component can listen on at most %d ports", mostPorts)
	}
	started, err := startServer(in, s)
	if err == nil {
		in.servers[s.endpoint] = started
	}
	return err
}

// add gives the refusal of a request for which there is no room.
func (in *inbox) add(r *request, most int) *reply {
	in.mu.Lock()
	closed, full := in.closed, len(in.queue) >= most
	if !closed && !full {
		in.queue = append(in.queue, r)
	}
	in.mu.Unlock()
	switch {
	case closed:
		return unavailable(stopping)
	case full:
		return unavailable("too many requests are waiting")
	}
	in.component.Wake()
	return nil
}

// take makes the caller the owner of a request's body, as withdraw does.
func (in *inbox) take() *request {
	in.mu.Lock()
	defer in.mu.Unlock()
	if len(in.queue) == 0 {
		return nil
	}
	r := in.queue[0]
	in.queue[0], in.queue = nil, in.queue[1:]
	return r
}

// withdraw reports whether the request was still waiting.
func (in *inbox) withdraw(r *request) bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	at := slices.Index(in.queue, r)
	if at >= 0 {
		in.queue = slices.Delete(in.queue, at, at+1)
	}
	return at >= 0
}

func (in *inbox) turnAway(reason string) {
	for r := in.take(); r != nil; r = in.take() {
		r.discardBody()
		r.deliver(unavailable(reason))
	}
}

// keepForUpload reports whether there is room. A negative amount gives it back.
func (in *inbox) keepForUpload(bytes int64) bool {
	if total := in.uploadMemory.Add(bytes); bytes > 0 && total > mostUploadMemory || !in.component.Keep(bytes) {
		in.uploadMemory.Add(-bytes)
		return false
	}
	return true
}

const stopping = "the listener is stopping"

// Close follows the end of the component's sessions, and frees its ports.
func (in *inbox) Close() error {
	in.mu.Lock()
	in.closed = true
	in.mu.Unlock()
	in.turnAway(stopping)
	var closing sync.WaitGroup
	for _, s := range in.servers {
		closing.Go(s.close)
	}
	closing.Wait()
	return nil
}
