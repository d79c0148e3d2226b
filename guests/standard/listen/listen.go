// Package listen has the processors that serve HTTP.
package listen

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

// Components lists ListenHTTP, HandleHttpRequest and HandleHttpResponse.
func Components() []sdk.Component {
	return []sdk.Component{listenHTTP(), handleRequest(), handleResponse()}
}

// The properties that both listeners have.
const (
	hostname       = "Hostname"
	port           = "Listening Port"
	sslService     = "SSL Context Service"
	clientAuth     = "Client Authentication"
	headerLimit    = "Request Header Maximum Size"
	formLimit      = "Multipart Request Max Size"
	connections    = "Maximum Connections"
	clientTimeout  = "Client Timeout"
	keepCredential = "Credential Headers Enabled"
)

// The statuses.
const (
	statusOK        = 200
	badRequest      = 400
	forbidden       = 403
	notFound        = 404
	tooLarge        = 413
	unsupportedType = 415
	unavailable     = 503
)

const formType = "multipart/form-data"

func hostnameProperty(extension bool) sdk.Property {
	return sdk.Property{
		Name: hostname, Default: "127.0.0.1", Kind: hostabi.KindAddress, Extension: extension,
		Description: "The address to listen on. The default is for this machine's own clients; 0.0.0.0 opens the port to every network.",
	}
}

func portProperty(name, description string) sdk.Property {
	return sdk.Property{Name: name, Kind: hostabi.KindPort, Expressions: hostabi.ScopeEnvironment, Description: description}
}

func serverProperties() []sdk.Property {
	return []sdk.Property{
		{Name: sslService, Service: hostabi.SSLContextService, Description: "Serves HTTPS with its keystore, and checks clients against its truststore."},
		{Name: "HTTP Protocols", Default: "HTTP_1_1", Allowed: []string{"HTTP_1_1"}, When: kit.When(sslService), Description: "There is no HTTP/2."},
		{Name: headerLimit, Default: "8 KB", Kind: hostabi.KindSize, Description: "The most that a request's first line and headers may take, from 1 to 256 KB. More gets 431."},
		{Name: formLimit, FormerNames: []string{"multipart-request-max-size"}, Default: "1 MB", Kind: hostabi.KindSize, Description: "The largest multipart form. A larger one gets 413."},
		{Name: connections, Default: "1000", Kind: hostabi.KindPositive, Extension: true, Description: "The most open connections, up to 10,000."},
		{Name: clientTimeout, Default: "30 sec", Kind: hostabi.KindDuration, Extension: true, Description: "How long a client may take over its headers, or pause in a body, up to 1 hour."},
	}
}

func validateServer(c sdk.Context) error {
	header, timeout := c.Property(headerLimit).Size(), c.Property(clientTimeout).Duration()
	return errors.Join(
		objectIf(header < 1<<10 || header > 256<<10, headerLimit, "must be from 1 KB to 256 KB"),
		objectIf(c.Property(connections).Int() > 10_000, connections, "must not exceed 10000"),
		objectIf(timeout <= 0 || timeout > time.Hour, clientTimeout, "must be above 0 and at most 1 hour"),
	)
}

func objectIf(wrong bool, property, problem string) error {
	if !wrong {
		return nil
	}
	return errors.New("property " + strconv.Quote(property) + " " + problem)
}

func readServer(c sdk.Context, portName string) (sdk.Server, error) {
	number, err := c.Property(portName).ParseInt()
	return sdk.Server{
		Address: c.Property(hostname).Text, Port: int(number), TLS: sslService,
		HeaderBytes: c.Property(headerLimit).Size(), Connections: c.Property(connections).Int(), Timeout: c.Property(clientTimeout).Duration(),
	}, kit.About("property "+strconv.Quote(portName), err)
}

// source is what a started listener does around its requests.
type source struct {
	// closed has the ports that this instance has not seen open.
	closed []sdk.Server
	// handle makes a request's FlowFiles, or refuses it.
	handle     func(sdk.Session, *sdk.Incoming) error
	reported   string
	reportedAt time.Time
}

func (l *source) trigger(s sdk.Session) error {
	const retry, untilWoken = time.Second, 24 * time.Hour
	if l.open(s) {
		s.PollAfter(untilWoken)
	} else {
		s.PollAfter(retry)
	}
	for r := new(sdk.Incoming); s.NextRequest(r); {
		if err := l.handle(s, r); err != nil {
			if err := r.Answer(refusalFor(s, r, err)); err != nil {
				return err
			}
		}
	}
	return nil
}

// open repeats a failure only once its bulletin has lapsed.
func (l *source) open(s sdk.Session) bool {
	const bulletinLife = 5 * time.Minute
	for ; len(l.closed) > 0; l.closed = l.closed[1:] {
		if err := s.Listen(l.closed[0]); err != nil {
			if err.Error() != l.reported || time.Since(l.reportedAt) > bulletinLife {
				l.reported, l.reportedAt = err.Error(), time.Now()
				s.Error(l.reported + " (it keeps trying)")
			}
			return false
		}
	}
	return true
}

// refusal is an error with a status of its own.
type refusal struct {
	status int
	reason string
}

func (r refusal) Error() string { return r.reason }

// refusalFor takes an error of the host's for a fault in the request.
func refusalFor(s sdk.Session, r *sdk.Incoming, err error) sdk.Reply {
	refused, known := errors.AsType[refusal](err)
	if !known {
		if refused = (refusal{badRequest, err.Error()}); errors.Is(err, hostabi.Limit) {
			refused.status = tooLarge
		}
	}
	const longest = 1000
	reason := s.Mask(refused.reason)
	reason = strings.ToValidUTF8(reason[:min(len(reason), longest)], "")
	if refused.status != notFound {
		s.Warn("a request from " + r.RemoteAddress + " gets " + strconv.Itoa(refused.status) + ": " + reason)
	}
	return sdk.Reply{Status: refused.status, Header: sdk.Header{"Content-Type", "text/plain; charset=utf-8"}, Body: reason + "\n"}
}

func matches(pattern, text string) (bool, error) {
	found, err := kit.Matching(pattern, []string{text}, true)
	return len(found) > 0, err
}

func hasType(contentType, wanted string) bool {
	name, _, _ := strings.Cut(contentType, ";")
	name = strings.TrimSpace(name)
	return len(name) == len(wanted) && strings.EqualFold(name, wanted)
}

var credentialWords = []string{"authorization", "cookie", "token", "secret", "password", "api-key", "api_key", "apikey"}

// isCredential tells the headers that would leave a secret on disk and in logs.
func isCredential(header string) bool {
	lower := strings.ToLower(header)
	return slices.ContainsFunc(credentialWords, func(word string) bool { return strings.Contains(lower, word) })
}

func credentialProperty(description string) sdk.Property {
	return sdk.Property{Name: keepCredential, Kind: hostabi.KindBoolean, Default: "false", NiFiDefault: "true", Extension: true, Description: description}
}

// setHeaders gives a repeated header its first value, as NiFi does.
func setHeaders(file sdk.FlowFile, prefix string, header sdk.Header, wanted func(name string) bool) {
	for i := len(header) - 2; i >= 0; i -= 2 {
		if strings.TrimSpace(header[i]) != "" && (wanted == nil || wanted(header[i])) {
			file.SetAttribute(prefix+header[i], header[i+1])
		}
	}
}

var formAttributes = []sdk.Attribute{
	{Name: "http.multipart.name", Description: "For a part of a form, its name. Also http.multipart.filename, .content.type and .size."},
	{Name: "http.multipart.fragments.sequence.number", Description: "Its place, from 1, among http.multipart.fragments.total.number."},
	{Name: "http.headers.multipart.NAME", Description: "Each of its headers."},
}

// formPart is a FlowFile that was made of a part.
type formPart struct {
	sdk.FlowFile
	name string
}

// openParts refuses a small request that would cost much, by having many parts
// which each get many attributes.
func openParts(body sdk.FlowFile, contentType string, attributesEach int) (int64, error) {
	const mostWork = 100_000_000 // setting an attribute passes over the others
	count, err := body.OpenParts(contentType)
	if each := int64(attributesEach); count > 1 && count*each*each > mostWork {
		return 0, refusal{tooLarge, "the request has too many parts for so many headers and parameters"}
	}
	return count, err
}

// splitForm replaces a FlowFile with one for each part of its content.
func splitForm(s sdk.Session, form sdk.FlowFile, contentType string, limit int64, attributesEach int) ([]formPart, error) {
	defer form.Remove()
	if form.Seal(); form.Size() > limit {
		return nil, refusal{tooLarge, "the form is larger than the limit of " + strconv.FormatInt(limit, 10) + " bytes"}
	}
	count, err := openParts(form, contentType, attributesEach)
	if err != nil {
		return nil, err
	}
	parts := make([]formPart, count)
	for i := range parts {
		file := s.Create()
		part := nextPart(s, file)
		file.Seal()
		setHeaders(file, "http.headers.multipart.", part.Header, nil)
		kit.SetNumber(file, "http.multipart.size", file.Size())
		setUnlessEmpty(file, "http.multipart.content.type", part.Header.Get("Content-Type"))
		setUnlessEmpty(file, "http.multipart.name", part.Name)
		setUnlessEmpty(file, "http.multipart.filename", part.Filename)
		kit.SetNumber(file, "http.multipart.fragments.sequence.number", int64(i+1))
		kit.SetNumber(file, "http.multipart.fragments.total.number", count)
		parts[i] = formPart{file, part.Name}
	}
	return parts, nil
}

// nextPart cannot fail for a part that OpenParts has counted.
func nextPart(s sdk.Session, into sdk.FlowFile) sdk.Part {
	part, err := s.NextPart(into)
	if err != nil {
		panic(err)
	}
	return part
}

func setUnlessEmpty(file sdk.FlowFile, key, value string) {
	if value != "" {
		file.SetAttribute(key, value)
	}
}
