package otlp

import (
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"google.golang.org/protobuf/encoding/protowire"
)

// The numbers of the fields in OTLP's messages.
const (
	requestResourceSpans                         = 1
	resourceSpansResource, resourceSpansScopes   = 1, 2
	resourceAttributes                           = 1
	scopeSpansScope, scopeSpansSpans, scopeName  = 1, 2, 1
	spanTraceID, spanID, spanState, spanParentID = 1, 2, 3, 4
	spanName, spanKind, spanStart, spanEnd       = 5, 6, 7, 8
	spanAttributes, spanStatus                   = 9, 15
	statusCode                                   = 3
	pairKey, pairValue                           = 1, 2
	valueText, valueInteger                      = 1, 3
)

const statusCodeError = 2

type message []byte

func (m message) bytes(field protowire.Number, value []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), value)
}

// text mends what is not UTF-8, for which a collector would refuse the whole batch.
func (m message) text(field protowire.Number, value string) message {
	return m.bytes(field, []byte(strings.ToValidUTF8(value, "\uFFFD")))
}

func (m message) integer(field protowire.Number, value int64) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), uint64(value))
}

func (m message) time(field protowire.Number, value time.Time) message {
	return protowire.AppendFixed64(protowire.AppendTag(m, field, protowire.Fixed64Type), uint64(value.UnixNano()))
}

func (m message) attributes(field protowire.Number, pairs []attribute.KeyValue) message {
	for _, pair := range pairs {
		var value message
		if pair.Value.Type() == attribute.INT64 {
			value = value.integer(valueInteger, pair.Value.AsInt64())
		} else {
			value = value.text(valueText, pair.Value.String())
		}
		m = m.bytes(field, message{}.text(pairKey, string(pair.Key)).bytes(pairValue, value))
	}
	return m
}

// encode makes an ExportTraceServiceRequest of some spans of one tracer.
func encode(spans []sdk.ReadOnlySpan) []byte {
	scope := message{}.bytes(scopeSpansScope, message{}.text(scopeName, spans[0].InstrumentationScope().Name))
	for _, span := range spans {
		scope = scope.bytes(scopeSpansSpans, encodeSpan(span))
	}
	resource := message{}.attributes(resourceAttributes, spans[0].Resource().Attributes())
	return message{}.bytes(requestResourceSpans, message{}.bytes(resourceSpansResource, resource).bytes(resourceSpansScopes, scope))
}

func encodeSpan(span sdk.ReadOnlySpan) message {
	own := span.SpanContext()
	traceID, id := own.TraceID(), own.SpanID()
	m := message{}.bytes(spanTraceID, traceID[:]).bytes(spanID, id[:]).text(spanState, own.TraceState().String())
	if parent := span.Parent().SpanID(); parent.IsValid() {
		m = m.bytes(spanParentID, parent[:])
	}
	m = m.text(spanName, span.Name()).integer(spanKind, int64(span.SpanKind()))
	m = m.time(spanStart, span.StartTime()).time(spanEnd, span.EndTime()).attributes(spanAttributes, span.Attributes())
	if span.Status().Code == codes.Error {
		m = m.bytes(spanStatus, message{}.integer(statusCode, statusCodeError))
	}
	return m
}
