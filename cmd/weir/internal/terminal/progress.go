package terminal

import (
	"context"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weirflow/weir/hostabi/units"
)

// Busy shows on a terminal how long something has taken, until stop is called.
// What ends within a moment shows nothing.
func Busy(out io.Writer, label string) (stop func()) {
	started := time.Now()
	return showLine(out, func() string { return fmt.Sprintf("%s: %v", label, time.Since(started).Truncate(time.Second)) })
}

func showLine(out io.Writer, render func() string) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var showing sync.WaitGroup
	showing.Go(func() { NewScreen(out).Follow(ctx, func() string { return Line(render()) + "\n" }) })
	return func() {
		cancel()
		showing.Wait()
	}
}

// Transfer is a reader whose progress is shown.
type Transfer struct {
	source  io.Reader
	label   string
	size    int64
	moved   atomic.Int64
	started time.Time
	// Stop removes the line.
	Stop func()
}

// Track is Busy for reading so many bytes. A negative size is unknown.
func Track(out io.Writer, label string, source io.Reader, size int64) *Transfer {
	t := &Transfer{source: source, label: label, size: size, started: time.Now()}
	t.Stop = showLine(out, func() string { return t.describe(time.Since(t.started)) })
	return t
}

func (t *Transfer) Read(into []byte) (int, error) {
	n, err := t.source.Read(into)
	t.moved.Add(int64(n))
	return n, err
}

// Moved counts the bytes that have been read.
func (t *Transfer) Moved() int64 { return t.moved.Load() }

func (t *Transfer) describe(elapsed time.Duration) string {
	moved := t.Moved()
	rate := units.FormatSize(int64(float64(moved)/elapsed.Seconds())) + "/s"
	switch {
	case t.size < 0:
		return fmt.Sprintf("%s: %s, %s", t.label, units.FormatSize(moved), rate)
	case moved >= t.size:
		return fmt.Sprintf("%s: %s, waiting for the server, %v", t.label, units.FormatSize(moved), elapsed.Truncate(time.Second))
	}
	return fmt.Sprintf("%s: %d%% of %s, %s", t.label, 100*moved/t.size, units.FormatSize(t.size), rate)
}
