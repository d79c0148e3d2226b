package merge

import (
	"cmp"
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
	open := b.of(identifier)
	if open.expected == 0 {
		open.expected = count
	}
	if found && count != open.expected {
		return errors.New("its " + kit.FragmentCount + " is " + number(count) + ", but that of its set is " + number(open.expected))
	}
	open.add(entry{file, index}, 0)
	return nil
}

func (d defragmenter) review(b *bins, open *bin, input inputState) {
	if open.expected == 0 || open.count < open.expected {
		if input == inputEnded {
			b.s.Warn(describe(open) + "; they stay queued for the rest to arrive")
		}
		return
	}
	was := *open
	entries := b.empty(open)
	for i := range len(entries) - len(was.fresh) {
		entries[i].order, _, _ = kit.Number(entries[i].file, kit.FragmentIndex)
	}
	entries = withoutRepeats(b.s, entries)
	was.count = int64(len(entries))
	switch {
	case was.count == was.expected:
		d.bundle(b.s, entries, was.age, reasonMaxEntries)
	case was.count > was.expected:
		failAll(b.s, entries, describe(&was))
	default:
		was.fresh = entries
		*open = was
	}
}

// withoutRepeats sorts a set, and sends a fragment that came twice to failure
// so that it cannot stand in for a missing one.
func withoutRepeats(s sdk.Session, entries []entry) []entry {
	byOrder := func(a, b entry) int { return cmp.Compare(a.order, b.order) }
	if !slices.IsSortedFunc(entries, byOrder) {
		slices.SortFunc(entries, byOrder)
	}
	kept := entries[:0]
	for _, next := range entries {
		if len(kept) > 0 && kept[len(kept)-1].order == next.order {
			kit.Fail(s, next.file, "its set already has a fragment with the index "+number(next.order))
		} else {
			kept = append(kept, next)
		}
	}
	return kept
}

func (defragmenter) evict(b *bins, open *bin, reason string) {
	limit := maxBinAge
	if reason == reasonBinsFull {
		limit = maxBins
	}
	problem := describe(open) + " when the " + limit + " was passed"
	failAll(b.s, b.empty(open), problem)
}

func describe(open *bin) string {
	found := "the set " + strconv.Quote(open.group) + " had " + number(open.count)
	if open.expected == 0 {
		return found + " fragments and no " + kit.FragmentCount
	}
	return found + " of " + number(open.expected) + " fragments"
}

func number(n int64) string { return strconv.FormatInt(n, 10) }
