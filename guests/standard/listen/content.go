package listen

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

const (
	basePath       = "Base Path"
	healthPort     = "Listening Port for Health Check Requests"
	subjectPattern = "Authorized Subject DN Pattern"
	issuerPattern  = "Authorized Issuer DN Pattern"
	headerPattern  = "HTTP Headers for Attributes"
	returnCode     = "Return Code"

	anything = ".*"
	// nobody stands for the names of a client without a certificate.
	nobody = "none"
)

func listenHTTP() sdk.Processor {
	main, health := portProperty(port, "The port to listen on."), portProperty(healthPort, "A second port, which answers only the health check and asks for no client certificate.")
	main.Required, health.FormerNames = true, []string{"health-check-port"}
	credentials := credentialProperty("Whether that pattern may pick a header that holds a credential without spelling out its name.")
	credentials.When = kit.When(headerPattern)
	records := kit.RecordProperties()
	records[0].Required, records[0].Description = false, "Reads a plain body as records. One that it cannot read gets 400."
	records[1].When = kit.When(kit.RecordReader)
	return sdk.Processor{
		Descriptor: sdk.Descriptor{
			Type: "ListenHTTP", FormerTypes: kit.NiFiClass("ListenHTTP"),
			Summary: "Takes POST requests, and answers each once its FlowFiles are on disk.",
			Input:   hostabi.InputForbidden, Needs: []hostabi.Need{hostabi.NeedListen},
			Properties: slices.Concat([]sdk.Property{
				hostnameProperty(true), main, health,
				{Name: basePath, Default: "contentListener", Expressions: hostabi.ScopeEnvironment, Description: "The path to post to, or / for any. GET on healthcheck below it answers OK."},
				{Name: returnCode, Default: "200", Kind: hostabi.KindPositive, Description: "The status for a request that was stored."},
				{
					Name: headerPattern, FormerNames: []string{"HTTP Headers to receive as Attributes (Regex)"}, Kind: hostabi.KindRegex,
					Description: "Headers whose whole name matches become attributes. Standard names are spelled as in Content-Type, and others as they came.",
				},
				credentials,
			}, serverProperties(), []sdk.Property{
				{
					Name: clientAuth, FormerNames: []string{"client-authentication"}, Default: "AUTO", Allowed: []string{"AUTO", "WANT", "REQUIRED", "NONE"}, When: kit.When(sslService),
					Description: "Whether clients must show a certificate. AUTO is REQUIRED if the service has a truststore, and otherwise NONE.",
				},
				{
					Name: subjectPattern, FormerNames: []string{"Authorized DN Pattern"}, Default: anything, Kind: hostabi.KindRegex, When: kit.When(sslService),
					Description: "A client whose subject does not match gets 403. Without a certificate, the subject is none.",
				},
				{
					Name: issuerPattern, FormerNames: []string{"authorized-issuer-dn-pattern"}, Default: anything, Kind: hostabi.KindRegex, When: kit.When(sslService),
					Description: "The same for the issuer.",
				},
			}, records),
			Relationships: []sdk.Relationship{{Name: sdk.Success, Description: "The body, each part of a form, or each FlowFile of a package."}},
			Writes: append([]sdk.Attribute{
				{Name: "filename", Description: "That of a packaged FlowFile, or else the header filename."},
				{Name: "restlistener.remote.source.host", Description: "The client's address."},
				{Name: "restlistener.request.uri", Description: "The request's path."},
				{Name: "restlistener.remote.user.dn", Description: "The subject of the client's certificate, or none."},
				{Name: "restlistener.remote.issuer.dn", Description: "Its issuer, or none."},
			}, formAttributes...),
		},
		Validate: func(c sdk.Context) error {
			status := c.Property(returnCode).Int()
			return errors.Join(validateServer(c),
				objectIf(status < 200 || status > 599, returnCode, "must be from 200 to 599"),
				objectIf(c.Property(healthPort).Text == c.Property(port).Text, healthPort, "must differ from the listening port"))
		},
		Start: startReceiver,
	}
}

// receiver is a started ListenHTTP.
type receiver struct {
	stored                     sdk.Reply
	headers, subjects, issuers string
	formLimit                  int64
	credentials, readsRecords  bool
}

func startReceiver(c sdk.Context) (sdk.Trigger, error) {
	v := &receiver{
		stored:  sdk.Reply{Status: int(c.Property(returnCode).Int())},
		headers: c.Property(headerPattern).Text, credentials: c.Property(keepCredential).Bool(),
		subjects: cmp.Or(c.Property(subjectPattern).Text, anything), issuers: cmp.Or(c.Property(issuerPattern).Text, anything),
		formLimit: c.Property(formLimit).Size(), readsRecords: c.Property(kit.RecordReader).IsSet,
	}
	path := c.Property(basePath)
	if path.Text = strings.Trim(path.Text, "/ "); path.Text != "" {
		path.Text = "/" + path.Text
	}
	health := sdk.Route{Path: path.Text + "/healthcheck", Methods: []string{"GET", "HEAD"}, Reply: sdk.Reply{Status: statusOK, Header: sdk.Header{"Content-Type", "text/plain"}, Body: "OK"}}
	// This is what PostHTTP asks before it sends.
	offer := sdk.Header{"Accept", kit.PackageType + ",*/*;q=0.8", "Accept-Encoding", "gzip", "x-nifi-transfer-protocol-version", "3"}
	main, err := readServer(c, port)
	main.Routes = []sdk.Route{health, {Path: path.Text, Methods: []string{"POST"}}, {Path: path.Text, Methods: []string{"HEAD"}, Reply: sdk.Reply{Status: statusOK, Header: offer}}}
	if main.Clients = strings.ToLower(c.Property(clientAuth).Text); main.Clients == "required" {
		main.Clients = "need"
	}
	l := &source{closed: []sdk.Server{main}, handle: v.handle}
	if err == nil && c.Property(healthPort).IsSet {
		var second sdk.Server
		second, err = readServer(c, healthPort)
		second.Routes = []sdk.Route{health}
		l.closed = append(l.closed, second)
	}
	return l.trigger, cmp.Or(err, path.Err)
}

func (v *receiver) handle(s sdk.Session, r *sdk.Incoming) error {
	if err := cmp.Or(authorize(v.subjects, "subject", r.Subject), authorize(v.issuers, "issuer", r.Issuer)); err != nil {
		return err
	}
	wanted, err := v.wantedHeaders(r.Header)
	if err != nil {
		return err
	}
	send := func(file sdk.FlowFile) {
		setHeaders(file, "", wanted, nil)
		file.SetAttribute("restlistener.remote.source.host", r.RemoteAddress)
		file.SetAttribute("restlistener.request.uri", r.RawPath)
		file.SetAttribute("restlistener.remote.user.dn", cmp.Or(r.Subject, nobody))
		file.SetAttribute("restlistener.remote.issuer.dn", cmp.Or(r.Issuer, nobody))
		file.Note("RECEIVE", r.RemoteAddress)
		file.Transfer(sdk.Success)
	}
	body := s.Create()
	r.ReadBody(body)
	if err := decode(body, r.Header); err != nil {
		body.Remove()
		return err
	}
	switch contentType := r.Header.Get("Content-Type"); {
	case hasType(contentType, formType):
		var parts []formPart
		parts, err = splitForm(s, body, contentType, v.formLimit, len(wanted)/2)
		for _, part := range parts {
			send(part.FlowFile)
		}
	case strings.HasPrefix(contentType, "application/flowfile"):
		err = unpack(s, body, r.Header, len(wanted)/2, send)
	default:
		setUnlessEmpty(body, "filename", r.Header.Get("filename"))
		if err = v.rewriteRecords(s, body); err == nil {
			send(body)
		} else {
			body.Remove()
		}
	}
	if err != nil {
		return err
	}
	return r.Answer(v.stored)
}

func authorize(pattern, what, name string) error {
	if pattern == anything {
		return nil
	}
	name = cmp.Or(name, nobody)
	if allowed, _ := matches(pattern, name); !allowed {
		return refusal{forbidden, "the " + what + " " + name + " is not authorized"}
	}
	return nil
}

func (v *receiver) wantedHeaders(header sdk.Header) (wanted sdk.Header, err error) {
	if v.headers == "" {
		return nil, nil
	}
	names := make([]string, len(header)/2)
	for i := range names {
		names[i] = header[2*i]
	}
	names, err = kit.Matching(v.headers, names, true)
	for _, name := range names {
		if v.credentials || !isCredential(name) || strings.Contains(strings.ToLower(v.headers), strings.ToLower(name)) {
			wanted = append(wanted, name, header.Get(name))
		}
	}
	return wanted, err
}

// decode expands gzip as far as InvokeHTTP would a reply.
func decode(body sdk.FlowFile, header sdk.Header) error {
	const free, mostGrowth = 16 << 20, 200
	if !strings.EqualFold(header.Get("Content-Encoding"), "gzip") && !strings.EqualFold(header.Get("flowfile-gzipped"), "true") {
		return nil
	}
	body.Seal()
	_, err := sdk.Call("content.decompress", sdk.Arguments().Int(int64(body)).Int(int64(body)).Text("gzip").Int(free+mostGrowth*body.Size()))
	return err
}

func unpack(s sdk.Session, packages sdk.FlowFile, header sdk.Header, attributesEach int, send func(sdk.FlowFile)) error {
	defer packages.Remove()
	if !hasType(header.Get("Content-Type"), kit.PackageType) {
		return refusal{unsupportedType, "send FlowFiles as " + kit.PackageType}
	}
	packages.Seal()
	count, err := openParts(packages, kit.PackageType, attributesEach)
	for range count {
		file := s.Create()
		setUnlessEmpty(file, "filename", header.Get("filename"))
		setHeaders(file, "", nextPart(s, file).Header, nil)
		send(file)
	}
	return err
}

func (v *receiver) rewriteRecords(s sdk.Session, body sdk.FlowFile) error {
	if !v.readsRecords {
		return nil
	}
	defer s.CloseRecords()
	body.Seal()
	from, err := body.ReadRecords(kit.RecordReader)
	if err != nil {
		return err
	}
	to, err := body.WriteRecords(kit.RecordWriter, from)
	if err == nil {
		_, err = from.CopyAll(to)
	}
	if err == nil {
		_, err = to.Finish()
	}
	return err
}
