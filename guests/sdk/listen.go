package sdk

import (
	"strings"
	"time"

	"github.com/weirflow/weir/hostabi"
)

// Server is a port on which the host takes HTTP requests for a source. The
// component needs a listen grant for its address and port.
type Server struct {
	Address string
	Port    int
	// Routes are tried in order. A request that matches none gets 404 or 405.
	Routes []Route
	// TLS names a property that refers to an SSLContextService. Clients says
	// whether they must show a certificate: none, want, need or auto.
	TLS, Clients string
	// The limits have the defaults of docs/listening.md if zero.
	HeaderBytes, Connections, Queued int64
	Timeout                          time.Duration
}

// Route matches a path, or any if that is empty, and the methods, or any if
// there are none.
type Route struct {
	Path    string
	Methods []string
	// Reply, if it has a status, is sent by the host, even under back pressure.
	// Otherwise the request comes to [Session.NextRequest].
	Reply Reply
}

// Reply is an answer to a request. Its header and its body may have 32 KiB each.
type Reply struct {
	Status int
	Header Header
	Body   string
}

func (r Reply) appendTo(fields hostabi.Fields) hostabi.Fields {
	return fields.Int(int64(r.Status)).Bytes(r.Header.encode()).Text(r.Body)
}

// Listen opens a port until the processor stops, unless it has it open. Each
// request then brings a trigger.
func (Session) Listen(server Server) error {
	o := httpOptions(Arguments().Text(server.Address).Int(int64(server.Port)))
	for _, route := range server.Routes {
		fields := hostabi.Fields(nil).Text(route.Path).Text(strings.Join(route.Methods, " "))
		if route.Reply.Status != 0 {
			fields = route.Reply.appendTo(fields)
		}
		o.text("route", string(fields))
	}
	o.text("tls", server.TLS)
	o.text("clients", server.Clients)
	o.number("headerBytes", server.HeaderBytes)
	o.number("connections", server.Connections)
	o.number("queued", server.Queued)
	o.number("timeout", millis(server.Timeout))
	_, err := Call("http.listen", hostabi.Fields(o))
	return err
}

// Incoming is a request that has arrived whole. Its session must answer or park it.
type Incoming struct {
	number int64
	Method string
	// RawPath and Query are as the client sent them. Path is decoded and cleaned.
	RawPath, Path, Query string
	Protocol             string
	// Header has the client's order and, but for standard names, its letter case.
	Header                                 Header
	RemoteAddress, LocalAddress, LocalPort string
	TLS                                    bool
	// Subject and Issuer are those of the client's certificate, if it showed one.
	Subject, Issuer string
	// AlternativeNames has the type and the value of each that the certificate lists.
	AlternativeNames []string
}

// NextRequest takes a request. It reports false when the host ends the batch.
func (Session) NextRequest(into *Incoming) bool {
	answer, err := callRaw("http.next", nil)
	if err != nil {
		panic(err)
	}
	if len(answer) == 0 {
		return false
	}
	// One copy backs every text.
	f := hostabi.ReadFields(append([]byte(nil), answer...))
	*into = Incoming{
		number: f.Int(), Method: keep(&f), RawPath: keep(&f), Path: keep(&f), Query: keep(&f), Protocol: keep(&f),
		Header: keepAll(f.Bytes()), RemoteAddress: keep(&f), LocalAddress: keep(&f), LocalPort: keep(&f), TLS: f.Bool(),
	}
	if names := keepAll(f.Bytes()); len(names) > 0 {
		into.Subject, into.Issuer, into.AlternativeNames = names[0], names[1], names[2:]
	}
	return true
}

// ReadBody makes the body a FlowFile's new content. It can be done once.
func (r *Incoming) ReadBody(into FlowFile) {
	mustCall("http.body", Arguments().Int(r.number).Int(int64(into)))
}

// Answer replies once the session is on disk. After a rollback the client gets 503.
func (r *Incoming) Answer(reply Reply) error {
	_, err := Call("http.answer", reply.appendTo(Arguments().Int(r.number)))
	return err
}

// Park leaves the answer to [FlowFile.Respond], and gives the identifier for
// that. The property refers to an HttpContextMap.
func (r *Incoming) Park(property string) (string, error) {
	fields, err := Call("http.park", Arguments().Int(r.number).Text(property))
	return fields.Text(), err
}

// Respond answers a parked request with the FlowFile's content. With FlowFile
// 0, the body is the reply's own.
func (f FlowFile) Respond(property, identifier string, reply Reply) error {
	_, err := Call("http.respond", reply.appendTo(Arguments().Text(property).Text(identifier).Int(int64(f))))
	return err
}

// Part describes a part of a form, or a FlowFile of a package.
type Part struct {
	Name, Filename string
	// Header is the headers of the former, or the attributes of the latter.
	Header Header
}

// OpenParts checks content of the type multipart/form-data or
// application/flowfile-v3, and counts its parts.
func (f FlowFile) OpenParts(contentType string) (int64, error) {
	fields, err := Call("http.parts", Arguments().Int(int64(f)).Text(contentType))
	return fields.Int(), err
}

// NextPart makes the next of those parts a FlowFile's new content.
func (Session) NextPart(into FlowFile) (Part, error) {
	f, err := callAndKeep("http.next_part", Arguments().Int(int64(into)))
	return Part{Name: keep(&f), Filename: keep(&f), Header: keepAll(f.Bytes())}, err
}
