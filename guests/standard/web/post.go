package web

import (
	"cmp"
	"errors"
	"strings"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

const (
	sendAsFlowFile   = "Send as FlowFile"
	batchBytes       = "Max Batch Size"
	compressionLevel = "Compression Level"
	chunked          = "Use Chunked Encoding"
	postType         = "Content-Type"
	postAttributes   = "Attributes to Send as HTTP Headers (Regex)"
)

func postHTTP() sdk.Processor {
	return sdk.Processor{
		Descriptor: sdk.Descriptor{
			Type: "PostHTTP", FormerTypes: kit.NiFiClass("PostHTTP"),
			Summary: "Posts each FlowFile's content, or whole FlowFiles to a ListenHTTP. It is from NiFi 1; InvokeHTTP does more.",
			Needs:   needsHTTP,
			Properties: plainProperties(hostabi.ScopeFlowFile,
				urlEncodingProperty(),
				kit.Flag(sendAsFlowFile, false, "Whether to send FlowFiles with their attributes, many to a request, as FlowFile v3 packages."),
				sdk.Property{Name: batchBytes, Default: "100 MB", Kind: hostabi.KindSize, Description: "The most content in such a request, unless one FlowFile has more."},
				sdk.Property{
					Name: compressionLevel, Default: "0", Allowed: strings.Split("0123456789", ""),
					Description: "Above 0, the level of gzip for a server that accepts it in its answer to HEAD.",
				},
				kit.Flag(chunked, false, "Whether to send the body in chunks, without its length."),
				perFlowFile(postType, "${mime.type}", "The type of content that is sent alone. If it is blank, application/octet-stream."),
				sdk.Property{Name: postAttributes, Kind: hostabi.KindRegex, Description: "With content that is sent alone, attributes whose whole name matches are sent as headers."},
			),
			Relationships: []sdk.Relationship{
				{Name: sdk.Success, Description: "The FlowFile, after a status from 200 to 299."},
				{Name: sdk.Failure, Description: "The FlowFile, penalized, after any other status or none."},
			},
		},
		Start: func(c sdk.Context) (sdk.Trigger, error) {
			p := &poster{
				base: plainRequest(c), pattern: c.Property(postAttributes).Text, level: c.Property(compressionLevel).Int(), most: c.Property(batchBytes).Size(),
				packages: c.Property(sendAsFlowFile).Bool(), encodesURL: c.Property(urlEncoding).Bool(), secretURL: c.IsSensitive(plainURL),
			}
			p.base.Chunked = c.Property(chunked).Bool()
			return p.trigger, nil
		},
	}
}

// poster is a started PostHTTP.
type poster struct {
	base                            sdk.Request
	pattern                         string
	level, most                     int64
	packages, encodesURL, secretURL bool
	// probed is the last URL that answered HEAD, with the header offer.
	probed string
	offer  sdk.Header
}

// delivery is the FlowFiles of one request.
type delivery struct {
	url   string
	files []sdk.FlowFile
	bytes int64
}

func (p *poster) trigger(s sdk.Session) error {
	var open delivery
	for file, ok := s.Get(); ok; file, ok = s.Get() {
		e := &evaluator{file: file}
		url, size := e.url(plainURL, p.encodesURL), file.Size()
		if e.err != nil {
			file.Penalize()
			kit.Fail(s, file, e.err.Error())
			continue
		}
		if url != open.url || open.bytes+size > p.most {
			p.deliver(s, &open)
		}
		if open = (delivery{url, append(open.files, file), open.bytes + size}); !p.packages {
			p.deliver(s, &open)
		}
	}
	p.deliver(s, &open)
	return nil
}

func (p *poster) deliver(s sdk.Session, d *delivery) {
	if len(d.files) == 0 {
		return
	}
	reply, err := p.post(s, d)
	asksToWait := err == nil && reply.RetryAfter >= 0
	if err == nil && !reply.OK() {
		err = errors.New(refusalOf(d.url, reply))
	}
	for _, file := range d.files {
		switch {
		case err == nil:
			file.Note("SEND", shownURL(d.url, p.secretURL))
			file.Transfer(sdk.Success)
			continue
		case asksToWait:
			file.PenalizeFor(waitOf(reply))
		default:
			file.Penalize()
		}
		kit.Fail(s, file, err.Error())
	}
	*d = delivery{}
}

// accepts asks the server, as NiFi does, whether a header of its answer to HEAD lists a value.
func (p *poster) accepts(url, header, value string) (bool, error) {
	if p.probed != url {
		r := p.base
		r.Method, r.URL = "HEAD", url
		reply, err := r.Send()
		if err != nil {
			return false, err
		}
		if p.offer, p.probed = reply.Header, ""; reply.OK() {
			p.probed = url
		} else if p.packages {
			return false, errors.New(refusalOf(url, reply))
		}
	}
	return strings.Contains(strings.ToLower(p.offer.Get(header)), value), nil
}

func (p *poster) post(s sdk.Session, d *delivery) (reply sdk.Response, err error) {
	r, first := p.base, d.files[0]
	r.Method, r.URL, r.Source = "POST", d.url, first
	body := s.Create()
	defer body.Remove()
	if p.packages {
		if accepted, err := p.accepts(d.url, "Accept", kit.PackageType); !accepted {
			p.probed = ""
			return reply, cmp.Or(err, errors.New(originOf(d.url)+" does not accept "+kit.PackageType))
		}
		for _, file := range d.files {
			kit.Package(body, file)
		}
		body.Seal()
		r.Source, r.Header = body, withHeader(withHeader(r.Header, "Content-Type", kit.PackageType), "x-nifi-transfer-protocol-version", "3")
	} else if r.Header, err = p.describe(r.Header, first); err != nil {
		return reply, err
	}
	if p.level > 0 {
		accepted, err := p.accepts(d.url, "Accept-Encoding", "gzip")
		if accepted {
			_, err = sdk.Call("content.compress", sdk.Arguments().Int(int64(body)).Int(int64(r.Source)).Text("gzip").Int(p.level))
			body.Seal()
			r.Source, r.Header = body, p.markCompressed(r.Header)
		}
		if err != nil {
			return reply, err
		}
	}
	return r.Send()
}

// markCompressed uses NiFi's own header for packages, which its oldest listeners need.
func (p *poster) markCompressed(header sdk.Header) sdk.Header {
	if p.packages {
		return withHeader(header, "flowfile-gzipped", "true")
	}
	return withHeader(header, "Content-Encoding", "gzip")
}

func (p *poster) describe(header sdk.Header, file sdk.FlowFile) (sdk.Header, error) {
	e := &evaluator{file: file}
	header = withHeader(header, "Content-Type", cmp.Or(strings.TrimSpace(e.text(postType)), "application/octet-stream"))
	if p.pattern == "" {
		return header, e.err
	}
	names, attributes, err := kit.MatchingAttributes(file, p.pattern)
	for _, name := range names {
		if header.Get(name) == "" {
			header = withHeader(header, name, attributes[name])
		}
	}
	return header, cmp.Or(e.err, err)
}
