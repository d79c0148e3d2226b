package web

import (
	"errors"
	"strings"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

// The properties of GetHTTP and PostHTTP.
const (
	plainURL      = "URL"
	plainUser     = "Username"
	plainPassword = "Password"
	plainAgent    = "User Agent"
	dataTimeout   = "Data Timeout"

	filename        = "Filename"
	acceptType      = "Accept Content-Type"
	followRedirects = "Follow Redirects"
	cookiePolicy    = "Redirect Cookie Policy"
)

func plainProperties(scope hostabi.Scope, others ...sdk.Property) []sdk.Property {
	return append([]sdk.Property{
		{Name: plainURL, Required: true, Kind: hostabi.KindURL, Expressions: scope, Description: "The http or https URL."},
		sslProperty(),
		{Name: plainUser, Description: "The user for Basic authentication."},
		{Name: plainPassword, Sensitive: true, Description: "That user's password."},
		timeProperty(connectionTimeout, "30 sec", "The longest time to resolve the name, connect and set up TLS."),
		timeProperty(dataTimeout, "30 sec", "The longest pause in the request or the reply."),
		{Name: plainAgent, Description: "The User-Agent header. Unset, it is Weir."},
	}, others...)
}

// plainRequest has what every request of a GetHTTP or a PostHTTP shares.
func plainRequest(c sdk.Context) sdk.Request {
	pause := timeoutOf(c, dataTimeout)
	r := sdk.Request{Keep: 1, Client: sdk.Client{
		ConnectTimeout: timeoutOf(c, connectionTimeout), ReadTimeout: pause, WriteTimeout: pause, TLS: sslContextService,
		User: c.Property(plainUser).Text, Password: c.Property(plainPassword).Text, NoRedirects: true,
	}}
	r.Header = withHeader(nil, "User-Agent", c.Property(plainAgent).Text)
	return r
}

// withHeader leaves a blank value out, and the given header as it was.
func withHeader(header sdk.Header, name, value string) sdk.Header {
	if value = strings.TrimSpace(value); value == "" {
		return header
	}
	return append(header[:len(header):len(header)], name, value)
}

func getHTTP() sdk.Processor {
	return sdk.Processor{
		Descriptor: sdk.Descriptor{
			Type: "GetHTTP", FormerTypes: kit.NiFiClass("GetHTTP"),
			Summary: "Polls a URL, and makes a FlowFile unless the server says that nothing has changed. It is from NiFi 1; InvokeHTTP does more.",
			Input:   hostabi.InputForbidden, Generator: true, Serial: true, Needs: needsHTTP,
			Properties: plainProperties(hostabi.ScopeEnvironment,
				sdk.Property{Name: filename, Required: true, Expressions: hostabi.ScopeEnvironment, Exposed: true, Description: "The FlowFile's filename."},
				sdk.Property{Name: acceptType, Description: "The Accept header."},
				kit.Flag(followRedirects, false, "Whether to follow up to 10 redirects, within the grants."),
				sdk.Property{
					Name: cookiePolicy, FormerNames: []string{"redirect-cookie-policy"}, Default: "default", Allowed: []string{"default", "standard", "ignore"},
					Description: "Unless it is ignore, a processor that follows redirects keeps cookies until it stops.",
				},
			),
			Dynamic:       &sdk.Dynamic{Description: "A header to send.", Expressions: hostabi.ScopeEnvironment},
			Relationships: []sdk.Relationship{{Name: sdk.Success, Description: "The body of a reply from 200 to 299, other than 204."}},
			Writes: []sdk.Attribute{
				{Name: "filename", Description: "That of the property."},
				{Name: "mime.type", Description: "The reply's Content-Type."},
				{Name: "gethttp.remote.source", Description: "The URL's host."},
			},
		},
		Validate: func(c sdk.Context) error { return checkHeaderNames(c.DynamicProperties()) },
		Start: func(c sdk.Context) (sdk.Trigger, error) {
			r := plainRequest(c)
			r.Header = withHeader(r.Header, "Accept", c.Property(acceptType).Text)
			r.NoRedirects = !c.Property(followRedirects).Bool()
			r.Cookies = !r.NoRedirects && c.Property(cookiePolicy).Text != "ignore"
			return func(s sdk.Session) error { return get(s, r) }, nil
		},
	}
}

// validators pairs what a reply says of its version with how a request asks for a newer one.
var validators = [...]struct{ reply, request string }{{"ETag", "If-None-Match"}, {"Last-Modified", "If-Modified-Since"}}

// stateRequest keeps a hash of the request that the stored validators belong to.
// The request itself may hold secrets.
const stateRequest = "request"

func get(s sdk.Session, r sdk.Request) error {
	const noContent, notModified = 204, 304
	e := &evaluator{}
	r.URL = e.url(plainURL, false)
	for _, name := range s.DynamicProperties() {
		r.Header = withHeader(r.Header, name, e.text(name))
	}
	name, identity := e.text(filename), sdk.FlowFile(0).Evaluate("${it:hash('SHA-256')}", "it", r.URL+"\n"+r.User+"\n"+r.Header.Get("Accept"))
	if err := errors.Join(e.err, identity.Err); err != nil {
		return err
	}
	if stored, _ := s.State(stateRequest); stored == identity.Text {
		for _, v := range validators {
			version, _ := s.State(v.reply)
			r.Header = withHeader(r.Header, v.request, version)
		}
	}
	file := s.Create()
	r.Target = file
	reply, err := r.Send()
	switch {
	case err != nil, reply.Status == notModified, reply.Status == noContent:
		s.Yield()
	case !reply.OK():
		backOff(s, r.URL, reply)
	default:
		file.SetAttribute("filename", name)
		file.SetAttribute("gethttp.remote.source", hostOf(r.URL))
		if kind := reply.Header.Get("Content-Type"); kind != "" {
			file.SetAttribute("mime.type", kind)
		}
		file.Note("RECEIVE", shownURL(r.URL, s.IsSensitive(plainURL)))
		file.Transfer(sdk.Success)
		for _, v := range validators {
			err = errors.Join(err, s.SetState(v.reply, reply.Header.Get(v.reply)))
		}
		return errors.Join(err, s.SetState(stateRequest, identity.Text))
	}
	file.Remove()
	return err
}

func hostOf(url string) string {
	_, host, _ := strings.Cut(originOf(url), "://")
	if colon := strings.LastIndexByte(host, ':'); colon > strings.LastIndexByte(host, ']') {
		return host[:colon]
	}
	return host
}
