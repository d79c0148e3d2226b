package listen

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

const (
	contextMap   = "HTTP Context Map"
	allowedPaths = "Allowed Paths"
	urlCharset   = "Default URL Character Set"
	moreMethods  = "Additional HTTP Methods"
	queueSize    = "Container Queue Size"
	parameters   = "Parameters to Attributes"

	contextID = "http.context.identifier"
)

var (
	usualMethods = []string{"GET", "POST", "PUT", "DELETE"}
	allMethods   = append(usualMethods[:len(usualMethods):len(usualMethods)], "HEAD", "OPTIONS")
	clientModes  = map[string]string{"No Authentication": "none", "Want Authentication": "want", "Need Authentication": "need"}
)

func contextMapProperty() sdk.Property {
	return sdk.Property{Name: contextMap, Required: true, Service: hostabi.HTTPContextMap, Description: "The service in which requests wait for their answer."}
}

func handleRequest() sdk.Processor {
	main := portProperty(port, "The port to listen on.")
	main.Default = "80"
	properties := []sdk.Property{
		hostnameProperty(false), main, contextMapProperty(),
		{Name: allowedPaths, Kind: hostabi.KindRegex, Description: "A request whose whole path does not match gets 404."},
	}
	for _, method := range allMethods {
		properties = append(properties, kit.Flag("Allow "+method, slices.Contains(usualMethods, method), "Whether "+method+" is taken, rather than refused with 405."))
	}
	return sdk.Processor{
		Descriptor: sdk.Descriptor{
			Type: "HandleHttpRequest", FormerTypes: kit.NiFiClass("HandleHttpRequest"),
			Summary: "Turns each HTTP request into a FlowFile, which HandleHttpResponse later answers.",
			Input:   hostabi.InputForbidden, Needs: []hostabi.Need{hostabi.NeedListen},
			Properties: slices.Concat(properties, []sdk.Property{
				{Name: moreMethods, Description: "Other methods to take, with commas between them."},
				{Name: urlCharset, Default: "UTF-8", Kind: hostabi.KindCharset, Description: "That of the query, unless the request's Content-Type names one."},
				{Name: parameters, FormerNames: []string{"parameters-to-attributes"}, Description: "Names, with commas between them, to look for in the query and in a form of up to 64 KB."},
				credentialProperty("Whether headers that hold a credential, and cookies, become attributes too."),
				{
					Name: queueSize, FormerNames: []string{"container-queue-size"}, Default: "1000", NiFiDefault: "50", Kind: hostabi.KindPositive,
					Description: "How many requests may wait to become FlowFiles. Any more get 503.",
				},
			}, serverProperties(), []sdk.Property{{
				Name: clientAuth, Default: "No Authentication", Allowed: []string{"No Authentication", "Want Authentication", "Need Authentication"}, When: kit.When(sslService),
				Description: "Whether clients may or must show a certificate.",
			}}),
			Relationships: []sdk.Relationship{{Name: sdk.Success, Description: "The request's body, or each part of a form."}},
			Writes: append([]sdk.Attribute{
				{Name: contextID, Description: "What HandleHttpResponse finds the request by. The parts of a form share it."},
				{Name: "mime.type", Description: "The request's Content-Type, whose character set is in http.character.encoding."},
				{Name: "http.method", Description: "The method. The version is in http.protocol."},
				{Name: "http.request.uri", Description: "The path as it was sent. It is decoded in http.servlet.path, and has its host in http.request.url."},
				{Name: "http.query.string", Description: "The query, decoded."},
				{Name: "http.query.param.NAME", Description: "The last value of each parameter in the query."},
				{Name: "http.param.NAME", Description: "The first value of each parameter that was asked for."},
				{Name: "http.headers.NAME", Description: "The first value of each header. Standard names are spelled as in Content-Type, and others as they came."},
				{Name: "http.cookie.NAME.value", Description: "Each cookie, if credentials are enabled."},
				{Name: "http.remote.addr", Description: "The client's address, as is http.remote.host."},
				{Name: "http.local.addr", Description: "The server's address, as is http.local.name."},
				{Name: "http.server.name", Description: "The host that the client asked for, with its port in http.server.port."},
				{Name: "http.locale", Description: "The first language that the client accepts."},
				{Name: "http.subject.dn", Description: "The subject of the client's certificate, with http.issuer.dn and http.certificate.sans.N.name and .nameType."},
			}, formAttributes...),
		},
		Validate: validateServer,
		Start:    startRequests,
	}
}

// requests is a started HandleHttpRequest.
type requests struct {
	paths, charset string
	parameters     []string
	formLimit      int64
	credentials    bool
}

func commaList(text string) []string {
	var items []string
	for item := range strings.SplitSeq(text, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

func startRequests(c sdk.Context) (sdk.Trigger, error) {
	v := &requests{
		paths: c.Property(allowedPaths).Text, charset: c.Property(urlCharset).Text, parameters: commaList(c.Property(parameters).Text),
		formLimit: c.Property(formLimit).Size(), credentials: c.Property(keepCredential).Bool(),
	}
	methods := commaList(strings.ToUpper(c.Property(moreMethods).Text))
	for _, method := range allMethods {
		if c.Property("Allow " + method).Bool() {
			methods = append(methods, method)
		}
	}
	server, err := readServer(c, port)
	server.Routes, server.Clients, server.Queued = []sdk.Route{{Methods: methods}}, clientModes[c.Property(clientAuth).Text], c.Property(queueSize).Int()
	if len(methods) == 0 {
		server.Routes[0].Reply.Status = 405
	}
	return (&source{closed: []sdk.Server{server}, handle: v.handle}).trigger, err
}

func (v *requests) handle(s sdk.Session, r *sdk.Incoming) error {
	if v.paths != "" {
		if allowed, _ := matches(v.paths, r.Path); !allowed {
			return refusal{notFound, "there is nothing at this path"}
		}
	}
	contentType := r.Header.Get("Content-Type")
	_, declared, _ := strings.Cut(strings.ToLower(contentType), "charset=")
	declared, _, _ = strings.Cut(declared, ";")
	declared = strings.ToUpper(strings.Trim(declared, `" `))
	text := decoder(cmp.Or(declared, v.charset))
	if strings.Count(r.Query, "&") >= mostPairs {
		return refusal{badRequest, "the query has more than " + strconv.Itoa(mostPairs) + " parameters"}
	}
	query, queryText := text.pairs(r.Query), text.unescape(r.Query)

	body := s.Create()
	r.ReadBody(body)
	files := []formPart{{FlowFile: body}}
	if hasType(contentType, formType) {
		var err error
		each := (len(query)+len(r.Header))/2 + 3*strings.Count(r.Header.Get("Cookie"), ";")
		if files, err = splitForm(s, body, contentType, v.formLimit, each); err != nil {
			return err
		} else if len(files) == 0 {
			return refusal{badRequest, "the form has no parts"}
		}
	}
	id, err := r.Park(contextMap)
	if err != nil {
		for _, file := range files {
			file.Remove()
		}
		return refusal{unavailable, err.Error()}
	}
	asked := v.askedFor(query, files, contentType, text)
	for _, file := range files {
		file.SetAttribute(contextID, id)
		setUnlessEmpty(file.FlowFile, "mime.type", contentType)
		setUnlessEmpty(file.FlowFile, "http.character.encoding", declared)
		setUnlessEmpty(file.FlowFile, "http.query.string", queryText)
		for i := 0; i < len(query); i += 2 {
			file.SetAttribute("http.query.param."+query[i], query[i+1])
		}
		setHeaders(file.FlowFile, "http.param.", asked, nil)
		v.describe(file.FlowFile, r)
		file.Note("RECEIVE", r.RemoteAddress)
		file.Transfer(sdk.Success)
	}
	return nil
}

// askedFor gives the names and values of the parameters that become attributes.
func (v *requests) askedFor(query []string, files []formPart, contentType string, text decoder) (asked []string) {
	if len(v.parameters) == 0 {
		return nil
	}
	room := int64(64 << 10)
	read := func(file sdk.FlowFile) (string, bool) {
		if file.Seal(); file.Size() > room {
			return "", false
		}
		content := make([]byte, file.Size())
		_, _ = file.ReadAt(content, 0) // it has that size
		room -= int64(len(content))
		return string(content), true
	}
	all := slices.Clone(query)
	for _, file := range files {
		if hasType(contentType, "application/x-www-form-urlencoded") {
			form, _ := read(file.FlowFile)
			all = append(all, text.pairs(form)...)
		} else if slices.Contains(v.parameters, file.name) {
			if value, fits := read(file.FlowFile); fits {
				all = append(all, file.name, text.decode(value))
			}
		}
	}
	for i := 0; i < len(all); i += 2 {
		if slices.Contains(v.parameters, all[i]) {
			asked = append(asked, all[i], all[i+1])
		}
	}
	return asked
}

func (v *requests) describe(file sdk.FlowFile, r *sdk.Incoming) {
	scheme, serverPort := "http://", "80"
	if r.TLS {
		scheme, serverPort = "https://", "443"
	}
	site := cmp.Or(r.Header.Get("Host"), r.LocalAddress+":"+r.LocalPort)
	serverName := site
	if colon := strings.LastIndexByte(site, ':'); colon > strings.LastIndexByte(site, ']') {
		serverName, serverPort = site[:colon], site[colon+1:]
	}
	locale := r.Header.Get("Accept-Language")
	locale = strings.ReplaceAll(locale[:strings.IndexAny(locale+",", ",;")], "-", "_")
	for _, pair := range [...][2]string{
		{"http.method", r.Method}, {"http.protocol", r.Protocol}, {"http.request.uri", r.RawPath}, {"http.request.url", scheme + site + r.RawPath},
		{"http.servlet.path", r.Path}, {"http.context.path", ""}, {"http.dispatcher.type", "REQUEST"}, {"http.locale", cmp.Or(locale, "en")},
		{"http.remote.addr", r.RemoteAddress}, {"http.remote.host", r.RemoteAddress}, {"http.local.addr", r.LocalAddress}, {"http.local.name", r.LocalAddress},
		{"http.server.name", serverName}, {"http.server.port", serverPort},
	} {
		file.SetAttribute(pair[0], pair[1])
	}
	setHeaders(file, "http.headers.", r.Header, func(name string) bool { return v.credentials || !isCredential(name) })
	if v.credentials {
		setCookies(file, r.Header.Get("Cookie"))
	}
	setUnlessEmpty(file, "http.subject.dn", r.Subject)
	setUnlessEmpty(file, "http.issuer.dn", r.Issuer)
	for i := 0; i < len(r.AlternativeNames); i += 2 {
		prefix := "http.certificate.sans." + strconv.Itoa(i/2)
		file.SetAttribute(prefix+".nameType", r.AlternativeNames[i])
		file.SetAttribute(prefix+".name", r.AlternativeNames[i+1])
	}
}

// mostPairs bounds the attributes that a query or cookies can make.
const mostPairs = 1000

func setCookies(file sdk.FlowFile, header string) {
	for _, cookie := range strings.SplitN(header, ";", mostPairs) {
		if name, value, found := strings.Cut(strings.TrimSpace(cookie), "="); found {
			prefix := "http.cookie." + name
			file.SetAttribute(prefix+".value", strings.Trim(value, `"`))
			file.SetAttribute(prefix+".max.age", "-1")
			file.SetAttribute(prefix+".secure", "false")
		}
	}
}

// decoder is the character set of a query or a form.
type decoder string

// pairs gives alternating names and values.
func (d decoder) pairs(query string) (all []string) {
	for pair := range strings.SplitSeq(query, "&") {
		if name, value, _ := strings.Cut(pair, "="); pair != "" {
			all = append(all, d.unescape(name), d.unescape(value))
		}
	}
	return all
}

// unescape leaves a % that starts no escape as it is.
func (d decoder) unescape(text string) string {
	if !strings.ContainsAny(text, "%+") {
		return strings.ToValidUTF8(text, "\uFFFD")
	}
	raw := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c == '+' {
			c = ' '
		} else if c == '%' && i+2 < len(text) {
			if escaped, err := strconv.ParseUint(text[i+1:i+3], 16, 8); err == nil {
				c, i = byte(escaped), i+2
			}
		}
		raw = append(raw, c)
	}
	return d.decode(string(raw))
}

// decode takes an unknown character set for UTF-8.
func (d decoder) decode(raw string) string {
	if !strings.EqualFold(string(d), "UTF-8") {
		if decoded, err := sdk.Call("text.decode", sdk.Arguments().Text(string(d)).Text(raw)); err == nil {
			return decoded.Text()
		}
	}
	return strings.ToValidUTF8(raw, "\uFFFD")
}
