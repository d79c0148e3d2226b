package merge

import (
	"errors"
	"slices"
	"strconv"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
)

// defragmenter keeps a bin for each set of fragments until the set is whole.
type defragmenter struct{ *bundler }

func (defragmenter) place(b *bins, file sdk.FlowFile) error {
	index, _, valid := kit.Number(file, kit.FragmentIndex)
	if !valid {
		return errors.New("its " + kit.FragmentIndex + " is missing or not a whole number")
	}
	count, found, valid := kit.Number(file, kit.FragmentCount)
	if found && (!valid || count == 0) {
		return errors.New("its " + kit.FragmentCount + " is not a whole number above zero")
	}
	identifier, _ := file.AttributeBytes(kit.FragmentIdentifier)
	if len(identifier) == 0 {
		return errors.New("it has no " + kit.FragmentIdentifier)
	}
	if len(identifier) > maxGroupBytes {
		return errors.New("its " + kit.FragmentIdentifier + " is longer than " + number(maxGroupBytes) + " bytes")
	}
	open := b.of(identifier)
	if open.expected == 0 {
		open.expected = count
	}
	if found && count != open.expected {
		return errors.New("its " + kit.FragmentCount + " is " + number(count) + ", but that of its set is " + number(open.expected))
	}
	if open.nextIndex == outOfOrder || index < open.nextIndex {
		open.nextIndex = outOfOrder
	} else {
		open.nextIndex = index + 1
	}
	open.add(entry{file, index}, 0)
	return nil
}

func isFull(open *bin) bool { return open.expected > 0 && open.count >= open.expected }

// prepare has the host sort each full set, and rids it of repeats.
func (defragmenter) prepare(b *bins) {
	if !slices.ContainsFunc(b.open, isFull) {
		return
	}
	b.commit()
	checked := false
	for _, open := range b.open {
		if isFull(open) && open.nextIndex == outOfOrder {
			failRepeats(b.s, open.name)
			checked = true
		}
	}
	if checked {
		b.commit()
	}
}

// failRepeats keeps a fragment that came twice from standing in for a missing one.
func failRepeats(s sdk.Session, bin string) {
	previous := int64(-1)
	for file, ok := s.TakeHeld(bin); ok; file, ok = s.TakeHeld(bin) {
		index, _, _ := kit.Number(file, kit.FragmentIndex)
		if index == previous {
			kit.Fail(s, file, "its set already has a fragment with the index "+number(index))
		} else {
			file.Hold(bin, index)
		}
		previous = index
	}
}

func (d defragmenter) review(b *bins, open *bin, input inputState) {
	switch {
	case open.count == open.expected:
		d.bundle(b.close(open), reasonMaxEntries)
	case isFull(open):
		problem := describe(open)
		b.close(open).fail(problem)
	case input == inputEnded:
		b.s.Warn(describe(open) + "; they stay queued for the rest to arrive")
	}
}

func (defragmenter) evict(b *bins, open *bin, reason string) {
	limit := maxBinAge
	if reason == reasonBinsFull {
		limit = maxBins
	}
	problem := describe(open) + " when the " + limit + " was passed"
	b.close(open).fail(problem)
}

func describe(open *bin) string {
	found := "the set " + strconv.Quote(open.group) + " had " + number(open.count)
	if open.expected == 0 {
		return found + " fragments and no " + kit.FragmentCount
	}
	return found + " of " + number(open.expected) + " fragments"
}
