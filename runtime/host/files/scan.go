package files

import (
	"cmp"
	"context"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/expr/javaregex"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/host/regex"
)

const (
	maxAnswered = 1000
	maxDepth    = 100
	// batchBytes bounds the files of one answer, which are taken in one session,
	// so that they need not all fit in the store at once.
	batchBytes = 1 << 20
)

// pageEntries bounds a listing's memory. A larger directory is read again for
// each page. Tests lower it.
var pageEntries = 50_000

// query says which files a scan wants. A maximum below zero is none.
type query struct {
	directory              string
	recursive, hidden      bool
	names, paths           *javaregex.Regexp // nil matches anything
	minSize, maxSize       int64
	minAge, maxAge, settle time.Duration
	watch                  bool
	// emptyTop gives the directory itself the empty path, for paths to match.
	emptyTop bool
}

func readQuery(f *hostabi.FieldReader) (query, error) {
	var invalid error
	pattern := func() *javaregex.Regexp {
		text := f.Text()
		if text == "" {
			return nil
		}
		compiled, err := regex.Compile("(?s)" + text) // a line break in a name is a character like any other
		invalid = cmp.Or(invalid, err)
		return compiled
	}
	millis := func() time.Duration { return time.Duration(f.Int()) * time.Millisecond }
	q := query{
		directory: f.Text(), recursive: f.Bool(), hidden: f.Bool(),
		names: pattern(), paths: pattern(),
		minSize: f.Int(), maxSize: f.Int(),
		minAge: millis(), maxAge: millis(), settle: millis(),
		watch: f.Bool(), emptyTop: f.More() && f.Bool(),
	}
	return q, cmp.Or(f.Err(), invalid)
}

// found is a file that is ready to be taken.
type found struct {
	modified, size int64
	name, identity string
}

func oldestFirst(a, b found) int {
	return cmp.Or(cmp.Compare(a.modified, b.modified), cmp.Compare(a.name, b.name))
}

// listing is a component's latest scan.
type listing struct {
	mutex sync.Mutex
	query query
	page  []found
	// resumeAfter is the last file of the page, if more follow it.
	resumeAfter *found
	// firstSeen says, by identity, since when an unsettled file has been known.
	firstSeen map[string]time.Time
	watcher   watcher
	// kept is the memory that the tenant is charged for the page and firstSeen.
	kept int64
}

type listingKey struct{}

func (l *listing) Close() error { return l.watcher.close() }

func listingOf(call host.Call) (*listing, error) {
	resource, err := call.Component().Resource(listingKey{}, func() (io.Closer, error) { return &listing{}, nil })
	l, _ := resource.(*listing)
	return l, err
}

func dropScan(call host.Call) {
	if l, err := listingOf(call); err == nil {
		l.mutex.Lock()
		defer l.mutex.Unlock()
		l.page, l.resumeAfter = nil, nil
		l.weigh(call, 0)
	}
}

// withListing runs work with the component's listing locked.
func withListing(call host.Call, work func(context.Context, *listing) error) error {
	l, err := listingOf(call)
	if err != nil {
		return err
	}
	return call.Wait(func(ctx context.Context) error {
		l.mutex.Lock()
		defer l.mutex.Unlock()
		return work(ctx, l)
	})
}

func scanOperation(clock clockwork.Clock) host.Operation {
	return func(call host.Call, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
		wanted, err := readQuery(arguments)
		if err != nil {
			return nil, err
		}
		err = withListing(call, func(ctx context.Context, l *listing) error {
			l.query, l.page, l.resumeAfter = wanted, nil, nil
			w, err := l.fill(ctx, call, clock.Now())
			if err == nil {
				answer = answer.Int(roundUp(w.untilSettled)).Int(roundUp(w.untilOfAge)).Text(w.unreadable)
			}
			return err
		})
		return answer, err
	}
}

func roundUp(delay time.Duration) int64 { return (delay + time.Millisecond - 1).Milliseconds() }

func nextOperation(clock clockwork.Clock) host.Operation {
	return func(call host.Call, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
		most := min(max(arguments.Int(), 1), maxAnswered)
		if err := arguments.Err(); err != nil {
			return nil, err
		}
		err := withListing(call, func(ctx context.Context, l *listing) error {
			if len(l.page) == 0 && l.resumeAfter != nil {
				if _, err := l.fill(ctx, call, clock.Now()); err != nil {
					return err
				}
			}
			n, bytes := 0, int64(0)
			for _, file := range l.page[:min(int(most), len(l.page))] {
				if bytes += file.size; n > 0 && bytes > batchBytes {
					break
				}
				answer = answer.Text(file.name).Text(file.identity)
				n++
			}
			if l.page = l.page[n:]; len(l.page) == 0 {
				l.page = nil
				l.weigh(call, 0)
			}
			return nil
		})
		return answer, err
	}
}

// fill reads the directory for the listing's next page.
func (l *listing) fill(ctx context.Context, call host.Call, now time.Time) (*walk, error) {
	w := &walk{listing: l, call: call, pageSize: pageEntries, now: now, after: l.resumeAfter, unsettled: map[string]time.Time{}}
	l.resumeAfter = nil
	defer l.weigh(call, 0)
	var err error
	if w.top, err = call.Component().Access().OpenDirectory(l.query.directory); err != nil {
		return nil, err
	}
	defer w.top.Close()
	if l.query.watch {
		defer l.watcher.begin(call.Component())()
	}
	if err := cmp.Or(w.visitDirectory(ctx, w.top.Root, "."), w.err, ctx.Err()); err != nil {
		l.page, l.resumeAfter = nil, nil
		return nil, host.FileError(l.query.directory, err)
	}
	w.trim()
	l.firstSeen = w.unsettled
	return w, nil
}

// freeListingBytes is what a listing may take however full the quota is.
const freeListingBytes = 32 << 10

func (f found) weight() int64 { return int64(96 + len(f.name) + len(f.identity)) }

// weigh brings the charge for the listing up to date, and reports whether the
// quota has room for it.
func (l *listing) weigh(call host.Call, unsettled int) bool {
	const seenBytes = 160
	bytes := int64(len(l.firstSeen)+unsettled)*seenBytes - freeListingBytes
	for _, file := range l.page {
		bytes += file.weight()
	}
	bytes = max(bytes, 0)
	if !call.Component().Keep(bytes - l.kept) {
		return false
	}
	l.kept = bytes
	return true
}

// walk is one reading of a directory tree.
type walk struct {
	*listing
	call host.Call
	// pageSize is lowered if memory is short, which is next checked at weighAt entries.
	pageSize, weighAt int
	top               *host.Directory
	now               time.Time
	after             *found
	unsettled         map[string]time.Time
	// untilSettled and untilOfAge are the shortest waits for a file, or zero.
	untilSettled, untilOfAge time.Duration
	// unreadable names one subdirectory that could not be read, and why.
	unreadable string
	err        error
}

func (w *walk) visitDirectory(ctx context.Context, root *os.Root, relative string) error {
	if w.query.watch {
		w.watcher.add(path.Join(w.top.Path, relative)) // first, so that no arrival goes unnoticed
	}
	self, err := root.Open(".")
	if err != nil {
		return err
	}
	defer self.Close()
	wanted := w.query.paths == nil || relative != "." && w.matches(w.query.paths, relative) ||
		relative == "." && w.query.emptyTop && w.matches(w.query.paths, "")
	return eachEntry(ctx, self, func(child fs.DirEntry) bool {
		w.call.Checkpoint()
		name := child.Name()
		switch {
		case isTemporary(name) || !w.query.hidden && name[0] == '.':
		case child.IsDir() && w.query.recursive:
			w.descend(ctx, root, path.Join(relative, name))
		case child.Type().IsRegular() && wanted && w.matches(w.query.names, name):
			if info, err := root.Lstat(name); err == nil && info.Mode().IsRegular() {
				w.consider(path.Join(relative, name), statusOf(self, name, info))
			}
		}
		return w.err == nil && ctx.Err() == nil
	})
}

func (w *walk) descend(ctx context.Context, parent *os.Root, relative string) {
	if w.top.Forbids(relative) {
		return
	}
	if strings.Count(relative, "/") >= maxDepth {
		w.unreadable = host.Errorf(hostabi.Limit, "%q is more than %d levels deep", relative, maxDepth).Error()
		return
	}
	root, err := parent.OpenRoot(path.Base(relative))
	if err == nil {
		defer root.Close()
		err = w.visitDirectory(ctx, root, relative)
	}
	if err != nil && !os.IsNotExist(err) {
		w.unreadable = host.FileError(relative, err).Error()
	}
}

func (w *walk) matches(pattern *javaregex.Regexp, text string) bool {
	if pattern == nil {
		return true
	}
	matched, err := pattern.MatchString(text, w.call)
	w.err = cmp.Or(w.err, err)
	return matched
}

func (w *walk) consider(name string, file status) {
	q, age := w.query, w.now.Sub(file.ModTime())
	if file.Size() < q.minSize || q.maxSize >= 0 && file.Size() > q.maxSize || q.maxAge >= 0 && age > q.maxAge {
		return
	}
	if q.minAge > 0 && age < q.minAge {
		shorten(&w.untilOfAge, q.minAge-age)
		return
	}
	w.fitQuota()
	candidate := found{file.ModTime().UnixNano(), file.Size(), name, file.identity()}
	if wait := w.timeToSettle(candidate.identity, age); wait > 0 {
		shorten(&w.untilSettled, wait)
		return
	}
	if w.after == nil || oldestFirst(candidate, *w.after) > 0 {
		if w.page = append(w.page, candidate); len(w.page) >= 2*w.pageSize {
			w.trim()
		}
	}
}

// fitQuota makes the pages smaller once the tenant has no room for more.
func (w *walk) fitQuota() {
	const leastPage = 64
	if entries := len(w.page) + len(w.unsettled); entries >= w.weighAt {
		if !w.weigh(w.call, len(w.unsettled)) {
			w.pageSize = min(w.pageSize, max(entries/4, leastPage))
			w.trim()
		}
		w.weighAt = entries + entries/4 + leastPage
	}
}

// timeToSettle goes by a file's age. One that is dated in the future instead
// has to be seen unchanged for long enough.
func (w *walk) timeToSettle(identity string, age time.Duration) time.Duration {
	if w.query.settle <= 0 || age >= w.query.settle {
		return 0
	}
	since, seen := w.firstSeen[identity]
	if !seen {
		since = w.now
	}
	if (age < 0 || seen) && len(w.unsettled) < w.pageSize {
		w.unsettled[identity] = since
	}
	return w.query.settle - max(age, w.now.Sub(since))
}

func (w *walk) trim() {
	slices.SortFunc(w.page, oldestFirst)
	if len(w.page) > w.pageSize {
		clear(w.page[w.pageSize:])
		w.page = w.page[:w.pageSize]
		w.resumeAfter = new(w.page[w.pageSize-1])
	}
}

func shorten(shortest *time.Duration, wait time.Duration) {
	if *shortest == 0 || wait < *shortest {
		*shortest = wait
	}
}
