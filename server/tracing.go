package server

import (
	"net/http"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/weirflow/weir/runtime/traceparent"
)

// startSpan follows authorization, so that a stranger cannot fill the collector.
func (r *request) startSpan(route *route) {
	tracer := r.server.workspace.Runtime().Settings.Tracer
	if tracer == nil || r.token == nil || !strings.HasPrefix(route.path, apiPath) {
		return
	}
	parent, _ := traceparent.Parse(r.c.Get(traceparent.Name))
	_, r.span = tracer.Start(parent, route.method+" "+route.path, trace.WithSpanKind(trace.SpanKindServer))
}

// passTraceOn lets the FlowFiles of a request carry its trace.
func (r *request) passTraceOn() {
	if r.span != nil && (r.span.IsRecording() || r.c.Get(traceparent.Name) != "") {
		r.attributes[traceparent.Name] = traceparent.Of(r.span)
	}
}

// endSpan gives the route and not the URL, whose query may be attributes.
func (r *request) endSpan(route *route) {
	if r.span == nil || !r.span.IsRecording() {
		return
	}
	status := r.c.Response().StatusCode()
	r.span.SetAttributes(attribute.String("http.request.method", r.c.Method()), attribute.String("http.route", route.path),
		attribute.Int("http.response.status_code", status))
	for _, place := range r.places() {
		r.span.SetAttributes(attribute.String("weir."+place.Key, place.Value.String()))
	}
	if status >= http.StatusInternalServerError {
		r.span.SetStatus(codes.Error, "")
	}
	r.span.End()
}
