package files

import (
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/weirflow/weir/runtime/host"
)

const (
	// maxWatches bounds one component's share of the system's watches.
	maxWatches = 1000
	// A busy directory wakes its component no sooner than minRest after a scan,
	// and no sooner than restFactor times what the scan took.
	minRest    = 50 * time.Millisecond
	restFactor = 4
)

// watcher wakes a component when its directories change. It only shortens the
// wait: where the system has no watch to give, the component's polling serves.
type watcher struct {
	notifier *fsnotify.Watcher
	// watched holds the directories as of the start of the scan, and those added since.
	watched map[string]bool
	// restUntil is in Unix nanoseconds.
	restUntil atomic.Int64
}

// begin prepares for a scan, and returns what must be called at its end.
func (w *watcher) begin(component host.Component) (end func()) {
	if w.notifier == nil {
		if notifier, err := fsnotify.NewWatcher(); err == nil {
			w.notifier = notifier
			go w.relay(notifier, component.Wake)
		}
	}
	if w.notifier != nil {
		w.watched = map[string]bool{}
		for _, directory := range w.notifier.WatchList() {
			w.watched[directory] = true
		}
	}
	start := time.Now()
	return func() {
		w.restUntil.Store(time.Now().Add(max(minRest, restFactor*time.Since(start))).UnixNano())
	}
}

func (w *watcher) add(directory string) {
	if w.notifier != nil && !w.watched[directory] && len(w.watched) < maxWatches && w.notifier.Add(directory) == nil {
		w.watched[directory] = true
	}
}

func (w *watcher) relay(notifier *fsnotify.Watcher, wake func()) {
	var due <-chan time.Time
	for {
		select {
		case event, open := <-notifier.Events:
			if !open {
				return
			}
			if event.Op == fsnotify.Remove || isTemporary(filepath.Base(event.Name)) {
				continue
			}
		case _, open := <-notifier.Errors: // events were lost
			if !open {
				return
			}
		case <-due:
			due = nil
			wake()
			continue
		}
		if due == nil {
			due = time.After(time.Until(time.Unix(0, w.restUntil.Load())))
		}
	}
}

func (w *watcher) close() error {
	if w.notifier == nil {
		return nil
	}
	return w.notifier.Close()
}
