package engine

import (
	"errors"
	"fmt"
	"strings"

	"github.com/weirflow/weir/hostabi/units"
	"github.com/weirflow/weir/runtime/store"
)

// The kinds of error, for errors.Is.
var (
	ErrNotFound     = errors.New("not found")
	ErrInvalid      = errors.New("invalid")
	ErrConflict     = errors.New("conflict")
	ErrBackPressure = errors.New("back pressure") // try again later
	ErrStorageFull  = store.ErrFull
	ErrTooLarge     = errors.New("too large")
	ErrClosed       = errors.New("the flow has been shut down")
)

// kindError has a message of its own, and matches one of the kinds.
type kindError struct {
	kind    error
	message string
}

func errorf(kind error, format string, values ...any) error {
	return &kindError{kind, fmt.Sprintf(format, values...)}
}

func (e *kindError) Error() string { return e.message }
func (e *kindError) Unwrap() error { return e.kind }

// DataLossError refuses a change that would drop queued FlowFiles.
type DataLossError struct {
	// Connections describes each queue that would be dropped.
	Connections []string
}

func (e *DataLossError) Error() string {
	return "the change would drop queued data: " + strings.Join(e.Connections, "; ") + ". Let it drain, or force the change"
}

func (e *DataLossError) Unwrap() error { return ErrConflict }

// TooLargeError means that the next FlowFile is more than a lease may hold.
type TooLargeError struct{ Size, Limit int64 }

func (e *TooLargeError) Error() string {
	return fmt.Sprintf("the next FlowFile has %s, more than the limit of %s", units.FormatSize(e.Size), units.FormatSize(e.Limit))
}

func (e *TooLargeError) Unwrap() error { return ErrTooLarge }

// StuckError means that a flow came to rest with work undone.
type StuckError struct{ Reasons []string }

func (e *StuckError) Error() string {
	return "the flow did not finish:\n  " + strings.Join(e.Reasons, "\n  ")
}

func countFlowFiles(count int64) string {
	if count == 1 {
		return "1 FlowFile"
	}
	return fmt.Sprintf("%d FlowFiles", count)
}
