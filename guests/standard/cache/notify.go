package cache

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

const (
	counterDelta   = "Signal Counter Delta"
	signalBuffer   = "Signal Buffer Count"
	attributeRegex = "Attribute Cache Regular Expression"
	notified       = "notified"

	bufferDescription = "The most FlowFiles that a run takes if the schedule has a period. Without one, a run takes a whole batch."
)

func notify() sdk.Processor {
	return sdk.Processor{
		Descriptor: sdk.Descriptor{
			Type: "Notify", FormerTypes: kit.NiFiClass("Notify"),
			Summary: "Counts a signal in a map cache for each FlowFile, which releases FlowFiles at a Wait.",
			Properties: []sdk.Property{
				signalProperty(),
				{
					Name: counterName, FormerNames: []string{"signal-counter-name"}, Default: defaultCounter, Expressions: hostabi.ScopeFlowFile,
					Description: "Which of the signal's counters to change.",
				},
				{
					Name: counterDelta, FormerNames: []string{"signal-counter-delta"}, Kind: hostabi.KindInteger, Default: "1", Expressions: hostabi.ScopeFlowFile,
					Description: "What to add to the counter. 0 sets it to zero, which closes a gate.",
				},
				{Name: signalBuffer, FormerNames: []string{"signal-buffer-count"}, Kind: hostabi.KindPositive, Default: "1", Description: bufferDescription},
				serviceProperty("distributed-cache-service"),
				{
					Name: attributeRegex, FormerNames: []string{"attribute-cache-regex", "Attribute Cache Regex"}, Kind: hostabi.KindRegex,
					Description: "Attributes whose whole name matches travel with the signal, apart from uuid.",
				},
			},
			Relationships: []sdk.Relationship{
				{Name: sdk.Success, Description: "The signal was counted."},
				{Name: sdk.Failure, Description: "The identifier is empty, the delta is no number, or the key holds something else."},
			},
			Writes: []sdk.Attribute{{Name: notified, Description: "true on success, and false on failure."}},
		},
		Start: func(c sdk.Context) (sdk.Trigger, error) {
			n := &notifier{least: int(c.Property(signalBuffer).Int()), pattern: c.Property(attributeRegex).Text}
			return n.trigger, nil
		},
	}
}

type notifier struct {
	least   int
	pattern string
	signal  signal
	encoded []byte
	evicted bool
}

func (n *notifier) trigger(s sdk.Session) error {
	n.evicted = false
	inputs := batch{Session: s, least: n.least}
	for file, ok := inputs.next(); ok; file, ok = inputs.next() {
		switch err := n.count(file); {
		case err == nil:
			file.SetAttribute(notified, "true")
			file.Transfer(sdk.Success)
		case errors.Is(err, hostabi.Unavailable):
			return settle(s, file, "", err)
		default:
			file.SetAttribute(notified, "false")
			kit.Fail(s, file, err.Error())
		}
	}
	if n.evicted {
		s.Warn("the cache is full, so new signals evict entries that may be signals too; raise the server's Maximum Cache Entries")
	}
	return nil
}

func (n *notifier) count(file sdk.FlowFile) error {
	id, idErr := keyOf(file, signalID)
	counter := file.Property(counterName)
	delta, deltaErr := file.Property(counterDelta).ParseInt()
	attributes, err := n.travelling(file)
	if err := cmp.Or(idErr, counter.Err, kit.About(counterDelta, deltaErr), err); err != nil {
		return err
	}
	stored, err := cache.Get(id)
	for known := string(stored); err == nil; known = string(stored) {
		if err := n.signal.decode(known); err != nil {
			return err
		}
		if count := place(&n.signal.counts, cmp.Or(counter.Text, defaultCounter)); delta == 0 {
			*count = 0
		} else {
			*count += delta
		}
		for _, attribute := range attributes {
			*place(&n.signal.attributes, attribute.name) = attribute.value
		}
		n.encoded = n.signal.encode(n.encoded[:0])
		var evicted bool
		if stored, evicted, err = cache.Swap(id, []byte(known), n.encoded); string(stored) == known {
			n.evicted = n.evicted || evicted
			break
		}
	}
	return err
}

func (n *notifier) travelling(file sdk.FlowFile) (attributes []named[string], err error) {
	if n.pattern == "" {
		return nil, nil
	}
	all := file.Attributes()
	delete(all, "uuid")
	names, err := kit.Matching(n.pattern, slices.Sorted(maps.Keys(all)), true)
	for _, name := range names {
		attributes = append(attributes, named[string]{name, all[name]})
	}
	return attributes, err
}
