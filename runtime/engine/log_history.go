package engine

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/hostabi/units"
)

// logHistoryBytes is how much of its components' log a tenant can read back.
const logHistoryBytes = units.MiB

// LogEntry is a message of a processor or a service, or the engine's about one.
type LogEntry struct {
	Bulletin
	Flow string `json:"flow"`
	// Component is a path.
	Component string `json:"component"`
}

// LogQuery picks entries. Its zero texts match all.
type LogQuery struct {
	// Component is the path or the name of a component or a group.
	Flow, Component string
	// Level is the least severe that is wanted.
	Level string
	// After is the Next of an earlier page. With 0, the page has the newest entries.
	After int64
	Max   int
}

// LogPage is a part of a tenant's log, oldest first.
type LogPage struct {
	Entries []LogEntry `json:"entries"`
	Next    int64      `json:"next"`
	// Gap says that entries which followed After are no longer kept.
	Gap bool `json:"gap,omitempty"`
}

// logHistory keeps the newest entries in memory.
type logHistory struct {
	mu      sync.Mutex
	entries []LogEntry
	bytes   int
	// last numbers the newest entry. It starts at the time, so that it goes on
	// rising across a restart.
	last int64
	// grown is closed at the next entry. It is nil while nobody waits.
	grown chan struct{}
}

func newLogHistory() *logHistory { return &logHistory{last: time.Now().UnixMicro()} }

// add does nothing on a nil history.
func (h *logHistory) add(entry LogEntry) {
	if h == nil {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.entries, h.bytes, h.last = append(h.entries, entry), h.bytes+logLineBytes+len(entry.Message), h.last+1
	for h.bytes > logHistoryBytes {
		h.bytes -= logLineBytes + len(h.entries[0].Message)
		h.entries[0], h.entries = LogEntry{}, h.entries[1:]
	}
	if h.grown != nil {
		close(h.grown)
		h.grown = nil
	}
}

// Logs lists what the tenant's components have logged lately. While nothing
// matches, it waits until ctx ends.
func (t *Tenant) Logs(ctx context.Context, query LogQuery) (LogPage, error) {
	least := hostabi.LevelTrace
	if query.Level != "" {
		at := slices.Index(levelNames[:], strings.ToLower(query.Level))
		if least = hostabi.Level(at); at < 0 {
			return LogPage{}, errorf(ErrInvalid, "%q is not a level; the levels are %s", query.Level, strings.Join(levelNames[:], ", "))
		}
	}
	matches := func(e *LogEntry) bool {
		return (query.Flow == "" || e.Flow == query.Flow) && slices.Contains(levelNames[least:], e.Level) &&
			(query.Component == "" || strings.Contains("/"+e.Component+"/", "/"+query.Component+"/"))
	}
	for {
		page, grown := t.history.page(query.After, query.Max, matches)
		if query.After = page.Next; len(page.Entries) > 0 || page.Gap {
			return page, nil
		}
		select {
		case <-grown:
		case <-ctx.Done():
			return page, nil
		}
	}
}

func (h *logHistory) page(after int64, most int, matches func(*LogEntry) bool) (LogPage, <-chan struct{}) {
	h.mu.Lock()
	defer h.mu.Unlock()
	forgotten := h.last - int64(len(h.entries))
	page := LogPage{Entries: []LogEntry{}, Next: h.last, Gap: after != 0 && (after < forgotten || after > h.last)}
	var first int64
	if after != 0 && !page.Gap {
		first = after - forgotten
	}
	for i := first; i < int64(len(h.entries)); i++ {
		if after != 0 && len(page.Entries) == most {
			page.Next = forgotten + i
			break
		} else if matches(&h.entries[i]) {
			page.Entries = append(page.Entries, h.entries[i])
		}
	}
	page.Entries = page.Entries[max(len(page.Entries)-most, 0):]
	if h.grown == nil {
		h.grown = make(chan struct{})
	}
	return page, h.grown
}
