package messaging

import (
	"bufio"
	"io"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/internal/tab"
	"github.com/weirflow/weir/runtime/record"
)

// layout says how messages and content correspond. With neither a demarcator
// nor a reader, one is the other.
type layout struct {
	demarcator []byte
	// reader and writer name the properties that refer to record services.
	reader, writer string
	// merged lets records with different fields share a FlowFile.
	merged bool
}

func readLayout(o *Options) layout {
	return layout{[]byte(o.Values["demarcator"]), o.Values["reader"], o.Values["writer"], o.Bool("mergeSchemas")}
}

// bundle is the messages of one FlowFile.
type bundle struct {
	messages []*Message
	// records has those of each message. The schema is nil if it is to be inferred.
	records [][]*record.Record
	schema  *record.Schema
	// problem is why a single message is not written as records.
	problem error
}

// batch is the messages that a session has taken.
type batch struct {
	from     *Subscription
	call     host.Call
	messages []*Message
	// single has the messages, and bundles the groups of them, that are still to be written.
	single  []*Message
	bundles []*bundle
	// sorted is set once those two are known.
	sorted, committed bool

	buffer   *bufio.Writer
	services recordServices
	tab      tab.Tab
	arena    record.Arena
}

type batchKey struct{}

func batchOf(call host.Call) *batch {
	return call.Local(batchKey{}, func() io.Closer { return &batch{call: call} }).(*batch)
}

var errUnwritten = host.Errorf(hostabi.Invalid, "every message that was taken must be written with messages.next before the commit")

func take(call host.Call, _ *hostabi.FieldReader, out hostabi.Fields) (hostabi.Fields, error) {
	s, err := resource[*Subscription](call, subscriptionKey{}, "the component has not subscribed")
	if err != nil {
		return nil, err
	}
	b := batchOf(call)
	if b.messages != nil {
		return nil, host.Errorf(hostabi.Invalid, "a session takes one batch of messages")
	} else if b.services, err = s.layout.services(call); err != nil {
		return nil, err
	}
	call.BeforeCommit(b, func() error {
		if b.messages != nil && (!b.sorted || len(b.single)+len(b.bundles) > 0) {
			return errUnwritten
		}
		return nil
	})
	messages, again, problem := s.claim()
	if b.from, b.messages = s, messages; messages != nil {
		call.OnceDurable(func(committed bool) {
			if committed {
				s.acknowledge(b)
			}
		})
		b.sort()
	}
	return out.Int(int64(len(messages))).Int(int64((again + 1e6 - 1) / 1e6)).Text(problem), nil
}

// Committed implements [host.Committer].
func (b *batch) Committed() { b.committed = true }

func (b *batch) Close() error {
	if b.messages != nil {
		b.from.release(b, b.committed)
	}
	b.tab.Close()
	b.arena, b.bundles = record.Arena{}, nil
	return nil
}

// sort divides the messages into bundles, which keep their order.
func (b *batch) sort() {
	layout := b.from.layout
	if len(layout.demarcator) == 0 && layout.reader == "" {
		b.single, b.sorted = b.messages, true
		return
	}
	b.tab.Payer, b.arena.Tab = b.call, &b.tab
	groups, parser := map[string]*bundle{}, newParser(b)
	var group hostabi.Fields
	for i, m := range b.messages {
		if i%256 == 0 {
			b.call.Checkpoint()
		}
		group = b.from.source.AppendGroup(b.call, group[:0], m)
		var read parsed
		if layout.reader != "" {
			var err error
			if read, err = parser.parse(m); err != nil {
				b.bundles = append(b.bundles, &bundle{messages: []*Message{m}, problem: err})
				continue
			} else if len(read.records) == 0 {
				continue
			}
			group = group.Int(read.kind)
		}
		into := groups[string(group)]
		if into == nil {
			into = &bundle{schema: read.schema}
			groups[string(group)], b.bundles = into, append(b.bundles, into)
		}
		if into.messages = append(into.messages, m); read.records != nil {
			into.records = append(into.records, read.records)
		}
	}
	b.sorted = true
}

// What messages.next has done with its FlowFile.
const (
	wroteNothing = iota
	wroteMessages
	wroteUnreadable
	wroteInVain
)

func next(call host.Call, in *hostabi.FieldReader, out hostabi.Fields) (hostabi.Fields, error) {
	b, file := batchOf(call), in.Handle()
	if err := in.Err(); err != nil {
		return nil, err
	}
	var one bundle
	switch {
	case len(b.single) > 0:
		one.messages, b.single = b.single[:1], b.single[1:]
	case len(b.bundles) > 0:
		one, b.bundles = *b.bundles[0], b.bundles[1:]
	default:
		return out.Int(wroteNothing).Bool(false).Text(""), nil
	}
	outcome, problem := wroteMessages, ""
	var summary record.Summary
	if one.records != nil {
		var err error
		if summary, err = b.writeRecords(&one, file); err != nil {
			b.bundles = append(one.divide(err), b.bundles...)
			return out.Int(wroteInVain).Bool(true).Text(""), nil //nolint:nilerr // the message at fault will carry it
		}
	} else if err := b.join(one.messages, file); err != nil {
		return nil, err
	} else if one.problem != nil {
		outcome, problem = wroteUnreadable, one.problem.Error()
	}
	out = out.Int(int64(outcome)).Bool(len(b.single)+len(b.bundles) > 0).Text(problem)
	if out = b.from.source.Describe(call, out, one.messages); one.records != nil {
		out = appendSummary(out, summary)
	}
	return out, nil
}

func (b *batch) join(messages []*Message, file hostabi.Handle) error {
	if len(messages) == 1 {
		_, err := b.call.Writer(file).Write(messages[0].Value)
		return err
	}
	if b.buffer == nil {
		b.buffer = bufio.NewWriterSize(nil, slabBytes)
	}
	b.buffer.Reset(b.call.Writer(file))
	for i, m := range messages {
		if i > 0 {
			_, _ = b.buffer.Write(b.from.layout.demarcator) // Flush gives any failure
		}
		_, _ = b.buffer.Write(m.Value)
	}
	return b.buffer.Flush()
}

// divide halves a bundle that the writer has refused, until the message at fault is alone.
func (b *bundle) divide(refusal error) []*bundle {
	half := len(b.messages) / 2
	if half == 0 {
		return []*bundle{{messages: b.messages, problem: refusal}}
	}
	return []*bundle{
		{messages: b.messages[:half], records: b.records[:half], schema: b.schema},
		{messages: b.messages[half:], records: b.records[half:], schema: b.schema},
	}
}
