package server

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/valyala/fasthttp"

	"github.com/weirflow/weir/hostabi/units"
	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/flowfilev3"
)

const (
	attributeHeader   = "Weir-Attribute-"
	idempotencyHeader = "Idempotency-Key"
	maxIdempotencyKey = 255
	mimeTypeAttribute = "mime.type"
	// smallContent is read whole before the engine is called.
	smallContent = 32 * units.KiB
)

// receipt acknowledges FlowFiles that are on disk.
type receipt struct {
	Count int `json:"count"`
	// UUIDs has those of the first 1000.
	UUIDs []string `json:"uuids"`
	// Repeated says that an earlier request with this Idempotency-Key sent them.
	Repeated bool `json:"repeated,omitempty"`
}

func sendFlowFiles(r *request) error {
	key := r.c.Get(idempotencyHeader)
	if len(key) > maxIdempotencyKey {
		return refuse(http.StatusBadRequest, "%s is longer than the limit of %d bytes", idempotencyHeader, maxIdempotencyKey)
	}
	if err := r.readAttributes(); err != nil {
		return err
	}
	content, err := r.content("the body", unlimited)
	if err != nil {
		return err
	}
	var sent engine.Receipt
	port, ctx := r.param("port"), r.server.working
	switch {
	case r.holdsPackages():
		sent, err = r.flow.Send(ctx, port, key, func(intake *engine.Intake) error { return r.stillAllowed(r.addPackages(intake, content)) })
	case content == &r.body && r.body.declared >= 0 && r.body.declared <= smallContent:
		var whole []byte
		if whole, err = r.readSmall(content, r.body.declared); !r.body.inMemory() {
			err = r.stillAllowed(err)
		}
		if err == nil {
			sent, err = r.flow.Send(ctx, port, key, func(intake *engine.Intake) error { return intake.AddBytes(r.attributes, whole) })
		}
	default:
		sent, err = r.flow.Send(ctx, port, key, func(intake *engine.Intake) error { return r.stillAllowed(intake.Add(r.attributes, content)) })
	}
	if err != nil {
		return err
	}
	if meter := r.tenant.Meter(); !sent.Repeated {
		meter.FlowFilesIn.Add(int64(sent.Count))
		meter.BytesIn.Add(sent.Bytes)
	}
	r.acknowledge(sent)
	return nil
}

// stillAllowed keeps a long upload from outlasting a revocation or a suspension.
func (r *request) stillAllowed(err error) error {
	if err != nil {
		return err
	}
	return r.authenticate()
}

func (r *request) holdsPackages() bool {
	name, _, _ := bytes.Cut(r.c.Request().Header.ContentType(), []byte(";"))
	return bytes.EqualFold(bytes.TrimSpace(name), []byte(flowfilev3.MediaType))
}

// readAttributes fills r.attributes. The query wins over headers, and they over Content-Type.
func (r *request) readAttributes() error {
	r.passTraceOn()
	header := &r.c.Request().Header
	if contentType := header.ContentType(); len(contentType) > 0 && !r.holdsPackages() {
		r.attributes[mimeTypeAttribute] = string(contentType)
	}
	for _, name := range header.PeekKeys() {
		if attribute, found := bytes.CutPrefix(name, []byte(attributeHeader)); found {
			// Proxies change the case of header names at will.
			r.attributes[strings.ToLower(string(attribute))] = string(header.PeekBytes(name))
		}
	}
	if query := r.c.Context().QueryArgs(); query.Len() > 0 {
		addQuery(r.attributes, query)
	}
	for name, value := range r.attributes {
		if strings.TrimSpace(name) == "" {
			return refuse(http.StatusBadRequest, "an attribute needs a name")
		}
		if !utf8.ValidString(name) || !utf8.ValidString(value) {
			return refuse(http.StatusBadRequest, "the attribute %q is not UTF-8", name)
		}
	}
	return nil
}

// addQuery stands apart because its loop allocates, even over an empty query.
func addQuery(attributes map[string]string, query *fasthttp.Args) {
	for name, value := range query.All() {
		attributes[string(name)] = string(value)
	}
}

// readSmall returns bytes that are valid until r.scratch is next used.
func (r *request) readSmall(content io.Reader, size int64) ([]byte, error) {
	if int64(cap(r.scratch)) < size {
		r.scratch = make([]byte, min(2*size, smallContent))
	}
	_, err := io.ReadFull(content, r.scratch[:size])
	return r.scratch[:size], err
}

// addPackages gives each FlowFile the request's attributes, unless it has its own.
func (r *request) addPackages(intake *engine.Intake, content io.Reader) error {
	packages := flowfilev3.NewReader(content, r.server.workspace.Runtime().Settings.EngineLimits.AttributeBytes)
	for empty := true; ; empty = false {
		attributes, size, err := packages.Next()
		switch {
		case errors.Is(err, io.EOF) && empty:
			return refuse(http.StatusBadRequest, "the FlowFile v3 stream is empty")
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
		for name, value := range r.attributes {
			if _, own := attributes[name]; !own {
				attributes[name] = value
			}
		}
		if err := r.addPackage(intake, attributes, size, packages); err != nil {
			return err
		}
	}
}

func (r *request) addPackage(intake *engine.Intake, attributes map[string]string, size int64, content io.Reader) error {
	if size > smallContent {
		return intake.Add(attributes, content)
	}
	whole, err := r.readSmall(content, size)
	if err != nil {
		return err
	}
	return intake.AddBytes(attributes, whole)
}

// acknowledge writes a receipt by hand: it holds no user's text, and this is the hot path.
func (r *request) acknowledge(sent engine.Receipt) {
	out := strconv.AppendInt(append(r.scratch[:0], `{"count":`...), int64(sent.Count), 10)
	out = append(out, `,"uuids":[`...)
	for i, uuid := range sent.UUIDs {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(append(append(out, '"'), uuid...), '"')
	}
	out = append(out, ']')
	if sent.Repeated {
		out = append(out, `,"repeated":true`...)
	}
	out = append(out, "}\n"...)
	r.scratch = out

	response := r.c.Response()
	response.SetStatusCode(http.StatusAccepted)
	response.Header.SetContentType(jsonType)
	response.SetBody(r.scratch)
}
