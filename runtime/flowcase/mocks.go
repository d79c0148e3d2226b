package flowcase

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/host"
)

// network is the [host.Simulation] of a case.
type network struct {
	recorder *recorder

	mu    sync.Mutex
	mocks []*liveMock
	// refused is the first thing that no mock covered.
	refused error
}

type liveMock struct {
	Mock
	body     []byte
	answered int
}

// add puts mocks before those that there are.
func (n *network) add(suite *Suite, mocks []Mock) error {
	live := make([]*liveMock, len(mocks))
	for i, mock := range mocks {
		body, err := suite.Bytes(mock.Content)
		if err != nil {
			return suite.mistake(mock.Line, "http: %v", err)
		}
		live[i] = &liveMock{Mock: mock, body: body}
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.mocks = append(live, n.mocks...)
	return nil
}

func (n *network) refuse(err error) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.refused = cmp.Or(n.refused, err)
	return host.Errorf(hostabi.Unavailable, "%v", err)
}

// refusal fails the case, since a processor may hide the error that it got.
func (n *network) refusal(suite *Suite, line int) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.refused == nil {
		return nil
	}
	return suite.mistake(line, "%v", n.refused)
}

func (n *network) Refuse(endpoint string) error {
	return n.refuse(fmt.Errorf("a test cannot connect to %s; in a flow, list the processor under stubs", endpoint))
}

func (n *network) RoundTrip(request *http.Request) (_ *http.Response, err error) {
	made := Request{Method: request.Method, URL: request.URL.String(), Header: request.Header.Clone()}
	if request.Body != nil {
		defer request.Body.Close()
		if made.Body, err = io.ReadAll(request.Body); err != nil {
			return nil, err
		}
	}
	n.recorder.request(made)
	mock := n.take(made)
	if mock == nil {
		return nil, n.refuse(fmt.Errorf("no mock answers %s %s; add one under http", made.Method, made.URL))
	} else if mock.Error != "" {
		return nil, errors.New(mock.Error)
	}
	return mock.reply(request), nil
}

func (n *network) take(request Request) *liveMock {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, mock := range n.mocks {
		if (mock.Times == nil || mock.answered < *mock.Times) && request.fits(mock.Method, mock.URL) {
			mock.answered++
			return mock
		}
	}
	return nil
}

func (r Request) fits(method, url string) bool {
	pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(cmp.Or(url, "*")), `\*`, ".*") + "$"
	return strings.EqualFold(cmp.Or(method, r.Method), r.Method) && regexp.MustCompile(pattern).MatchString(r.URL)
}

func (m *liveMock) reply(to *http.Request) *http.Response {
	status, header, body := cmp.Or(m.Status, http.StatusOK), http.Header{"Content-Length": {strconv.Itoa(len(m.body))}}, m.body
	if m.JSON != "" {
		header.Set("Content-Type", "application/json")
	}
	for _, given := range m.Headers {
		header.Set(given.Name, given.Value)
	}
	if to.Method == http.MethodHead {
		body = nil
	}
	return &http.Response{
		StatusCode: status, Status: fmt.Sprint(status, " ", http.StatusText(status)), Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
		Header: header, Body: io.NopCloser(bytes.NewReader(body)), ContentLength: int64(len(m.body)), Request: to,
	}
}

func standInType(name string) string { return "mock of " + name }

// standIns makes a type of service for each mocked lookup, since the
// coordinates that a service requires belong to its type.
func standIns(lookups Map[[]Answer]) (services []host.Service) {
	for _, lookup := range lookups {
		services = append(services, host.Service{
			Descriptor: hostabi.Descriptor{Type: standInType(lookup.Name), Provides: []string{hostabi.LookupService}, RequiredKeys: commonKeys(lookup.Value)},
			Enable:     func(host.Settings) (any, error) { return answerFrom(lookup.Value), nil },
		})
	}
	return services
}

// commonKeys lists the coordinates that every answer names, apart from one that
// names none. Without any, it is the one that most services take.
func commonKeys(answers []Answer) (keys []string) {
	specific := slices.DeleteFunc(slices.Clone(answers), func(a Answer) bool { return len(a.Coordinates) == 0 })
	if len(specific) == 0 {
		return []string{"key"}
	}
	for _, coordinate := range specific[0].Coordinates {
		if !slices.ContainsFunc(specific, func(a Answer) bool { return a.Coordinates.index(coordinate.Name) < 0 }) {
			keys = append(keys, coordinate.Name)
		}
	}
	return keys
}

func answerFrom(answers []Answer) engine.StandIn {
	return func(coordinates map[string]string) (hostabi.ValueKind, string, error) {
		differs := func(wanted Named[string]) bool {
			value, given := coordinates[wanted.Name]
			return !given || value != wanted.Value
		}
		for _, answer := range answers {
			if slices.ContainsFunc(answer.Coordinates, differs) {
				continue
			} else if answer.Error != "" {
				return 0, "", errors.New(answer.Error)
			}
			found := answer.found()
			return found.Kind, found.Value, nil
		}
		return hostabi.ValueMissing, "", nil
	}
}

func (a Answer) found() Found {
	switch {
	case a.Text != nil:
		return Found{Kind: hostabi.ValueText, Value: *a.Text}
	case a.JSON != "":
		return Found{Kind: hostabi.ValueJSON, Value: string(a.JSON)}
	}
	return Found{Kind: hostabi.ValueMissing, Error: a.Error}
}
