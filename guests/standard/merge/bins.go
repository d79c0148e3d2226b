package merge

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weirflow/weir/guests/sdk"
)

// entry is a FlowFile with its place in the bundle.
type entry struct {
	file  sdk.FlowFile
	order int64
}

// bin is a bundle in the making. Entries from earlier triggers are held by the
// host. This trigger's are only handed over at its end, so those of a bin that
// fills meanwhile never are.
type bin struct {
	group string
	// name is the host's name for the held entries, or "" if there are none.
	name         string
	count, bytes int64
	age          time.Duration
	fresh        []entry
	// expected is the fragment.count of the set, or 0 while it is unknown.
	expected int64
}

// bins are the open bins during one trigger, oldest first. They are read from
// the host each time, so an instance may be dropped at any moment.
type bins struct {
	s       sdk.Session
	open    []*bin
	byGroup map[string]*bin
	last    *bin
	// serial makes names unique, so that a group's next bin does not inherit
	// the age of its last.
	serial int64
}

func loadBins(s sdk.Session) *bins {
	b := &bins{s: s, byGroup: map[string]*bin{}}
	for _, held := range s.Bins() {
		number, group, _ := strings.Cut(held.Name, " ")
		serial, _ := strconv.ParseInt(number, 10, 64)
		b.serial = max(b.serial, serial)
		expected, _ := strconv.ParseInt(held.Note, 10, 64)
		b.insert(&bin{group: group, name: held.Name, count: held.Count, bytes: held.Bytes, age: held.Age, expected: expected})
	}
	return b
}

func (b *bins) insert(added *bin) *bin {
	b.open, b.byGroup[added.group] = append(b.open, added), added
	return added
}

// of returns a group's bin, which may be empty.
func (b *bins) of(group []byte) *bin {
	if b.last == nil || b.last.group != string(group) {
		if b.last = b.byGroup[string(group)]; b.last == nil {
			b.last = b.insert(&bin{group: string(group)})
		}
	}
	return b.last
}

func (b *bin) add(next entry, size int64) {
	b.fresh = append(b.fresh, next)
	b.count++
	b.bytes += size
}

// empty takes all entries out of a bin, the held ones first.
func (b *bins) empty(from *bin) []entry {
	entries := from.fresh
	if from.name != "" {
		entries = make([]entry, 0, from.count)
		for file, ok := b.s.TakeHeld(from.name); ok; file, ok = b.s.TakeHeld(from.name) {
			entries = append(entries, entry{file: file})
		}
		entries = append(entries, from.fresh...)
	}
	*from = bin{group: from.group}
	return entries
}

// tidy forgets the empty bins, and moves those that began anew to the end.
func (b *bins) tidy() {
	b.open = slices.DeleteFunc(b.open, func(open *bin) bool { return open.count == 0 })
	var older, newer []*bin
	for _, open := range b.open {
		if open.name != "" {
			older = append(older, open)
		} else {
			newer = append(newer, open)
		}
	}
	b.open = append(older, newer...)
}

// hold hands this trigger's entries to the host.
func (b *bins) hold() {
	for _, open := range b.open {
		if len(open.fresh) == 0 {
			continue
		}
		if open.name == "" {
			b.serial++
			open.name = strconv.FormatInt(b.serial, 10) + " " + open.group
		}
		for _, fresh := range open.fresh {
			fresh.file.Hold(open.name, fresh.order)
		}
		if open.expected > 0 {
			b.s.NoteBin(open.name, strconv.FormatInt(open.expected, 10))
		}
	}
}
