package cache

import (
	"cmp"
	"errors"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

const (
	targetCount     = "Target Signal Count"
	waitBuffer      = "Wait Buffer Count"
	releasableCount = "Releasable FlowFile Count"
	expiration      = "Expiration Duration"
	copyMode        = "Attribute Copy Mode"
	waitMode        = "Wait Mode"
	waitPenalty     = "Wait Penalty Duration"

	waiting = "wait"
	expired = "expired"

	waitStart     = "wait.start.timestamp"
	counterPrefix = "wait.counter."
)

func wait() sdk.Processor {
	return sdk.Processor{Start: startWaiter, Descriptor: sdk.Descriptor{
		Type: "Wait", FormerTypes: kit.NiFiClass("Wait"),
		Summary: "Keeps FlowFiles back until Notify has counted their signal in a map cache.",
		Serial:  true,
		Properties: []sdk.Property{
			signalProperty(),
			{
				Name: targetCount, FormerNames: []string{"target-signal-count"}, Kind: hostabi.KindCount, Default: "1", Expressions: hostabi.ScopeFlowFile,
				Description: "The count that a release needs and uses up, such as ${fragment.count}.",
			},
			{
				Name: counterName, FormerNames: []string{"signal-counter-name"}, Expressions: hostabi.ScopeFlowFile,
				Description: "The counter to go by. Unset, it is the sum of all.",
			},
			{Name: waitBuffer, FormerNames: []string{"wait-buffer-count"}, Kind: hostabi.KindPositive, Default: "1", Description: bufferDescription},
			{
				Name: releasableCount, FormerNames: []string{"releasable-flowfile-count"}, Kind: hostabi.KindCount, Default: "1", Expressions: hostabi.ScopeFlowFile,
				Description: "How many FlowFiles one release lets pass. With 0, all pass while the count is reached, and it is not used up.",
			},
			{Name: expiration, FormerNames: []string{"expiration-duration"}, Kind: hostabi.KindDuration, Default: "10 min", Description: "How long a FlowFile may wait."},
			serviceProperty("distributed-cache-service"),
			{
				Name: copyMode, FormerNames: []string{"attribute-copy-mode"}, Default: keepOriginal, Allowed: []string{replace, keepOriginal},
				Description: "Whether the signal's attributes replace those that the FlowFile has.",
			},
			{
				Name: waitMode, FormerNames: []string{"wait-mode"}, Default: waiting, Allowed: []string{waiting, "keep"},
				Description: "Whether a FlowFile waits on the relationship wait, or in the connection that it came from.",
			},
			{
				Name: waitPenalty, FormerNames: []string{"wait-penalty-duration"}, Kind: hostabi.KindDuration,
				Description: "The pause in each further round of a FlowFile that comes back from wait through other components. Unset, it is 1 sec.",
			},
		},
		Relationships: []sdk.Relationship{
			{Name: sdk.Success, Description: "The FlowFile was released."},
			{Name: waiting, Description: "Its signal has not come. Connect this straight back to the processor."},
			{Name: expired, Description: "It has waited for the Expiration Duration."},
			{Name: sdk.Failure, Description: "The identifier is empty, a count is no number, or the key holds something else. The FlowFile is penalized."},
		},
		Writes: []sdk.Attribute{
			{Name: waitStart, Description: "While it waits, since when, in Unix milliseconds."},
			{Name: counterPrefix + "NAME", Description: "Each of the signal's counters before the release, and their sum as wait.counter.total."},
		},
	}}
}

// waiter leaves waiting FlowFiles in their queue, where they keep their order and
// exert back pressure. It looks at them again when one of their signals
// changes, when one expires, and when more arrive.
type waiter struct {
	least           int
	keeps, replaces bool
	penalty         time.Duration
	// lifetime, now and firstExpiry are in milliseconds.
	lifetime, now, firstExpiry int64
	// seen is the signal as a FlowFile found it, and left as its release left it.
	seen, left signal
	encoded    []byte
}

func startWaiter(c sdk.Context) (sdk.Trigger, error) {
	w := &waiter{
		least: int(c.Property(waitBuffer).Int()), keeps: c.Property(waitMode).Text != waiting, replaces: c.Property(copyMode).Text == replace,
		penalty: cmp.Or(c.Property(waitPenalty).Duration(), time.Second), lifetime: c.Property(expiration).Duration().Milliseconds(),
	}
	return w.trigger, nil
}

func (w *waiter) trigger(s sdk.Session) error {
	w.now, w.firstExpiry = time.Now().UnixMilli(), math.MaxInt64
	inputs, skipped := batch{Session: s, least: w.least}, 0
	for file, ok := inputs.next(); ok; file, ok = inputs.next() {
		stays, err := w.handle(s, file)
		if err != nil {
			return err
		}
		if stays {
			// Those behind must be reached, and enough of them to pay for the way there.
			skipped++
			inputs.least = w.least + skipped + max(skipped/4, 1)
		}
	}
	if skipped > 0 {
		s.WakeAfter(time.Duration(w.firstExpiry-w.now+1) * time.Millisecond)
	}
	// A long queue is not gone through again for every signal of a steady trickle.
	const long, restForEach = 1000, 10 * time.Microsecond
	if skipped >= long && inputs.taken < inputs.least {
		s.YieldFor(time.Duration(skipped) * restForEach)
	}
	return nil
}

func (w *waiter) handle(s sdk.Session, file sdk.FlowFile) (stays bool, _ error) {
	since, returned, valid := kit.Number(file, waitStart)
	if !returned {
		since = w.now
	}
	relationship, signalled, err := waiting, false, error(nil)
	if returned && !valid {
		err = errors.New("its " + waitStart + " is not a time in milliseconds")
	} else {
		relationship, signalled, err = w.judge(file, w.now-since > w.lifetime)
	}
	switch {
	case err != nil || relationship != waiting:
		file.RemoveAttribute(waitStart)
	case returned && (w.keeps || file.LoopsBy(waiting)):
		w.firstExpiry = min(w.firstExpiry, min(since, w.now)+w.lifetime)
		file.Skip()
		return true, nil
	case returned:
		file.PenalizeFor(w.penalty)
	default:
		kit.SetNumber(file, waitStart, since)
	}
	if signalled && !errors.Is(err, errNoSignal) {
		w.describe(file)
	}
	if w.keeps && relationship == waiting {
		relationship = ""
	}
	return false, settle(s, file, relationship, err)
}

// judge uses the signal up as far as it releases the FlowFile.
func (w *waiter) judge(file sdk.FlowFile, overdue bool) (relationship string, signalled bool, err error) {
	id, err := keyOf(file, signalID)
	if err != nil {
		return "", false, err
	}
	otherwise := waiting
	if overdue {
		otherwise = expired
	}
	stored, err := cache.Watch(id)
	for err == nil && len(stored) > 0 {
		known := string(stored)
		if err := w.seen.decode(known); err != nil || overdue {
			return otherwise, true, err
		}
		passes, changed, err := w.release(file)
		if err != nil || !passes {
			return otherwise, true, err
		}
		if !changed {
			return sdk.Success, true, nil
		}
		if w.encoded = w.encoded[:0]; !w.left.isSpent() {
			w.encoded = w.left.encode(w.encoded)
		}
		if stored, _, err = cache.Swap(id, []byte(known), w.encoded); err != nil || string(stored) == known {
			return sdk.Success, true, err
		}
	}
	return otherwise, false, err
}

func (w *waiter) release(file sdk.FlowFile) (passes, changed bool, err error) {
	counter := file.Property(counterName)
	target, targetErr := readCount(file, targetCount)
	perTarget, err := readCount(file, releasableCount)
	if err := cmp.Or(counter.Err, targetErr, err); err != nil {
		return false, false, err
	}
	if strings.TrimSpace(counter.Text) == "" {
		counter.Text = ""
	}
	w.left = signal{append(w.left.counts[:0], w.seen.counts...), w.seen.attributes, w.seen.releasable}
	passes, changed = w.left.release(counter.Text, target, perTarget)
	return passes, changed, nil
}

func readCount(file sdk.FlowFile, property string) (int64, error) {
	count, err := file.Property(property).ParseInt()
	if count < 0 {
		err = errors.New("it is below zero")
	}
	return count, kit.About(property, err)
}

func (w *waiter) describe(file sdk.FlowFile) {
	for _, attribute := range w.seen.attributes {
		if _, has := file.AttributeBytes(attribute.name); (w.replaces || !has) && strings.TrimSpace(attribute.name) != "" {
			file.SetAttribute(attribute.name, attribute.value)
		}
	}
	for _, counter := range w.seen.counts {
		file.SetAttribute(counterPrefix+counter.name, strconv.FormatInt(counter.value, 10))
	}
	file.SetAttribute(counterPrefix+"total", strconv.FormatInt(w.seen.count(""), 10))
}
