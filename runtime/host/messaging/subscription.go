package messaging

import (
	"context"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/record"
)

const (
	// MostMessages and mostBytes bound a batch, and what waits for the next.
	MostMessages = 1_000_000
	mostBytes    = 16 << 20
	// quietTime without a message counts as having caught up.
	quietTime = 2 * time.Second
)

// Source is a broker's side of a subscription.
type Source interface {
	// Run delivers messages until the context ends, and connects again as needed.
	Run(context.Context, *Subscription)
	// Acknowledge gets messages that are on disk, in the order of their delivery.
	Acknowledge([]*Message)
	// Close follows Run and the last Acknowledge.
	Close()
	// Weigh gives the bytes of a message's Detail.
	Weigh(*Message) int
	// AppendGroup appends what the messages of one FlowFile must have in common.
	AppendGroup(host.Call, hostabi.Fields, *Message) hostabi.Fields
	// Describe appends the names and values of the attributes of such messages.
	Describe(host.Call, hostabi.Fields, []*Message) hostabi.Fields
	// Annotate may add fields to a record that was read from a message.
	Annotate(*record.Record, *Message)
}

// Subscription holds a component's messages from their arrival until they are on disk.
type Subscription struct {
	component host.Component
	source    Source
	layout    layout
	// batchMessages and batchBytes make a batch full. One that is not waits for linger.
	batchMessages, batchBytes int
	linger                    time.Duration

	stop    context.CancelFunc
	running sync.WaitGroup
	room    chan struct{}

	mu           sync.Mutex
	waiting      []*Message
	waitingBytes int
	// since is when the oldest of those arrived, and active when the latest did.
	since, active time.Time
	joined, taken bool
	// failing is set from a problem until the next sign of health.
	failing bool
	// news is a problem that no guest has been told, and told has those since the last message.
	news string
	told []string
	// committed has the batches that are not yet known to be on disk, oldest first.
	committed []*batch

	acknowledging sync.Mutex
}

type subscriptionKey struct{}

// Subscribe starts the component's subscription, unless it has one. The source
// may change the options that all subscriptions have.
func Subscribe(call host.Call, options *Options, open func() (Source, error)) error {
	call.BeforeEffect()
	component := call.Component()
	_, err := component.Resource(subscriptionKey{}, func() (io.Closer, error) {
		source, err := open()
		if err != nil {
			return nil, err
		}
		s := &Subscription{
			component: component, source: source, layout: readLayout(options), room: make(chan struct{}, 1),
			batchMessages: max(min(options.Int("batch", 10_000, 1<<31-1), MostMessages), 1),
			batchBytes:    max(min(options.Int("batchBytes", mostBytes, 1<<31-1), mostBytes), 1),
			linger:        options.Duration("linger", 0),
		}
		if options.Err != nil {
			return nil, options.Err
		}
		var ctx context.Context
		ctx, s.stop = context.WithCancel(context.Background())
		s.running.Go(func() { source.Run(ctx, s) })
		return s, nil
	})
	return err
}

// Close follows the end of the component's sessions, and their reaching the disk.
func (s *Subscription) Close() error {
	s.stop()
	s.running.Wait()
	s.source.Close()
	return nil
}

// weigh gives the memory that messages take, and the size of their values.
func (s *Subscription) weigh(messages []*Message) (memory int64, size int) {
	for _, m := range messages {
		size += len(m.Value)
		memory += int64(overheadBytes + len(m.Topic) + len(m.Value) + s.source.Weigh(m))
	}
	return memory, size
}

func (s *Subscription) isFull() bool {
	return len(s.waiting) >= s.batchMessages || s.waitingBytes >= s.batchBytes
}

// Deliver waits while a full batch does, which is how back pressure stops the
// reading, or until the context ends.
func (s *Subscription) Deliver(ctx context.Context, messages ...*Message) {
	const pieceBytes = 2 << 20 // so that a small quota has room for one
	for len(messages) > 0 {
		count := 0
		for size := 0; count < len(messages) && size < pieceBytes; count++ {
			size += len(messages[count].Value)
		}
		if !s.admit(ctx, messages[:count]) {
			return
		}
		messages = messages[count:]
	}
}

func (s *Subscription) admit(ctx context.Context, messages []*Message) bool {
	memory, size := s.weigh(messages)
	for {
		var retry <-chan time.Time
		s.mu.Lock()
		if full, first := s.isFull(), len(s.waiting) == 0; !full && s.component.Keep(memory) {
			if s.active, s.failing, s.told = time.Now(), false, nil; first {
				s.since = s.active
			}
			s.waiting, s.waitingBytes = append(s.waiting, messages...), s.waitingBytes+size
			wake := first || s.isFull()
			s.mu.Unlock()
			if wake {
				s.component.Wake()
			}
			return true
		} else if !full {
			if retry = time.After(time.Second); first && !s.taken && len(s.committed) == 0 {
				s.noteProblem(ErrNoMemory)
			}
		}
		s.mu.Unlock()
		select {
		case <-s.room:
		case <-retry:
		case <-ctx.Done():
			return false
		}
	}
}

// Joined says that the broker has accepted the subscription.
func (s *Subscription) Joined() {
	s.mu.Lock()
	s.joined, s.active, s.failing = true, time.Now(), false
	s.mu.Unlock()
	s.component.Wake()
}

// Report passes a problem on to the guest, unless that has been told of it since the last message.
func (s *Subscription) Report(problem error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.noteProblem(problem)
}

func (s *Subscription) noteProblem(problem error) {
	const remembered = 8
	s.failing = true
	if text := problem.Error(); !slices.Contains(s.told, text) {
		s.news, s.told = text, append(s.told[max(len(s.told)+1-remembered, 0):], text)
		s.component.Wake()
	}
}

func (s *Subscription) signalRoom() {
	select {
	case s.room <- struct{}{}:
	default:
	}
}

// claim gives the next batch, or else the time after which to ask again: 0 if
// nothing is expected. Only one session has a batch at a time, so that batches
// commit in order.
func (s *Subscription) claim() (messages []*Message, again time.Duration, problem string) {
	const soon = 100 * time.Millisecond
	s.mu.Lock()
	defer s.mu.Unlock()
	problem, s.news = s.news, ""
	switch rest := s.linger - time.Since(s.since); {
	case s.taken:
		return nil, soon, problem
	case len(s.waiting) > 0 && rest > 0 && !s.isFull():
		return nil, rest, problem
	case len(s.waiting) > 0:
	case s.failing:
		return nil, 0, problem
	case !s.joined:
		return nil, quietTime, problem
	default:
		return nil, max(quietTime-time.Since(s.active), 0), problem
	}
	count, size := 0, 0
	for ; count < min(len(s.waiting), s.batchMessages) && size < s.batchBytes; count++ {
		size += len(s.waiting[count].Value)
	}
	messages, s.waiting = s.waiting[:count:count], slices.Clone(s.waiting[count:])
	s.waitingBytes, s.taken, s.active = s.waitingBytes-size, true, time.Now()
	s.signalRoom()
	return messages, 0, problem
}

// release ends a session's claim. Messages that it has not committed come first again.
func (s *Subscription) release(b *batch, committed bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.taken = false; committed {
		s.committed = append(s.committed, b)
		return
	}
	_, size := s.weigh(b.messages)
	s.waiting, s.waitingBytes, s.since = append(b.messages, s.waiting...), s.waitingBytes+size, time.Time{}
}

// acknowledge is told that a batch is on disk, and so is every earlier one.
func (s *Subscription) acknowledge(last *batch) {
	s.acknowledging.Lock()
	defer s.acknowledging.Unlock()
	s.mu.Lock()
	count := slices.Index(s.committed, last) + 1
	durable := slices.Clone(s.committed[:count])
	s.committed = slices.Delete(s.committed, 0, count)
	s.mu.Unlock()
	for _, b := range durable {
		s.source.Acknowledge(b.messages)
		memory, _ := s.weigh(b.messages)
		s.component.Keep(-memory)
	}
	s.signalRoom()
}
