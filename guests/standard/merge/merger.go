package merge

import (
	"time"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
)

// The values of merge.reason.
const (
	reasonMaxBytes   = "MAX_BYTES_THRESHOLD_REACHED"
	reasonMaxEntries = "MAX_ENTRIES_THRESHOLD_REACHED"
	reasonMinimums   = "MIN_THRESHOLDS_REACHED"
	reasonTimeout    = "TIMEOUT"
	reasonBinsFull   = "BIN_MANAGER_FULL"
	reasonSignal     = "BIN_TERMINATION_SIGNAL"
	reasonEndOfInput = "END_OF_INPUT"
)

// batchSize is the most inputs that one trigger takes. The host keeps its table
// of open FlowFiles for the next trigger only up to 4,096.
const batchSize = 4000

// strategy decides which bin a FlowFile joins and when a bin is complete.
type strategy interface {
	// place puts an input in a bin, or returns why it belongs in none.
	place(b *bins, file sdk.FlowFile) error
	// prepare runs once the trigger's input is placed.
	prepare(b *bins)
	// review closes the bin if it is ready.
	review(b *bins, open *bin, input inputState)
	// evict closes a bin that is not ready.
	evict(b *bins, open *bin, reason string)
}

type inputState int

const (
	inputWaiting inputState = iota
	inputDry                // none is waiting now
	inputEnded              // and no more will come
)

type merger struct {
	strategy
	maxAge  time.Duration
	maxBins int
	// fail sends an input that belongs in no bin to failure.
	fail func(sdk.Session, sdk.FlowFile, error)
}

func start(c sdk.Context) (sdk.Trigger, error) {
	m := newMerger(c, newPacker(c, newContentBundler(c), contentBounds), 5)
	m.fail = func(s sdk.Session, file sdk.FlowFile, err error) { kit.Fail(s, file, err.Error()) }
	return m.trigger, nil
}

// newMerger packs bins, of which packedBins may be open by default, or defragments.
func newMerger(c sdk.Context, p *packer, packedBins int) *merger {
	m := &merger{strategy: p, maxBins: packedBins, maxAge: c.Property(maxBinAge).Duration()}
	if c.Property(mergeStrategy).Text == defragment {
		// Evicting fragments fails them, so by default it happens only to stop a pile-up.
		m.strategy, m.maxBins = defragmenter{p.bundler}, 1000
	}
	if most := c.Property(maxBins); most.IsSet {
		m.maxBins = int(most.Int())
	}
	return m
}

func (m *merger) trigger(s sdk.Session) error {
	b := loadBins(s)
	input := m.placeInput(b)
	m.prepare(b)
	for _, open := range b.open {
		if open.count > 0 {
			m.review(b, open, input)
		}
		if open.count > 0 && m.maxAge > 0 && open.age >= m.maxAge {
			m.evict(b, open, reasonTimeout)
		}
	}
	// Evicting last gives every bin the whole batch to fill from.
	b.tidy()
	for ; len(b.open) > m.maxBins; b.open = b.open[1:] {
		m.evict(b, b.open[0], reasonBinsFull)
	}
	if b.spoiled != nil {
		s.Rollback(false)
		b.spoiled()
		s.WakeAfter(0)
		return nil
	}
	b.hold()

	switch {
	case len(b.open) == 0:
	case input == inputWaiting:
		s.WakeAfter(0) // the batch may have ended just as the input did
	case m.maxAge > 0:
		// A flow that runs until idle does not wait for this; it drains the bins.
		s.PollAfter(m.maxAge - b.open[0].age)
	}
	return nil
}

func (m *merger) placeInput(b *bins) inputState {
	for range batchSize {
		file, ok := b.s.GetUpTo(batchSize)
		if !ok && b.s.Draining() {
			return inputEnded
		}
		if !ok {
			return inputDry
		}
		if err := m.place(b, file); err != nil {
			m.fail(b.s, file, err)
		}
	}
	return inputWaiting
}
