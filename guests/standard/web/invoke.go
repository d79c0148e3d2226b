package web

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
)

// invoker is a started InvokeHTTP.
type invoker struct {
	client sdk.Client
	// headers and fields name user-named properties.
	headers, fields []string
	pattern         string
	rateLimited     string
	keep            int

	sendsBody, sendsFilename, sendsDate, encodesURL bool
	toAttribute, ignoresBody, alwaysResponds        bool
	namesByURL, copiesHeaders, penalizes, secretURL bool
}

func startInvoke(c sdk.Context) (sdk.Trigger, error) {
	v := &invoker{
		client: sdk.Client{
			ConnectTimeout:  timeoutOf(c, connectionTimeout),
			ReadTimeout:     timeoutOf(c, readTimeout),
			WriteTimeout:    timeoutOf(c, writeTimeout),
			IdleTimeout:     timeoutOf(c, idleTimeout),
			IdleConnections: int(cmp.Or(c.Property(idleConnections).Int(), -1)),
			TLS:             sslContextService,
			User:            c.Property(username).Text,
			Password:        c.Property(password).Text,
			Digest:          c.Property(digestEnabled).Bool(),
			NoRedirects:     !c.Property(redirectsEnabled).Bool(),
			Gzip:            c.Property(contentEncoding).Text == "GZIP",
			Chunked:         c.Property(chunkedEnabled).Bool(),
			HTTP1:           c.Property(http2Disabled).Bool(),
			Cookies:         c.Property(cookieStrategy).Text == "ACCEPT_ALL",
		},
		pattern:        strings.TrimSpace(c.Property(attributePattern).Text),
		rateLimited:    c.Property(rateLimitRoute).Text,
		keep:           int(c.Property(bodyAttributeSize).Int()),
		sendsBody:      c.Property(bodyEnabled).Bool(),
		sendsFilename:  c.Property(formFilename).Bool(),
		encodesURL:     c.Property(urlEncoding).Bool(),
		sendsDate:      c.Property(dateEnabled).Bool(),
		toAttribute:    c.Property(bodyAttributeName).IsSet,
		ignoresBody:    c.Property(bodyIgnored).Bool(),
		alwaysResponds: c.Property(alwaysRespond).Bool(),
		namesByURL:     c.Property(namingStrategy).Text == "URL_PATH",
		copiesHeaders:  c.Property(headersToRequest).Bool(),
		penalizes:      c.Property(penalizeNoRetry).Bool(),
		secretURL:      c.IsSensitive(httpURL),
	}
	v.headers, v.fields = splitDynamic(c)
	return v.trigger, nil
}

// timeoutOf takes 0 for none, as NiFi does. The host's wait limit still holds.
func timeoutOf(c sdk.Context, property string) time.Duration {
	return cmp.Or(c.Property(property).Duration(), 24*time.Hour)
}

func (v *invoker) trigger(s sdk.Session) error {
	took := false
	for file, ok := s.Get(); ok; file, ok = s.Get() {
		took = true
		v.invoke(s, file)
	}
	if took || !s.IsSource() {
		return nil
	}
	return v.poll(s)
}

// evaluator reads properties for a FlowFile and remembers the first failure.
type evaluator struct {
	file sdk.FlowFile
	err  error
}

func (e *evaluator) text(property string) string { return e.check(property, e.file.Property(property)) }

func (e *evaluator) check(property string, value sdk.Value) string {
	if e.err == nil && value.Err != nil {
		e.err = errors.New("invalid: " + property + ": " + value.Err.Error())
	}
	return value.Text
}

func (e *evaluator) url(property string, encoded bool) string {
	if encoded {
		return strings.TrimSpace(e.check(property, e.file.PropertyURL(property)))
	}
	return strings.TrimSpace(e.text(property))
}

func hasBody(method string) bool { return method == "POST" || method == "PUT" || method == "PATCH" }

// request builds the request for a FlowFile, which is 0 when polling.
func (v *invoker) request(e *evaluator) sdk.Request {
	r := sdk.Request{
		Method: strings.ToUpper(strings.TrimSpace(e.text(httpMethod))),
		URL:    e.url(httpURL, v.encodesURL),
		Client: v.client, Keep: v.keep,
	}
	if r.Method == "" && e.err == nil {
		e.err = errors.New("invalid: " + httpMethod + " is blank")
	}
	addUnlessSet := func(name, value string) {
		if value != "" && r.Header.Get(name) == "" {
			r.Header = append(r.Header, name, value)
		}
	}
	for _, name := range v.headers {
		r.Header = append(r.Header, name, e.text(name))
	}
	if hasBody(r.Method) && e.file != 0 {
		addUnlessSet("Content-Type", v.setBody(&r, e))
	}
	addUnlessSet("User-Agent", strings.TrimSpace(e.text(userAgent)))
	if v.sendsDate {
		addUnlessSet("Date", time.Now().UTC().Format("Mon, 02 Jan 2006 15:04:05 GMT"))
	}
	if v.pattern != "" && e.file != 0 {
		names, attributes, err := kit.MatchingAttributes(e.file, v.pattern)
		e.err = cmp.Or(e.err, kit.About("invalid: "+attributePattern, err))
		for _, name := range names {
			if name != "path" && !strings.HasPrefix(name, attributePrefix) {
				addUnlessSet(strings.TrimSpace(name), strings.TrimSpace(attributes[name]))
			}
		}
	}
	return r
}

// setBody gives the type of a body that is not a form.
func (v *invoker) setBody(r *sdk.Request, e *evaluator) string {
	for _, field := range v.fields {
		r.Form = append(r.Form, sdk.FormPart{Name: field[len(formFieldPrefix):], Value: e.text(field)})
	}
	if !v.sendsBody {
		return ""
	}
	content := sdk.FormPart{Name: e.text(formName), Source: e.file, ContentType: cmp.Or(strings.TrimSpace(e.text(contentType)), "application/octet-stream")}
	if content.Name == "" && r.Form == nil {
		r.Source = e.file
		return content.ContentType
	}
	if v.sendsFilename {
		content.Filename = e.file.Attribute("filename")
	}
	r.Form = append(r.Form, content)
	return ""
}
