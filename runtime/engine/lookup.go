package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/sandbox"
)

// lookups is what an enabled lookup service keeps for its users.
type lookups struct {
	requiredKeys []string
	// cache is nil if it is off.
	cache *lookupCache
	// sessions has the idle sessions.
	sessions sync.Pool
}

// question is a batch of lookups, as the session that answers it sees it.
type question struct {
	batch hostabi.Fields
	by    *session
	// about is the FlowFile whose attributes the service's expressions see, or nil.
	about *file
	// consulted lists the attributes that they asked for, present or not.
	consulted []string
	// direct marks one from outside the flow, which has no session to ask it.
	direct bool
}

func (q *question) attribute(name string) (string, bool) {
	if q.by == nil {
		return "", false
	}
	if len(q.consulted) <= mostConsulted && !slices.Contains(q.consulted, name) {
		q.consulted = append(q.consulted, strings.Clone(name))
	}
	return q.by.attributeOf(q.about, name)
}

func (s *session) attributeOf(about *file, name string) (string, bool) {
	if about == nil {
		return "", false
	}
	return s.attribute(about, name)
}

// open follows the service's first start, in which it may have named its keys.
func (l *lookups) open(started *session) error {
	descriptor := started.plan.Type.Descriptor
	if !slices.Contains(descriptor.Provides, hostabi.LookupService) {
		return nil
	}
	l.requiredKeys = slices.Clone(descriptor.RequiredKeys)
	keys := hostabi.ReadFields(started.reply)
	for keys.More() {
		l.requiredKeys = append(l.requiredKeys, keys.Text())
	}
	if keys.Err() != nil {
		return fmt.Errorf("what %s passed to reply is not a field list of required keys", hostabi.ExportStart)
	}
	l.cache = newLookupCache(started.component)
	return nil
}

func (s *session) lookupKeys(in arguments, out answer) (answer, error) {
	name := view(in.Bytes())
	var keys []string
	if enabled := s.services[name]; enabled != nil && enabled.native == nil {
		keys = enabled.lookups.requiredKeys
	} else if property := s.properties[name]; property != nil && property.Service != nil {
		keys = property.Service.Type.Descriptor.RequiredKeys // the flow is being checked
	} else {
		return nil, errNoLookupService(name)
	}
	for _, key := range keys {
		out = out.Text(key)
	}
	return out, nil
}

func errNoLookupService(property string) error {
	return host.Errorf(hostabi.Invalid, "property %q does not name a lookup service", shorten(property, 100))
}

func (s *session) lookup(in arguments, out answer) (answer, error) {
	return s.ask(view(in.Bytes()), nil, in, out)
}

func (s *session) lookupFor(in arguments, out answer) (answer, error) {
	property, about := view(in.Bytes()), s.file(in.Handle())
	return s.ask(property, about, in, out)
}

// ask passes a batch of lookups to a service, apart from those in its cache.
func (s *session) ask(property string, about *file, in arguments, out answer) (answer, error) {
	service, err := s.service(property)
	if err != nil {
		return nil, err
	}
	if service == nil || service.component.guest == nil {
		if table, stands := service.standIn(); stands {
			return answerFrom(table, in, out)
		}
		return nil, errNoLookupService(property)
	}
	callee, _ := service.lookups.sessions.Get().(*session)
	if callee == nil {
		callee = service.component.newSession()
	}
	callee.asked = question{batch: shrink(callee.asked.batch), by: s, about: about}
	defer func() {
		callee.asked.by, callee.asked.about = nil, nil
		service.lookups.sessions.Put(callee)
	}()
	count, err := service.lookups.check(*in)
	if err == nil && service.lookups.cache != nil {
		out, err = service.lookups.cache.answer(callee, in, out)
	} else if err == nil {
		for in.More() {
			callee.asked.batch = callee.asked.batch.Bytes(in.Bytes())
		}
		err = callee.answerLookups(count)
		out = append(out, callee.reply...)
	}
	if err != nil {
		// The asker is another module, and may put the message in an attribute.
		return nil, host.Errorf(hostabi.Failed, "service %q: %s", service.component.plan.Path, service.component.mask(err.Error()))
	}
	return out, nil
}

// check counts a batch's lookups, and makes sure that each has the required keys.
func (l *lookups) check(batch hostabi.FieldReader) (count int, _ error) {
	for ; batch.More(); count++ {
		coordinates := batch.Bytes()
		for _, key := range l.requiredKeys {
			if !hasCoordinate(coordinates, key) {
				return 0, fmt.Errorf("it needs the coordinate %q, which the lookup lacks", key)
			}
		}
	}
	return count, batch.Err()
}

func hasCoordinate(coordinates []byte, key string) bool {
	for pairs := hostabi.ReadFields(coordinates); pairs.More(); pairs.Bytes() {
		if view(pairs.Bytes()) == key {
			return true
		}
	}
	return false
}

// answerLookups runs the service, and leaves one result per lookup in reply.
func (s *session) answerLookups(count int) (err error) {
	if s.reply = shrink(s.reply); count == 0 {
		return nil
	}
	asker := s.asked.by
	asker.block(func() { err = s.callService(asker.ctx, hostabi.ExportLookup) })
	if errors.Is(err, sandbox.ErrMemoryQuota) {
		must(err)
	}
	if err != nil {
		return err
	}
	return s.checkAnswers(count)
}

func (s *session) checkAnswers(count int) error {
	results, known := hostabi.ReadFields(s.reply), true
	for range count {
		kind := hostabi.ValueKind(results.Int())
		results.Bytes()
		known = known && kind >= hostabi.ValueMissing && kind <= hostabi.ValueJSON
	}
	if !known || results.Err() != nil || results.More() {
		return fmt.Errorf("its answer is not a kind and a value for each of the %d lookups", count)
	}
	return nil
}

// callService calls again if memory ran out in an instance that had served
// others, as when a table is loaded beside what they left.
func (s *session) callService(ctx context.Context, export string) error {
	const mostTries = 8
	for try := 1; ; try++ {
		err := s.call(ctx, export)
		if trap, _ := errors.AsType[*sandbox.Trap](err); trap == nil || trap.Kind != sandbox.TrapMemoryLimit || trap.Fresh || try == mostTries {
			return err
		}
	}
}

// Begin is told by the sandbox which export is about to run.
func (s *session) Begin(export string) {
	if s.reply = s.reply[:0]; export == hostabi.ExportLookup {
		s.answer = append(s.answer[:0], s.asked.batch...)
	}
}
