package sdk

import (
	"strings"
	"time"

	"github.com/weirflow/weir/hostabi"
)

// Request is an HTTP request. Only URL is required, and the component needs an
// http grant for its host and port.
type Request struct {
	// Method is GET by default.
	Method string
	URL    string
	Header Header
	// Body is sent unless Source is set.
	Body []byte
	// Source is a FlowFile whose content is streamed as the body.
	Source FlowFile
	// Form makes the body multipart/form-data, of these parts.
	Form []FormPart
	// Target is a FlowFile to which the reply's body is streamed. After an
	// error it may hold a part of it, so remove or revert it.
	Target FlowFile
	// Keep, if positive, cuts Response.Body to that many bytes. Without it the
	// body is there whole, up to 16 MiB, unless there is a Target.
	Keep int
	Client
}

// Client is the settings that a component's requests usually share.
type Client struct {
	// The time-outs are for connecting and for each pause in sending and in
	// receiving. The defaults are 5, 15 and 15 seconds.
	ConnectTimeout, WriteTimeout, ReadTimeout time.Duration
	// IdleTimeout and IdleConnections limit the connections that are kept open.
	// The defaults are 5 minutes and 5 to a host; a negative number keeps none.
	IdleTimeout     time.Duration
	IdleConnections int
	// TLS names a property that refers to an SSLContextService.
	TLS string
	// User and Password are for Basic authentication, or with Digest for that.
	User, Password string
	Digest         bool
	NoRedirects    bool
	// Gzip compresses the request's body, and Chunked sends it without a length.
	Gzip, Chunked bool
	// HTTP1 turns HTTP/2 off.
	HTTP1 bool
	// Cookies keeps the servers' cookies until the component stops.
	Cookies bool
}

// FormPart is one part of a form. Its content is that of Source, or else Value.
type FormPart struct {
	Name, Filename, ContentType string
	Value                       string
	Source                      FlowFile
}

// Header is alternating names and values. A name may be repeated.
type Header []string

// Get returns the first value of a name in any letter case, or "".
func (h Header) Get(name string) string {
	for i := 0; i+1 < len(h); i += 2 {
		if len(h[i]) == len(name) && strings.EqualFold(h[i], name) {
			return h[i+1]
		}
	}
	return ""
}

func (h Header) encode() (fields hostabi.Fields) {
	for _, text := range h {
		fields = fields.Text(text)
	}
	return fields
}

// Response is a whole reply, of any status.
type Response struct {
	Status     int
	StatusText string
	// URL is the one that answered, after any redirects.
	URL string
	// Header is sorted by name.
	Header Header
	Body   []byte
	// Peer is the subject of the server's certificate.
	Peer string
	// RetryAfter is the wait that the server asked for, or negative.
	RetryAfter time.Duration
}

// OK reports whether the status is from 200 to 299.
func (r Response) OK() bool { return r.Status/100 == 2 }

// Get fetches a URL with the default settings.
func Get(url string) (Response, error) { return Request{URL: url}.Send() }

// Send makes the request. An error means that no whole reply came. Its message
// starts with the cause and a colon, and holds nothing of the URL but the host.
func (r Request) Send() (Response, error) {
	o := httpOptions(Arguments().Text(r.Method).Text(r.URL).Bytes(r.Header.encode()).Bytes(r.Body))
	o.number("source", int64(r.Source))
	o.number("target", int64(r.Target))
	if r.Keep > 0 || r.Target != 0 {
		o.flag("partial", true)
		o = httpOptions(hostabi.Fields(o).Text("most").Int(int64(max(r.Keep, 0))))
	}
	for _, part := range r.Form {
		o.text("part", string(hostabi.Fields(nil).Text(part.Name).Text(part.Filename).Text(part.ContentType).Text(part.Value).Int(int64(part.Source))))
	}
	r.addTo(&o)
	fields, err := Call("http.request", hostabi.Fields(o))
	if err != nil {
		return Response{}, err
	}
	response := Response{Status: int(fields.Int()), StatusText: fields.Text(), URL: fields.Text()}
	for pairs := hostabi.ReadFields(fields.Bytes()); pairs.More(); {
		response.Header = append(response.Header, pairs.Text())
	}
	response.Body = append([]byte(nil), fields.Bytes()...)
	response.Peer, response.RetryAfter = fields.Text(), time.Duration(fields.Int())*time.Millisecond
	return response, nil
}

func (c Client) addTo(o *httpOptions) {
	o.number("connectTimeout", millis(c.ConnectTimeout))
	o.number("writeTimeout", millis(c.WriteTimeout))
	o.number("readTimeout", millis(c.ReadTimeout))
	o.number("idleTimeout", millis(c.IdleTimeout))
	o.number("idleConnections", int64(c.IdleConnections))
	o.text("tls", c.TLS)
	o.text("user", c.User)
	o.text("password", c.Password)
	o.flag("digest", c.Digest)
	o.flag("gzip", c.Gzip)
	o.flag("chunked", c.Chunked)
	o.flag("http1", c.HTTP1)
	o.flag("cookies", c.Cookies)
	if c.NoRedirects {
		*o = httpOptions(hostabi.Fields(*o).Text("redirects").Int(0))
	}
}

// httpOptions adds named arguments, leaving out those that are zero.
type httpOptions hostabi.Fields

func (o *httpOptions) number(name string, value int64) {
	if value != 0 {
		*o = httpOptions(hostabi.Fields(*o).Text(name).Int(value))
	}
}

func (o *httpOptions) text(name, value string) {
	if value != "" {
		*o = httpOptions(hostabi.Fields(*o).Text(name).Text(value))
	}
}

func (o *httpOptions) flag(name string, set bool) {
	if set {
		o.number(name, 1)
	}
}

// EscapeURL percent-encodes text for a path segment or a query value.
func EscapeURL(text string) string {
	const hex = "0123456789ABCDEF"
	escaped := make([]byte, 0, len(text))
	for _, c := range []byte(text) {
		if 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || strings.IndexByte("-._~", c) >= 0 {
			escaped = append(escaped, c)
		} else {
			escaped = append(escaped, '%', hex[c>>4], hex[c&15])
		}
	}
	return string(escaped)
}
