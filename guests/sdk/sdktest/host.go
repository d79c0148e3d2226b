//go:build !wasm

package sdktest

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/weirflow/weir/hostabi"
)

// host is the [hostabi.Host] of one call.
type host struct {
	rig *Rig
	// session is nil outside a trigger.
	session *session
	// offered has the inputs that Get has given, so that a rollback does not make it endless.
	offered                 map[*FlowFile]bool
	gotten                  int32
	lastHandle              hostabi.Handle
	progressed, askedToWake bool
	// pending is what Result gives.
	pending, reply []byte
}

// ruleError ends a call, as the real host would.
type ruleError struct{ error }

func require(holds bool, format string, values ...any) {
	if !holds {
		panic(ruleError{fmt.Errorf(format, values...)})
	}
}

// guard lets the component's own panic through, with its stack.
func (*host) guard(call func() int32) (status int32, broken error) {
	defer func() {
		recovered := recover()
		if rule, isRule := recovered.(ruleError); isRule {
			broken = rule
		} else if recovered != nil {
			panic(recovered)
		}
	}()
	return call(), nil
}

func (h *host) answer(data []byte, err error, into []byte) int32 {
	if err != nil {
		code := hostabi.Failed
		errors.As(err, &code)
		h.pending = []byte(err.Error())
		return int32(code)
	}
	if len(data) > len(into) {
		h.pending = data
	} else {
		copy(into, data)
	}
	return int32(len(data))
}

func (h *host) Result(into []byte) int32 { return h.answer(h.pending, nil, into) }

func (h *host) Reply(data []byte) { h.reply = slices.Clone(data) }

func (h *host) Log(level hostabi.Level, message []byte) {
	h.rig.Logs = append(h.rig.Logs, Log{level, string(message)})
}

func (h *host) Call(operation, arguments, into []byte) int32 {
	in := hostabi.ReadFields(arguments)
	if own := h.rig.Operations[string(operation)]; own != nil {
		out, err := own(&in)
		return h.answer(out, err, into)
	}
	out, err := h.operate(string(operation), &in)
	return h.answer(out, err, into)
}

func (h *host) operate(operation string, in *hostabi.FieldReader) (out hostabi.Fields, _ error) {
	switch r := h.rig; operation {
	case hostabi.OpID:
		return out.Text(r.descriptor.Type), nil
	case hostabi.OpConnected, hostabi.OpHasRoom:
		return out.Bool(r.checkRelationship(in.Text()) == nil), nil
	case hostabi.OpStarted:
		return out.Int(r.startedAt.UnixNano()), nil
	case hostabi.OpDraining:
		return out.Bool(r.draining), nil
	case hostabi.OpIsSource:
		return out.Bool(r.isSource()), nil
	case hostabi.OpCounterAdd:
		name := in.Text()
		h.work().counters[name] += in.Int()
	case hostabi.OpProvenance:
		h.file(in.Handle())
	case hostabi.OpPenalizeFor:
		f := h.file(in.Handle())
		f.Penalty = time.Duration(in.Int()) * time.Millisecond
	case hostabi.OpYieldFor:
		h.yieldFor(time.Duration(in.Int()) * time.Millisecond)
	case hostabi.OpLookup, hostabi.OpLookupFor:
		return h.lookUp(operation, in)
	case hostabi.OpLookupKeys:
	case "http.request":
		return h.request(in)
	case hostabi.OpStateGet, hostabi.OpStateSet, hostabi.OpStateDelete, hostabi.OpStateList, hostabi.OpBins, hostabi.OpBinNote:
		return h.operateOnMemory(operation, in)
	default:
		return h.operateOnProperties(operation, in)
	}
	return nil, nil
}

func (h *host) operateOnMemory(operation string, in *hostabi.FieldReader) (out hostabi.Fields, _ error) {
	s, key := h.work(), in.Text()
	switch operation {
	case hostabi.OpStateGet:
		value, found := s.state[key]
		if !found {
			return nil, hostabi.NotFound
		}
		return out.Text(value), nil
	case hostabi.OpStateSet:
		s.state[key] = in.Text()
	case hostabi.OpStateDelete:
		delete(s.state, key)
	case hostabi.OpStateList:
		return writePairs(s.state, key), nil
	case hostabi.OpBinNote:
		s.notes[key] = in.Text()
	case hostabi.OpBins:
		for _, b := range h.rig.bins {
			size := 0
			for _, member := range b.members {
				size += len(member.file.Content)
			}
			out = out.Text(b.name).Int(int64(len(b.members))).Int(int64(size)).Int((h.rig.elapsed - b.created).Milliseconds()).Text(b.note)
		}
	}
	return out, nil
}

func (h *host) lookUp(operation string, in *hostabi.FieldReader) (out hostabi.Fields, _ error) {
	property := in.Text()
	if operation == hostabi.OpLookupFor {
		h.file(in.Handle())
	}
	service := h.rig.Lookups[property]
	require(service != nil, "nothing answers lookups for the property %q; add it to the rig's Lookups", property)
	for in.More() {
		found, err := service(readPairs(hostabi.ReadFields(in.Bytes())))
		if err != nil {
			return nil, err
		}
		out = out.Int(int64(found.Kind)).Text(found.Value)
	}
	return out, nil
}

func readPairs(fields hostabi.FieldReader) map[string]string {
	pairs := map[string]string{}
	for fields.More() {
		key := fields.Text()
		pairs[key] = fields.Text()
	}
	return pairs
}

// writePairs lists keys and values in order, from a key on.
func writePairs(pairs map[string]string, from string) (fields hostabi.Fields) {
	for _, key := range slices.Sorted(maps.Keys(pairs)) {
		if key >= from {
			fields = fields.Text(key).Text(pairs[key])
		}
	}
	return fields
}
