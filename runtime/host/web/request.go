package web

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/flow"
)

const (
	// mostBodyBytes is the most that passes through an answer, not to a FlowFile.
	mostBodyBytes   = 16 << 20
	mostHeaderBytes = 1 << 20
	mostURLBytes    = 64 << 10
	mostRedirects   = 20
	mostParts       = 1000
)

// request is the arguments of http.request.
type request struct {
	method string
	url    *url.URL
	header http.Header
	// spellings has the names of headers that were not given in canonical form.
	spellings []string
	body      body
	target    hostabi.Handle
	// most bounds the body in the answer. With partial, a longer one is cut.
	most    int64
	partial bool

	connectTimeout, writeTimeout, readTimeout time.Duration
	redirects                                 int64
	user, password                            string
	digest                                    bool
	pool                                      clientKey
}

func readRequest(in *hostabi.FieldReader) (*request, error) {
	r := &request{
		most: mostBodyBytes, redirects: 10, header: http.Header{},
		connectTimeout: 5 * time.Second, writeTimeout: 15 * time.Second, readTimeout: 15 * time.Second,
		pool: clientKey{idleTimeout: 5 * time.Minute, idleConnections: 5},
	}
	method, address, header := in.Text(), in.Text(), in.Bytes()
	r.body.bytes = in.Bytes()
	for in.More() {
		if err := r.readOption(in.Text(), in); err != nil {
			return nil, err
		}
	}
	if err := in.Err(); err != nil {
		return nil, err
	}
	r.method = strings.ToUpper(cmp.Or(strings.TrimSpace(method), http.MethodGet))
	if !httpguts.ValidHeaderFieldName(r.method) || r.method == http.MethodConnect || len(r.method) > 64 {
		return nil, fmt.Errorf("%.40q is not a method that can be sent", method)
	}
	var err error
	if r.url, err = parseURL(address); err != nil {
		return nil, err
	}
	if login := r.url.User; login != nil && r.user == "" {
		r.user = login.Username()
		r.password, _ = login.Password()
	}
	r.url.User = nil
	if strings.Contains(r.user, ":") && !r.digest {
		return nil, errors.New("a user name for Basic authentication cannot have a colon")
	}
	return r, ReadHeader(header, r.addHeader)
}

func (r *request) readOption(name string, in *hostabi.FieldReader) error {
	duration := func() time.Duration {
		const longest = 24 * time.Hour
		if millis := in.Int(); millis > 0 && millis < longest.Milliseconds() {
			return time.Duration(millis) * time.Millisecond
		}
		return longest
	}
	switch name {
	case "source":
		r.body.source = in.Handle()
	case "target":
		r.target = in.Handle()
	case "most":
		r.most = min(max(in.Int(), 0), mostBodyBytes)
	case "partial":
		r.partial = in.Bool()
	case "part":
		return r.body.readPart(in.Bytes())
	case "gzip":
		r.body.gzip = in.Bool()
	case "chunked":
		r.body.chunked = in.Bool()
	case "connectTimeout":
		r.connectTimeout = duration()
	case "writeTimeout":
		r.writeTimeout = duration()
	case "readTimeout":
		r.readTimeout = duration()
	case "redirects":
		r.redirects = min(in.Int(), mostRedirects)
	case "user":
		r.user = in.Text()
	case "password":
		r.password = in.Text()
	case "digest":
		r.digest = in.Bool()
	case "tls":
		r.pool.tlsProperty = in.Text()
	case "http1":
		r.pool.http1 = in.Bool()
	case "cookies":
		r.pool.cookies = in.Bool()
	case "idleTimeout":
		r.pool.idleTimeout = duration()
	case "idleConnections":
		r.pool.idleConnections = int(min(max(in.Int(), 0), mostIdleConnections))
	default:
		return fmt.Errorf("there is no option %.40q", name)
	}
	return nil
}

// framingHeaders describe one connection or message, which only the host may do.
var framingHeaders = []string{"Connection", "Content-Length", "Keep-Alive", "Proxy-Connection", "Te", "Trailer", "Transfer-Encoding", "Upgrade"}

// transportHeaders are looked up by net/http under these very spellings.
var transportHeaders = []string{"Host", "User-Agent", "Expect", "Idempotency-Key", "X-Idempotency-Key"}

func (r *request) addHeader(name, value string) {
	r.header.Add(name, value)
	if canonical := http.CanonicalHeaderKey(name); canonical != name && !slices.Contains(transportHeaders, canonical) {
		r.spellings = append(r.spellings, name)
	}
}

// respell gives names the letter case that the guest wrote, since a receiver
// such as ListenHTTP turns them into attributes.
func (r *request) respell(header http.Header) {
	for _, name := range r.spellings {
		if values := header.Values(name); values != nil {
			header.Del(name)
			header[name] = values
		}
	}
}

// ReadHeader checks a guest's field list of names and values, and passes on all
// but those that frame a message.
func ReadHeader(encoded []byte, add func(name, value string)) error {
	if len(encoded) > mostHeaderBytes {
		return fail(causeLimit, "the headers are larger than 1 MiB")
	}
	pairs := hostabi.ReadFields(encoded)
	for pairs.More() {
		name, value := pairs.Text(), pairs.Text()
		if !httpguts.ValidHeaderFieldName(name) {
			return fmt.Errorf("%.100q cannot be the name of a header", name)
		}
		if !httpguts.ValidHeaderFieldValue(value) {
			return fmt.Errorf("the value of the header %.100q has a line break or another control character", name)
		}
		if !slices.Contains(framingHeaders, http.CanonicalHeaderKey(name)) {
			add(name, value)
		}
	}
	return pairs.Err()
}

// parseURL also encodes what cannot stand in a query, such as a space, which
// net/url would send as it is.
func parseURL(text string) (*url.URL, error) {
	if len(text) > mostURLBytes {
		return nil, fail(causeLimit, "the URL is longer than 64 KiB")
	}
	parsed, err := flow.ParseURL(text)
	if err != nil {
		return nil, err
	}
	var query []byte
	for _, c := range []byte(parsed.RawQuery) {
		if c <= ' ' || c > '~' || strings.IndexByte(`"<>`, c) >= 0 {
			query = fmt.Appendf(query, "%%%02X", c)
		} else {
			query = append(query, c)
		}
	}
	parsed.RawQuery = string(query)
	return parsed, nil
}
