package sdk

import (
	"errors"
	"time"

	"github.com/weirflow/weir/hostabi"
)

// Session is one trigger's unit of work. It commits whole or not at all, and
// by then every FlowFile taken or made must have been transferred, removed,
// skipped or held. Breaking a rule ends the call with an error that names it.
type Session struct{ Context }

// Get takes the next input. It reports false when the host ends the batch.
func (s Session) Get() (FlowFile, bool) { return s.GetUpTo(0) }

// GetUpTo is Get for a processor with a batch size of its own.
func (Session) GetUpTo(batch int) (FlowFile, bool) {
	file := FlowFile(host.Get(int32(min(batch, 1<<31-1))))
	return file, file != 0
}

// Create makes an empty FlowFile with no parent.
func (Session) Create() FlowFile { return FlowFile(host.Create(0)) }

// Yield rests the whole processor for its yield duration. Use it when the
// trouble is with a destination, and [FlowFile.Penalize] when it is with one
// FlowFile.
func (Session) Yield() { host.Yield() }

// YieldFor is Yield for a given time.
func (Session) YieldFor(rest time.Duration) {
	mustCall(hostabi.OpYieldFor, Arguments().Int(millis(rest)))
}

// Commit makes the work so far final. Earlier FlowFiles can no longer be used.
func (Session) Commit() { host.Commit() }

// Rollback returns the inputs to their queues and discards everything else.
func (Session) Rollback(penalize bool) { host.Rollback(penalize) }

// WakeAfter asks for a trigger when known work falls due.
func (Session) WakeAfter(delay time.Duration) { host.WakeAfter(millis(delay), true) }

// PollAfter asks for a trigger to look for new work. Unlike WakeAfter, it
// leaves the flow counting as idle.
func (Session) PollAfter(delay time.Duration) { host.WakeAfter(millis(delay), false) }

// millis rounds up, so that a trigger never comes just before its work is due.
func millis(delay time.Duration) int64 {
	if delay <= 0 {
		return 0
	}
	return (delay - 1).Milliseconds() + 1
}

// Draining reports that no more input will come, so open bins should be closed.
func (Session) Draining() bool {
	fields := mustCall(hostabi.OpDraining, nil)
	return fields.Bool()
}

// IsSource reports that no other component has a connection to the processor.
func (Session) IsSource() bool {
	fields := mustCall(hostabi.OpIsSource, nil)
	return fields.Bool()
}

// HasRoom reports whether a relationship is free of back pressure, for a
// processor with AnyDestination. The host ends a batch that fills a connection,
// so asking once in a trigger is enough.
func (Session) HasRoom(relationship string) bool {
	fields := mustCall(hostabi.OpHasRoom, Arguments().Text(relationship))
	return fields.Bool()
}

// Started is when the processor was last started. Unlike a call of Start, it
// does not change with the instance.
func (Session) Started() time.Time {
	fields := mustCall(hostabi.OpStarted, nil)
	return time.Unix(0, fields.Int())
}

// Count adds to a named counter when the session commits.
func (Session) Count(name string, delta int64) {
	mustCall(hostabi.OpCounterAdd, Arguments().Text(name).Int(delta))
}

// State returns a value that the component stored.
func (Session) State(key string) (value string, found bool) {
	fields, err := Call(hostabi.OpStateGet, Arguments().Text(key))
	if errors.Is(err, hostabi.NotFound) {
		return "", false
	}
	if err != nil {
		panic(err)
	}
	return fields.Text(), true
}

// SetState stores a value. It commits together with the session's FlowFiles.
func (Session) SetState(key, value string) error {
	_, err := Call(hostabi.OpStateSet, Arguments().Text(key).Text(value))
	return err
}

// DeleteState forgets a value when the session commits.
func (Session) DeleteState(key string) { mustCall(hostabi.OpStateDelete, Arguments().Text(key)) }

// States returns all of the component's state.
func (Session) States() map[string]string {
	const pageSize = 1000
	all := map[string]string{}
	for from := ""; ; {
		fields := mustCall(hostabi.OpStateList, Arguments().Text(from).Int(pageSize))
		if !fields.More() {
			return all
		}
		for fields.More() {
			key := fields.Text()
			all[key], from = fields.Text(), key+"\x00"
		}
	}
}

// Bin describes FlowFiles that the processor holds across triggers.
type Bin struct {
	Name  string
	Count int64
	Bytes int64
	Age   time.Duration
	Note  string
}

// Bins lists the bins as of the last commit, oldest first. When the processor
// stops, held FlowFiles go back to their queues and arrive again.
func (Session) Bins() []Bin {
	var bins []Bin
	for f := mustCall(hostabi.OpBins, nil); f.More(); {
		bins = append(bins, Bin{f.Text(), f.Int(), f.Int(), time.Duration(f.Int()) * time.Millisecond, f.Text()})
	}
	return bins
}

// NoteBin attaches a short text to a bin when the session commits.
func (Session) NoteBin(bin, note string) {
	mustCall(hostabi.OpBinNote, Arguments().Text(bin).Text(note))
}

// TakeHeld takes a bin's next FlowFile, by order and then by arrival. It sees
// only what earlier commits put there.
func (Session) TakeHeld(bin string) (FlowFile, bool) {
	file := FlowFile(host.TakeHeld(view(bin)))
	return file, file != 0
}
