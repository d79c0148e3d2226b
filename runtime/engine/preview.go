package engine

import (
	"context"
	"strconv"
	"time"

	"github.com/weirflow/weir/hostabi/units"
	"github.com/weirflow/weir/runtime/expr"
	"github.com/weirflow/weir/runtime/fair"
)

const (
	previewTime   = time.Second
	previewMemory = 32 * units.MiB
	previewBytes  = 64 << 10
)

// Preview evaluates a property's value for a FlowFile, on the tenant's share of the CPU.
// A long result is cut short.
func (t *Tenant) Preview(ctx context.Context, value *expr.Template, file FlowFile) (result string, err error) {
	ctx, cancel := context.WithTimeout(ctx, 10*previewTime)
	defer cancel()
	scope := &previewScope{ctx: ctx, file: file, now: t.config.Clock.Now(), runner: t.account.CPU().NewRunner()}
	scope.runner.Start(ctx)
	defer scope.runner.Stop()
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case previewLimit:
			err = errorf(ErrInvalid, "the expression passed the preview's limit of %s", cause)
		default:
			panic(cause)
		}
	}()
	text, err := value.Append(nil, scope)
	if err != nil {
		return "", errorf(ErrInvalid, "%v", err)
	}
	return shorten(string(text), previewBytes), nil
}

type previewLimit string

// previewScope implements [expr.Scope] outside any session.
type previewScope struct {
	ctx    context.Context
	file   FlowFile
	now    time.Time
	runner *fair.Runner
	memory int
}

func (s *previewScope) Lookup(name string) (string, bool) {
	dates := map[string]time.Time{"entryDate": s.file.EntryDate, "lineageStartDate": s.file.LineageStartDate, "lastQueueDate": s.file.LastQueueDate}
	if name == "fileSize" {
		return strconv.FormatInt(s.file.Size, 10), true
	} else if date := dates[name]; !date.IsZero() {
		return strconv.FormatInt(date.UnixMilli(), 10), true
	}
	value, found := s.file.Attributes[name]
	return value, found
}

func (s *previewScope) Each(yield func(name, value string) bool) {
	for name, value := range s.file.Attributes {
		if !yield(name, value) {
			return
		}
	}
}

func (s *previewScope) Now() time.Time  { return s.now }
func (s *previewScope) Sequence() int64 { return 0 }

func (s *previewScope) Checkpoint() {
	if s.runner.Pace(); s.runner.Used() > previewTime || s.ctx.Err() != nil {
		panic(previewLimit(previewTime.String()))
	}
}

func (s *previewScope) Detach(work func()) {
	s.runner.Detach(s.ctx, work)
	s.Checkpoint()
}

func (s *previewScope) Use(bytes int) {
	if s.memory += bytes; s.memory > previewMemory {
		panic(previewLimit(units.FormatSize(previewMemory)))
	}
}
