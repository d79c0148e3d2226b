package jsonpath

import (
	"errors"
	"fmt"

	"github.com/weirflow/weir/runtime/internal/tab"
)

const (
	// maxValues bounds the values that one call takes apart or selects.
	maxValues = 1_000_000
	// maxSteps bounds the values that one call visits, since scans and filters multiply.
	maxSteps        = 100_000_000
	checkpointSteps = 10_000
	bytesPerStep    = 32
)

var (
	// ErrNotFound means that a path names something that the document lacks.
	ErrNotFound = errors.New("the path is not in the document")
	// ErrWrongType means that an edit or function does not apply to what the path names.
	ErrWrongType = errors.New("the path names a value of the wrong type")
	// ErrTooCostly means that a call passed its limit on values or steps.
	ErrTooCostly = errors.New("the JSONPath is too costly for this document")
	// ErrTooLarge means that the output outgrew the limit its caller gave.
	ErrTooLarge = errors.New("the JSON is too large")
)

// Pacer is called every so often during long work and may panic to end it. It may be nil.
type Pacer interface{ Checkpoint() }

// work is the state of one call.
type work struct {
	root           *Value
	pacer          Pacer
	steps, values  int
	lastCheckpoint int
	tab            tab.Tab
	charged        int
}

func (w *work) spend(steps int) {
	if w.steps += steps; w.steps-w.lastCheckpoint < checkpointSteps {
		return
	}
	if w.lastCheckpoint = w.steps; w.steps > maxSteps {
		stop(fmt.Errorf("%w: it takes over %d steps", ErrTooCostly, maxSteps))
	}
	if w.pacer != nil {
		w.pacer.Checkpoint()
	}
}

func (w *work) hold(values int) {
	if w.values += values; w.values > maxValues {
		stop(fmt.Errorf("%w: it handles over %d values", ErrTooCostly, maxValues))
	}
	const valueBytes, step = 96, 1024
	w.tab.Reach(&w.charged, w.values/step*step*valueBytes)
}

// stopped carries an error out of deep recursion, to the catch in an exported function.
type stopped struct{ error }

func stop(err error) { panic(stopped{err}) }

func catch(err *error) {
	switch failure := recover().(type) {
	case nil:
	case stopped:
		*err = failure.error
	default:
		panic(failure)
	}
}
