package engine

import (
	"errors"
	"strings"
	"time"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/hostabi/units"
	"github.com/weirflow/weir/runtime/expr"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/store"
)

const (
	stateKeyBytes   = 4 << 10
	stateValueBytes = 1 << 20
	mostCounters    = 1000
	counterBytes    = 256
	noteBytes       = 2 << 10
)

type (
	arguments = *hostabi.FieldReader
	answer    = hostabi.Fields
)

// sessionOperation finds an operation that concerns the component itself.
func sessionOperation(name string) func(*session, arguments, answer) (answer, error) {
	switch name {
	case hostabi.OpID:
		return func(s *session, _ arguments, out answer) (answer, error) { return out.Text(s.plan.ID), nil }
	case hostabi.OpDraining:
		return func(s *session, _ arguments, out answer) (answer, error) { return out.Bool(s.trigger.draining), nil }
	case hostabi.OpDynamicProperties:
		return (*session).dynamicProperties
	case hostabi.OpConnected:
		return (*session).connected
	case hostabi.OpLoops:
		return (*session).loops
	case hostabi.OpHasRoom:
		return (*session).hasRoom
	case hostabi.OpStarted:
		return func(s *session, _ arguments, out answer) (answer, error) { return out.Int(s.startedAt.UnixNano()), nil }
	case hostabi.OpPropertyWith:
		return (*session).propertyWith
	case hostabi.OpEvaluate:
		return (*session).evaluateText
	case hostabi.OpCounterAdd:
		return (*session).addToCounter
	case hostabi.OpProvenance:
		return (*session).noteProvenance
	case hostabi.OpStateGet:
		return (*session).getState
	case hostabi.OpStateSet:
		return (*session).setState
	case hostabi.OpStateDelete:
		return (*session).deleteState
	case hostabi.OpStateList:
		return (*session).listState
	case hostabi.OpBins:
		return (*session).listBins
	case hostabi.OpBinNote:
		return (*session).noteBin
	case hostabi.OpLookup:
		return (*session).lookup
	case hostabi.OpLookupFor:
		return (*session).lookupFor
	case hostabi.OpLookupKeys:
		return (*session).lookupKeys
	case hostabi.OpIsSource:
		return (*session).isSource
	case hostabi.OpSensitive:
		return (*session).isSensitive
	case hostabi.OpMask:
		return (*session).maskText
	case hostabi.OpConstant:
		return (*session).isConstant
	case hostabi.OpPropertyURL:
		return (*session).propertyURL
	case hostabi.OpPenalizeFor:
		return (*session).penalizeFor
	case hostabi.OpYieldFor:
		return (*session).yieldFor
	case hostabi.OpParseDuration:
		return parseQuantity(units.ParseDuration)
	case hostabi.OpParseSize:
		return parseQuantity(units.ParseSize)
	default:
		return nil
	}
}

func (s *session) dynamicProperties(_ arguments, out answer) (answer, error) {
	for _, property := range s.plan.Properties {
		if property.Dynamic {
			out = out.Text(property.Name)
		}
	}
	return out, nil
}

func (s *session) connected(in arguments, out answer) (answer, error) {
	name := view(in.Bytes())
	if s.task == nil {
		return out.Bool(false), nil
	}
	to := s.task.route(name)
	return out.Bool(to != nil && len(to.outputs) > 0 && !to.onlyWatched), nil
}

func (s *session) loops(in arguments, out answer) (answer, error) {
	f := s.file(in.Handle())
	to := s.task.route(view(in.Bytes()))
	return out.Bool(f.input >= 0 && to != nil && len(to.outputs) == 1 &&
		s.outputs[to.outputs[0]].connection == s.inputs[s.work.taken[f.input].source].connection), nil
}

func (s *session) hasRoom(in arguments, out answer) (answer, error) {
	s.needTrigger()
	to := s.task.route(view(in.Bytes()))
	return out.Bool(to != nil && s.task.hasRoom(*to)), nil
}

func (s *session) propertyWith(in arguments, out answer) (answer, error) {
	property := s.properties[view(in.Bytes())]
	if property == nil {
		return nil, errUnset
	}
	return s.answerWith(property.Value, in, out, true)
}

func (s *session) propertyURL(in arguments, out answer) (answer, error) {
	property, handle := s.properties[view(in.Bytes())], in.Handle()
	if property == nil {
		return nil, errUnset
	}
	url, err := property.Value.URL(s.scopeOf(handle, *in, true))
	if err != nil {
		return nil, host.Errorf(hostabi.Invalid, "%v", err)
	}
	return out.Text(url), nil
}

func (s *session) isSource(_ arguments, out answer) (answer, error) {
	return out.Bool(s.task != nil && s.task.source), nil
}

func (s *session) isSensitive(in arguments, out answer) (answer, error) {
	property := s.properties[view(in.Bytes())]
	return out.Bool(property != nil && property.Sensitive), nil
}

func (s *session) maskText(in arguments, out answer) (answer, error) {
	return out.Text(s.mask(shorten(view(in.Bytes()), messageBytes))), nil
}

// parseQuantity lets guests in any language read a time or a size as validation does.
func parseQuantity[T ~int64](parse func(string) (T, error)) func(*session, arguments, answer) (answer, error) {
	return func(_ *session, in arguments, out answer) (answer, error) {
		const longest = 200
		text := in.Bytes()
		if len(text) > longest {
			return out, &hostabi.Error{Code: hostabi.Invalid, Message: "the text is too long for a time or a size"}
		}
		quantity, err := parse(string(text))
		if err != nil {
			return out, &hostabi.Error{Code: hostabi.Invalid, Message: err.Error()}
		}
		return out.Int(int64(quantity)), nil
	}
}

// readDelay takes milliseconds, up to a year.
func readDelay(in arguments) time.Duration {
	const longest = 365 * 24 * time.Hour
	return time.Duration(min(max(in.Int(), 0), longest.Milliseconds())) * time.Millisecond
}

func (s *session) yieldFor(in arguments, out answer) (answer, error) {
	s.needTrigger()
	s.rest(readDelay(in))
	return out, nil
}

func (s *session) isConstant(in arguments, out answer) (answer, error) {
	property := s.properties[view(in.Bytes())]
	return out.Bool(property != nil && property.Value.IsConstant()), nil
}

func (s *session) penalizeFor(in arguments, out answer) (answer, error) {
	f := s.file(in.Handle())
	f.notBefore = s.config.Clock.Now().Add(readDelay(in)).UnixNano()
	f.penaltyDue = f.notBefore
	return out, nil
}

func (s *session) evaluateText(in arguments, out answer) (answer, error) {
	template, err := s.templates.compile(view(in.Bytes()), s)
	if err != nil {
		return nil, host.Errorf(hostabi.Invalid, "%v", err)
	}
	return s.answerWith(template, in, out, s.plan.Type.BuiltIn)
}

// answerWith evaluates straight into the answer's one field.
func (s *session) answerWith(template *expr.Template, in arguments, out answer, authored bool) (answer, error) {
	handle := in.Handle()
	out = out.Bytes(nil)
	header := len(out)
	out, err := s.evaluate(out, template, handle, *in, authored)
	return out[:0].Bytes(out[header:]), err
}

// templateCache keeps the expressions that a guest evaluates again and again.
type templateCache struct {
	compiled map[string]*expr.Template
	bytes    int
}

func (c *templateCache) compile(text string, s *session) (*expr.Template, error) {
	const mostBytes = 16 << 20
	if template := c.compiled[text]; template != nil {
		return template, nil
	}
	weight := expr.CompiledWeight * min(len(text), 4<<20) // so that it cannot overflow
	s.use(weight)
	defer s.use(-weight)
	text = strings.Clone(text)
	template, err := expr.Compile(text, expr.Options{Expressions: true, Checkpoint: s.Checkpoint})
	if err != nil {
		return nil, err
	}
	const entryBytes = 256
	if c.compiled == nil || c.bytes+weight > mostBytes {
		s.Keep(-int64(c.bytes))
		c.compiled, c.bytes = map[string]*expr.Template{}, 0
	}
	if weight <= mostBytes && s.Keep(int64(weight+entryBytes)) {
		c.compiled[text], c.bytes = template, c.bytes+weight+entryBytes
	}
	return template, nil
}

func (s *session) addToCounter(in arguments, out answer) (answer, error) {
	s.needTrigger()
	name, delta := shorten(in.Text(), counterBytes), in.Int()
	if s.work.counters == nil {
		s.work.counters = map[string]int64{}
	}
	if _, known := s.work.counters[name]; known || len(s.work.counters) < mostCounters {
		s.work.counters[name] += delta
	}
	return out, nil
}

func (s *session) noteProvenance(in arguments, out answer) (answer, error) {
	f, name := s.file(in.Handle()), view(in.Bytes())
	kind, _ := store.ParseEventType(name)
	switch kind {
	case store.EventReceive, store.EventFetch, store.EventSend, store.EventRoute, store.EventRemoteInvocation, store.EventAddInfo:
	default:
		return nil, host.Errorf(hostabi.Invalid, "%q is not an event type that a processor can note", shorten(name, 100))
	}
	details := s.journal.clean(in.Text(), noteBytes)
	s.use(len(details) + 24)
	f.notes = append(f.notes, note{kind, details})
	return out, nil
}

// lockState makes this session the only one of its component that uses state.
func (s *session) lockState() {
	s.needTrigger()
	if s.work.hasState {
		return
	}
	lock := s.task.node.stateLock
	select {
	case lock <- struct{}{}:
		s.work.hasState = true
	default:
		s.block(func() {
			select {
			case lock <- struct{}{}:
				s.work.hasState = true
			case <-s.ctx.Done():
			}
		})
	}
}

func (s *session) state(key string) ([]byte, bool) {
	s.lockState()
	value, err := s.txn.State(key)
	if errors.Is(err, store.ErrNotFound) {
		return nil, false
	}
	must(err)
	return value, true
}

var errNoState = &hostabi.Error{Code: hostabi.NotFound, Message: "the state has no such key"}

func (s *session) getState(in arguments, out answer) (answer, error) {
	value, found := s.state(view(in.Bytes()))
	if !found {
		return nil, errNoState
	}
	return out.Bytes(value), nil
}

func (s *session) setState(in arguments, out answer) (answer, error) {
	key, value := view(in.Bytes()), in.Bytes()
	if err := in.Err(); err != nil {
		return nil, err
	}
	if len(key) > stateKeyBytes || len(value) > stateValueBytes {
		return nil, host.Errorf(hostabi.Limit, "a state key must not exceed 4 KiB, nor its value 1 MiB")
	}
	s.lockState()
	before := s.txn.StateBytes()
	must(s.txn.SetState(key, value))
	s.use(s.txn.StateBytes() - before)
	return out, nil
}

func (s *session) deleteState(in arguments, out answer) (answer, error) {
	if key := view(in.Bytes()); in.Err() == nil && len(key) <= stateKeyBytes {
		s.lockState()
		before := s.txn.StateBytes()
		s.txn.DeleteState(key)
		s.use(s.txn.StateBytes() - before)
	}
	return out, nil
}

func (s *session) listState(in arguments, out answer) (answer, error) {
	const mostEntries = 10_000
	s.lockState()
	entries, err := s.txn.ListState(view(in.Bytes()), int(min(max(in.Int(), 1), mostEntries)))
	must(err)
	for _, entry := range entries {
		out = out.Text(entry.Key).Text(entry.Value)
	}
	return out, nil
}

func (s *session) listBins(_ arguments, out answer) (answer, error) {
	s.needTrigger()
	now := s.config.Clock.Now()
	for _, b := range s.task.bins.byAge {
		out = out.Text(b.name).Int(int64(len(b.held))).Int(b.bytes).Int(now.Sub(b.created).Milliseconds()).Text(b.note)
	}
	return out, nil
}

func (s *session) noteBin(in arguments, out answer) (answer, error) {
	s.needTrigger()
	name, note := in.Text(), in.Text()
	if len(name) > binTextBytes || len(note) > binTextBytes {
		return nil, host.Errorf(hostabi.Limit, "a bin's name and note must not exceed %d bytes", binTextBytes)
	}
	if s.work.binNotes == nil {
		s.work.binNotes = map[string]string{}
	}
	if _, known := s.work.binNotes[name]; !known {
		s.use(2 * binTextBytes)
	}
	s.work.binNotes[name] = note
	return out, nil
}
