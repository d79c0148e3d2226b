package terminal

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"
)

// Screen keeps a panel of live text below whatever else is printed.
type Screen struct {
	out   io.Writer
	mutex sync.Mutex
	panel string
}

// NewScreen prints to out. Only a terminal gets the panel.
func NewScreen(out io.Writer) *Screen { return &Screen{out: out} }

// Write prints whole lines above the panel.
func (s *Screen) Write(lines []byte) (int, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	_, err := io.WriteString(s.out, s.erase()+string(lines)+s.panel)
	return len(lines), err
}

// Follow redraws the panel until ctx ends, and then removes it.
func (s *Screen) Follow(ctx context.Context, render func() string) {
	if !Is(s.out) || os.Getenv("TERM") == "dumb" {
		return
	}
	defer s.show("")
	ticker := time.NewTicker(250 * time.Millisecond)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			s.show(s.fit(render()))
		}
	}
}

// fit keeps the panel from scrolling or wrapping, either of which would put a
// part of it out of erase's reach.
func (s *Screen) fit(panel string) string {
	const wrapOff, wrapOn = "\x1b[?7l", "\x1b[?7h"
	lines := slices.Collect(strings.Lines(panel))
	if _, height, err := term.GetSize(int(s.out.(*os.File).Fd())); err == nil && height > 2 && len(lines) >= height {
		lines = append(lines[:height-2], fmt.Sprintf("… and %d more lines\n", len(lines)-height+2))
	}
	return wrapOff + strings.Join(lines, "") + wrapOn
}

func (s *Screen) show(panel string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if panel != s.panel {
		fmt.Fprint(s.out, s.erase()+panel)
		s.panel = panel
	}
}

func (s *Screen) erase() string {
	if s.panel == "" {
		return ""
	}
	return fmt.Sprintf("\r\x1b[%dA\x1b[J", strings.Count(s.panel, "\n"))
}

// NewLogger logs the run of a single flow, as "15:04:05 WARN component: message".
func NewLogger(out io.Writer, level slog.Level) *slog.Logger {
	return slog.New(logHandler{out: out, level: level})
}

type logHandler struct {
	out        io.Writer
	level      slog.Level
	attributes []slog.Attr
}

func (h logHandler) Enabled(_ context.Context, level slog.Level) bool { return level >= h.level }

func (h logHandler) WithGroup(string) slog.Handler { return h }

func (h logHandler) WithAttrs(attributes []slog.Attr) slog.Handler {
	h.attributes = slices.Concat(h.attributes, attributes)
	return h
}

func (h logHandler) Handle(_ context.Context, record slog.Record) error {
	message := record.Message
	for _, attribute := range slices.AppendSeq(slices.Clone(h.attributes), record.Attrs) {
		switch attribute.Key {
		case "tenant", "flow":
		case "component":
			message = attribute.Value.String() + ": " + message
		default:
			message += " " + attribute.String()
		}
	}
	_, err := fmt.Fprintln(h.out, record.Time.Format(time.TimeOnly), record.Level, Block(message))
	return err
}
