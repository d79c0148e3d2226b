package engine

import (
	"context"
	"errors"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/weirflow/weir/runtime/sandbox"
	"github.com/weirflow/weir/runtime/store"
	"github.com/weirflow/weir/runtime/traceparent"
)

// triggerSpans has a span for each trace among a trigger's inputs, by their
// traceparent. Under "" is the span that starts a trace of the trigger's own.
type triggerSpans map[string]trace.Span

// joinTrace makes the trigger a part of an input's trace.
func (s *session) joinTrace(f *file) {
	text, _ := f.Attributes.Get(traceparent.Name)
	if text == "" || s.trigger.spans[text] != nil || len(s.trigger.spans) >= batchFlowFiles {
		return
	}
	if parent, valid := traceparent.Parse(text); valid {
		s.startSpan(parent, strings.Clone(text))
	}
}

func (s *session) startSpan(parent context.Context, key string) {
	if s.trigger.spans == nil {
		s.trigger.spans = triggerSpans{}
	}
	_, s.trigger.spans[key] = s.config.Tracer.Start(parent, s.plan.Path, trace.WithTimestamp(s.trigger.started))
}

// TraceParent implements [host.Traced]. A call does not say which FlowFile it is
// for, so it belongs to a FlowFile's trace only if no open input has another.
func (s *session) TraceParent() string {
	if asker := s.asked.by; asker != nil {
		return asker.TraceParent()
	}
	if s.config.Tracer == nil || s.task == nil {
		return ""
	}
	key := s.openTrace()
	if key == "" && s.trigger.spans[key] == nil {
		s.startSpan(context.Background(), key)
	}
	return traceparent.Of(s.trigger.spans[key])
}

func (s *session) openTrace() (key string) {
	for _, f := range s.files.slots {
		if !f.open || f.input < 0 {
			continue
		}
		switch text, _ := f.Attributes.Get(traceparent.Name); {
		case text == "" || s.trigger.spans[text] == nil:
		case key != "" && key != text:
			return ""
		default:
			key = text
		}
	}
	return key
}

// endSpans follows a trigger. One that did nothing leaves no span.
func (t *task) endSpans(err error) {
	s, did := t.session, &t.session.trigger
	if did.spans == nil && (did.progressed || err != nil) {
		s.startSpan(context.Background(), "")
	}
	for _, span := range did.spans {
		if !span.IsRecording() {
			continue
		}
		span.SetAttributes(attribute.String("weir.tenant", t.flow.tenant.name), attribute.String("weir.flow", t.flow.name),
			attribute.String("weir.node", t.node.id), attribute.Int("weir.batch.size", did.taken))
		if descriptor := t.plan.Type.Descriptor; descriptor != nil {
			span.SetAttributes(attribute.String("weir.type", descriptor.Type))
		}
		if err != nil {
			span.SetAttributes(attribute.String("error.type", failureKind(err)))
			span.SetStatus(codes.Error, "")
		}
		span.End()
	}
	did.spans = nil
}

// failureKind stands in for an error's text, which may quote content.
func failureKind(err error) string {
	switch trap, trapped := errors.AsType[*sandbox.Trap](err); {
	case trapped:
		return string(trap.Kind)
	case errors.Is(err, sandbox.ErrStopped), errors.Is(err, sandbox.ErrClosed):
		return "stopped"
	case errors.Is(err, store.ErrFull), errors.Is(err, sandbox.ErrMemoryQuota):
		return "quota"
	}
	return "failure"
}
