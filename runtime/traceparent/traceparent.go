// Package traceparent reads and writes W3C Trace Context's name for a span,
// which travels as an HTTP header and as a FlowFile's attribute.
package traceparent

import (
	"context"

	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
)

// Name is that of both the header and the attribute.
const Name = "traceparent"

// Parse returns a context in which spans become children of the named one, if the text names one.
func Parse(text string) (parent context.Context, valid bool) {
	parent = propagation.TraceContext{}.Extract(context.Background(), propagation.MapCarrier{Name: text})
	return parent, trace.SpanContextFromContext(parent).IsValid()
}

// Of names a span.
func Of(span trace.Span) string {
	carrier := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(trace.ContextWithSpan(context.Background(), span), carrier)
	return carrier[Name]
}
