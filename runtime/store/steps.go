package store

import (
	"bytes"
	"encoding/binary"
	"slices"
	"sync/atomic"
	"time"
)

// A step is a FlowFile's attributes and content before and after a transaction.
// Events are cheap enough to record for every FlowFile. Steps are not, so each
// component has an allowance of them.

// allowance admits bytes at a steady rate, and lets what is unused gather up to a burst.
type allowance struct {
	// spentUntil is the time, in Unix nanoseconds, up to which the rate has been used.
	spentUntil atomic.Int64
}

// burstTime is how long the rate takes to fill a burst.
const burstTime = int64(8 * time.Second)

func (a *allowance) open(now int64) bool {
	spentUntil := a.spentUntil.Load()
	return spentUntil < now || spentUntil > now+int64(time.Minute) // the clock went back
}

func (a *allowance) spend(now, bytes, burst int64) {
	from := max(a.spentUntil.Load(), now-burstTime)
	if from > now+int64(time.Minute) {
		from = now
	}
	a.spentUntil.Store(from + min(bytes, 4*burst)*burstTime/burst)
}

// allowances are a component's. What it takes and what it makes have their own,
// so that the parts of a split do not crowd out their parent.
type allowances struct {
	taken, made struct{ attributes, content allowance }
}

func (t *Tenant) allowancesOf(flow, component string) *allowances {
	const mostRemembered = 4096
	t.allowancesMu.Lock()
	defer t.allowancesMu.Unlock()
	found := t.allowances[[2]string{flow, component}]
	if found == nil {
		if t.allowances == nil || len(t.allowances) >= mostRemembered {
			t.allowances = map[[2]string]*allowances{}
		}
		found = new(allowances)
		t.allowances[[2]string{flow, component}] = found
	}
	return found
}

// stepLog is what a transaction needs to encode its steps.
type stepLog struct {
	// now is read once, so that no transaction keeps more than a burst.
	now        int64
	bytes      int
	attributes attributeCoder
	scratch    []byte
	// blobs are those that the kept content lies in.
	blobs []uint64
}

func (l *stepLog) reset() {
	l.now, l.bytes, l.scratch, l.blobs = 0, 0, recycleBytes(l.scratch), recycle(l.blobs)
}

// Keeping says whether provenance has some content, or why not.
type Keeping byte

// The values are stored.
const (
	Kept     Keeping = iota
	TooMany          // the component was past its allowance
	TooLarge         // for the tenant's share
	GivenUp          // for its age, or for room
)

// keepStep encodes the FlowFile's ID and then, after their length: the name of
// the queue that it came from, its lineage, its version before if it had a
// queue, and its version after.
func (t *Txn) keepStep(from Claim, after *Record) {
	log, steps := &t.events, &t.events.steps
	if steps.now == 0 {
		steps.now = t.store.clock.Now().UnixNano()
		if t.allowances == nil {
			t.allowances = t.tenant.allowancesOf(t.flow, t.component)
		}
	}
	allowed := &t.allowances.made
	if from.page != nil {
		allowed = &t.allowances.taken
	}
	if !allowed.attributes.open(steps.now) {
		return
	}
	var before Record
	queue := ""
	if from.page != nil {
		if queue = from.Queue().name; from.Read(&before) != nil {
			return
		}
	}
	step := appendInts(appendBytes(steps.scratch[:0], queue), int64(after.ID-after.Lineage), after.LineageStart)
	var content keptContent
	if queue != "" {
		content = t.keepContent(&before.Content, &allowed.content)
		step = content.encode(steps.attributes.encode(step, &before.Attributes))
	}
	if queue == "" || before.Content.inBlobs != after.Content.inBlobs || !bytes.Equal(before.Content.data, after.Content.data) {
		content = t.keepContent(&after.Content, &allowed.content)
	}
	steps.scratch = content.encode(steps.attributes.encode(step, &after.Attributes))

	start := len(log.encoded)
	log.encoded = appendBytes(binary.AppendUvarint(append(log.encoded, stepHead), after.ID), steps.scratch)
	steps.bytes += len(log.encoded) - start
	const leastCost = 128 // for the time that even a short step takes
	allowed.attributes.spend(steps.now, int64(max(len(steps.scratch), leastCost)), t.burst()/2)
}

// burst is how much content a component may keep at once.
func (t *Txn) burst() int64 {
	return max(min(2*int64(t.store.tuning.spillBytes), t.tenant.historyLimit()/4), 2)
}

// keptContent stands for content in a step. Its tag finds it beside the step's block.
type keptContent struct {
	size    int64
	keeping Keeping
	tag     uint64
}

func (c keptContent) encode(dst []byte) []byte {
	return appendInts(dst, c.size, int64(c.keeping), int64(c.tag))
}

func (t *Txn) keepContent(c *Content, allowed *allowance) keptContent {
	log, kept := &t.events, keptContent{size: c.size}
	switch {
	case c.size == 0:
	case c.size > t.tenant.contentShare():
		kept.keeping = TooLarge
	case !allowed.open(log.steps.now):
		kept.keeping = TooMany
	default:
		kept.tag = t.store.contentTags.Add(1)
		log.content = c.encode(binary.AppendUvarint(log.content, kept.tag))
		// A blob is not copied, but it burdens the disk for longer.
		const blobCost = 8 << 10
		cost := int64(len(c.data))
		for part := range c.extents(0, c.size) {
			if last := len(log.steps.blobs) - 1; last < 0 || log.steps.blobs[last] != part.blob {
				log.steps.blobs, cost = append(log.steps.blobs, part.blob), cost+blobCost
			}
		}
		allowed.spend(log.steps.now, cost, t.burst())
	}
	return kept
}

// attributeCoder writes attributes as what they add to a beginning of the last
// ones. Neighbours, and the two versions of a FlowFile, differ mostly at the end.
type attributeCoder struct{ shared, own []byte }

func (c *attributeCoder) reset() { c.shared, c.own = recycleBytes(c.shared), recycleBytes(c.own) }

func (c *attributeCoder) encode(dst []byte, a *Attributes) []byte {
	return appendDelta(appendDelta(dst, &c.shared, a.shared), &c.own, a.own)
}

func appendDelta(dst []byte, last *[]byte, next []byte) []byte {
	same := len(*last)
	if !bytes.HasPrefix(next, *last) {
		same = commonEntries(next, *last)
	}
	*last = append((*last)[:same], next[same:]...)
	return appendBytes(binary.AppendUvarint(dst, uint64(same)), next[same:])
}

func (c *attributeCoder) decode(d *decoder) Attributes {
	for _, last := range []*[]byte{&c.shared, &c.own} {
		same := min(d.uint(), uint64(len(*last)))
		*last = slices.Concat((*last)[:same], d.bytes())
	}
	return Attributes{shared: c.shared, own: slices.Clip(c.own)}
}

// Step is what provenance has kept of a FlowFile's passage through a component.
type Step struct {
	// Queue is the one that it came from. It is "", and Before is nil, if it was made there.
	Queue         string
	Lineage       uint64
	LineageStart  int64
	Before, After *Version
}

// Version is a FlowFile as it was.
type Version struct {
	Attributes Attributes
	content    keptContent
	block      blockName
}

// Size is that of the content.
func (v *Version) Size() int64 { return v.content.size }

func (c *attributeCoder) decodeStep(id uint64, encoded []byte, block blockName) *Step {
	d := decoder{rest: encoded}
	step := &Step{Queue: string(d.bytes()), Lineage: id - uint64(d.int()), LineageStart: d.int()}
	version := func() *Version {
		return &Version{c.decode(&d), keptContent{d.int(), Keeping(d.int()), uint64(d.int())}, block}
	}
	if step.Queue != "" {
		step.Before = version()
	}
	step.After = version()
	return step
}
