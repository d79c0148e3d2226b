package main

import (
	"context"
	"io"
	"log/slog"
	"strings"
	"time"

	"github.com/spf13/pflag"
)

const levelTrace = slog.LevelDebug - 4

// logOptions has the flags that shape the log.
type logOptions struct {
	level slog.Level
	json  bool
}

func addLogFlags(flags *pflag.FlagSet) *logOptions {
	var options logOptions
	levels := map[string]slog.Level{"trace": levelTrace, "debug": slog.LevelDebug, "info": slog.LevelInfo, "warn": slog.LevelWarn, "error": slog.LevelError}
	flags.Var(choice(func(name string) { options.level = levels[name] }, "info", "trace", "debug", "warn", "error"), "log-level", "log messages of this level and above")
	flags.Var(choice(func(name string) { options.json = name == "json" }, "text", "json"), "log-format", "the form of the log on standard error")
	return &options
}

// structured returns a logger that writes every key.
func (o *logOptions) structured(out io.Writer) *slog.Logger {
	handling := &slog.HandlerOptions{Level: o.level, ReplaceAttr: func(_ []string, field slog.Attr) slog.Attr {
		if field.Key == slog.LevelKey && field.Value.Equal(slog.AnyValue(levelTrace)) {
			return slog.String(slog.LevelKey, "TRACE")
		}
		return field
	}}
	if o.json {
		return slog.New(slog.NewJSONHandler(out, handling))
	}
	return slog.New(slog.NewTextHandler(out, handling))
}

// notes makes a record of each write, so that plain text does not break a JSON log.
type notes struct{ logger *slog.Logger }

func (n notes) Write(text []byte) (int, error) {
	message := strings.TrimSpace(string(text))
	if message == "" {
		return len(text), nil
	}
	// The handler takes it at any --log-level, as the screen would.
	return len(text), n.logger.Handler().Handle(context.Background(), slog.NewRecord(time.Now(), slog.LevelInfo, message, 0))
}
