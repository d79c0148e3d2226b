package merge

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weirflow/weir/guests/sdk"
)

// maxGroupBytes keeps a bin's name within the host's limit.
const maxGroupBytes = 1000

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
	note
}

// note is what the host does not know of a bin by itself.
type note struct {
	// records counts those in the entries, for a bin that is filled by them.
	records int64
	// expected is the fragment.count, or 0 while it is unknown.
	expected int64
	// nextIndex is above every index so far, or is outOfOrder.
	nextIndex int64
}

// outOfOrder marks a set whose indexes did not keep rising, so that one may
// have come twice.
const outOfOrder = -1

func parseNote(text string) (n note) {
	for _, field := range [...]*int64{&n.records, &n.expected, &n.nextIndex} {
		var digits string
		digits, text, _ = strings.Cut(text, " ")
		*field, _ = strconv.ParseInt(digits, 10, 64)
	}
	return n
}

func (n note) String() string {
	return number(n.records) + " " + number(n.expected) + " " + number(n.nextIndex)
}

func number(n int64) string { return strconv.FormatInt(n, 10) }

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
	// spoiled is set once the session must be rolled back. It is what to do then.
	spoiled func()
}

func loadBins(s sdk.Session) *bins {
	b := &bins{s: s, byGroup: map[string]*bin{}}
	for _, held := range s.Bins() {
		prefix, group, _ := strings.Cut(held.Name, " ")
		serial, _ := strconv.ParseInt(prefix, 10, 64)
		b.serial = max(b.serial, serial)
		b.insert(&bin{group: group, name: held.Name, count: held.Count, bytes: held.Bytes, age: held.Age, note: parseNote(held.Note)})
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

// contents hands out the entries of a closed bin one at a time, since a session
// cannot keep very many open at once.
type contents struct {
	bin
	s    sdk.Session
	from *bins
}

// close empties a bin. Every entry must be taken before it is added to again.
func (b *bins) close(open *bin) *contents {
	closed := &contents{*open, b.s, b}
	*open = bin{group: open.group, fresh: open.fresh[:0]}
	return closed
}

// next gives the held entries, then the fresh ones, and then 0.
func (c *contents) next() (file sdk.FlowFile) {
	if c.name != "" {
		if file, ok := c.s.TakeHeld(c.name); ok {
			return file
		}
		c.name = ""
	}
	if len(c.fresh) > 0 {
		file, c.fresh = c.fresh[0].file, c.fresh[1:]
	}
	return file
}

// all takes the entries that are left, after first.
func (c *contents) all(first sdk.FlowFile) (files []sdk.FlowFile) {
	for file := first; file != 0; file = c.next() {
		files = append(files, file)
	}
	return files
}

// each takes the entries that are left.
func (c *contents) each(use func(sdk.Session, sdk.FlowFile)) {
	for file := c.next(); file != 0; file = c.next() {
		use(c.s, file)
	}
}

// fail sends the given entries and all that are left to failure.
func (c *contents) fail(problem string, taken ...sdk.FlowFile) {
	c.s.Error("a bin of " + number(c.count) + " goes to failure: " + problem)
	for _, file := range taken {
		file.Transfer(sdk.Failure)
	}
	c.each(func(_ sdk.Session, file sdk.FlowFile) { file.Transfer(sdk.Failure) })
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
	b.open = slices.Concat(older, newer)
}

// commit hands this trigger's entries to the host now, and reads the bins anew.
func (b *bins) commit() {
	b.hold()
	b.s.Commit()
	*b = *loadBins(b.s)
}

// hold hands this trigger's entries to the host.
func (b *bins) hold() {
	for _, open := range b.open {
		if len(open.fresh) == 0 {
			continue
		}
		if open.name == "" {
			b.serial++
			open.name = number(b.serial) + " " + open.group
		}
		for _, fresh := range open.fresh {
			fresh.file.Hold(open.name, fresh.order)
		}
		if open.note != (note{}) {
			b.s.NoteBin(open.name, open.String())
		}
	}
}
