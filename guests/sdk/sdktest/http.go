//go:build !wasm

package sdktest

import (
	"bytes"
	"context"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"time"

	"github.com/weirflow/weir/hostabi"
)

// request passes an http.request to the rig's handler.
func (h *host) request(in *hostabi.FieldReader) (hostabi.Fields, error) {
	method, url, header, body := in.Text(), in.Text(), hostabi.ReadFields(in.Bytes()), slices.Clone(in.Bytes())
	options := readPairs(*in)
	number := func(name string) int64 {
		field := hostabi.ReadFields(hostabi.Fields(nil).Text(options[name]))
		return field.Int()
	}
	require(h.rig.HTTP != nil, "nothing answers the request for %s; set the rig's HTTP", url)
	require(options["part"] == "", "the test kit sends no forms; test them with `weir test`")
	if source := number("source"); source != 0 {
		body = []byte(h.file(hostabi.Handle(source)).Content)
	}
	request, err := http.NewRequestWithContext(context.Background(), method, url, bytes.NewReader(body))
	if err != nil || request.URL.Host == "" {
		return nil, &hostabi.Error{Code: hostabi.Invalid, Message: "invalid: the method or the URL is malformed"}
	}
	for header.More() {
		request.Header.Add(header.Text(), header.Text())
	}
	if user := options["user"]; user != "" {
		request.SetBasicAuth(user, options["password"])
	}
	reply := httptest.NewRecorder()
	if aborted := serve(h.rig.HTTP, reply, request); aborted {
		return nil, &hostabi.Error{Code: hostabi.Unavailable, Message: "broken: " + request.URL.Host + " closed the connection before its reply was whole"}
	}
	content := reply.Body.Bytes()
	if target := number("target"); target != 0 {
		h.Write(hostabi.Handle(target), content)
	}
	if _, limited := options["most"]; limited {
		content = content[:min(int64(len(content)), number("most"))]
	}
	var headers hostabi.Fields
	for _, name := range slices.Sorted(maps.Keys(reply.Header())) {
		for _, value := range reply.Header()[name] {
			headers = headers.Text(name).Text(value)
		}
	}
	answer := hostabi.Fields(nil).Int(int64(reply.Code)).Text(http.StatusText(reply.Code)).Text(url).Bytes(headers).Bytes(content)
	return answer.Text("").Int(retryAfter(reply.Header().Get("Retry-After"))), nil
}

// serve lets a handler drop the connection, as under a server, by panicking
// with http.ErrAbortHandler.
func serve(handler http.Handler, reply http.ResponseWriter, request *http.Request) (aborted bool) {
	defer func() {
		recovered := recover()
		if aborted = recovered == any(http.ErrAbortHandler); recovered != nil && !aborted {
			panic(recovered)
		}
	}()
	handler.ServeHTTP(reply, request)
	return false
}

// retryAfter gives milliseconds, or -1.
func retryAfter(text string) int64 {
	if seconds, err := strconv.ParseUint(text, 10, 32); err == nil {
		return int64(seconds) * 1000
	} else if moment, err := http.ParseTime(text); err == nil {
		return max(time.Until(moment).Milliseconds(), 0)
	}
	return -1
}
