package listener

import (
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/hostabi/units"
	"github.com/weirflow/weir/runtime/host"
)

// ContextMap returns the type of controller service.
func ContextMap() host.Service {
	const mostRequests, expiration = "Maximum Outstanding Requests", "Request Expiration"
	return host.Service{
		Descriptor: hostabi.Descriptor{
			Type:        "StandardHttpContextMap",
			FormerTypes: []string{"org.apache.nifi.http.StandardHttpContextMap"},
			Summary:     "Keeps the requests of HandleHttpRequest until HandleHttpResponse answers them.",
			Provides:    []string{hostabi.HTTPContextMap},
			Properties: []hostabi.Property{
				{Name: mostRequests, Default: "5000", Kind: hostabi.KindPositive, Description: "How many requests may wait for an answer. Any more get 503."},
				{Name: expiration, Default: "1 min", Kind: hostabi.KindDuration, Description: "How long one may wait before it gets 503."},
			},
		},
		Enable: func(settings host.Settings) (_ any, err error) {
			made := &contextMap{requests: map[string]*parked{}}
			if made.most, err = strconv.ParseInt(settings.Values[mostRequests], 10, 64); err == nil {
				made.expiration, err = units.ParseDuration(settings.Values[expiration])
			}
			return made, err
		},
	}
}

// contextMap belongs to one flow, and is the only way from an identifier to a
// request. So no other flow or tenant can answer one, whatever it knows.
type contextMap struct {
	most       int64
	expiration time.Duration

	mu       sync.Mutex
	requests map[string]*parked
}

type parked struct {
	*request
	// claimed is set while a session is answering it.
	claimed atomic.Bool
}

func contextMapOf(call host.Call, property string) (*contextMap, error) {
	service, err := call.Component().Service(property)
	requests, isMap := service.(*contextMap)
	if err == nil && !isMap {
		err = host.Errorf(hostabi.Invalid, "property %.100q does not name an HTTP context map", property)
	}
	return requests, err
}

func park(call host.Call, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
	r, err := takenRequest(call, arguments)
	if err != nil {
		return nil, err
	}
	requests, err := contextMapOf(call, arguments.Text())
	if err != nil {
		return nil, err
	}
	if r.parked {
		return nil, host.Errorf(hostabi.Invalid, "the request is parked already")
	}
	id := uuid.NewString()
	if r.parked = requests.add(id, r); !r.parked {
		return nil, host.Errorf(hostabi.Limit, "too many requests wait for an answer")
	}
	return answer.Text(id), nil
}

func (m *contextMap) add(id string, r *request) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	m.mu.Lock()
	defer m.mu.Unlock()
	if int64(len(m.requests)) >= m.most || r.answered {
		return false
	}
	m.requests[id] = &parked{request: r}
	expiry := time.AfterFunc(m.expiration, func() { r.deliver(unavailable("the flow gave no answer in time")) })
	r.unpark = func() {
		expiry.Stop()
		m.mu.Lock()
		defer m.mu.Unlock()
		delete(m.requests, id)
	}
	return true
}

func (m *contextMap) claim(id string) *parked {
	m.mu.Lock()
	defer m.mu.Unlock()
	if found := m.requests[id]; found != nil && !found.claimed.Swap(true) {
		return found
	}
	return nil
}
