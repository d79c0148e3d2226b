package main

import (
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync/atomic"

	"github.com/weirflow/weir/runtime/flowcase"
)

// mockServer answers NiFi's requests from the mocks of the current case, on
// loopback. NiFi reaches it as its proxy, or in place of the origin of a URL.
type mockServer struct {
	*httptest.Server
	current atomic.Pointer[mockSite]
}

type mockSite struct {
	mocks *flowcase.Mocks
	// origin is the scheme and host that the server stands for.
	origin string
}

func newMockServer() *mockServer {
	s := new(mockServer)
	s.Server = httptest.NewServer(s)
	return s
}

func (s *mockServer) address() *net.TCPAddr { return s.Listener.Addr().(*net.TCPAddr) }

func (s *mockServer) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	site := s.current.Load()
	if site == nil || request.Method == http.MethodConnect {
		panic(http.ErrAbortHandler)
	}
	request = request.Clone(request.Context())
	if request.Host == s.address().String() {
		meant, err := url.Parse(site.origin + request.URL.RequestURI())
		if err != nil {
			panic(http.ErrAbortHandler)
		}
		request.URL = meant
	}
	reply, err := site.mocks.RoundTrip(request)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	defer reply.Body.Close()
	w.Header()["Date"], w.Header()["Content-Type"] = nil, nil // or the server adds its own
	maps.Copy(w.Header(), reply.Header)
	w.WriteHeader(reply.StatusCode)
	_, _ = io.Copy(w, reply.Body) // NiFi reports a reply that is cut short
}
