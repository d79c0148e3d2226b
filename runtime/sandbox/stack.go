package sandbox

import (
	"reflect"

	"github.com/tetratelabs/wazero/api"
)

// The rewrite bounds call depth by an estimate of each frame. A module can be
// built to defeat the estimate, so the stack's real size is watched as well.
const (
	maxStack = 16 << 20
	// maxKeptStack is the most that an instance may hold and still be kept,
	// since wazero never shrinks a stack.
	maxKeptStack = 2 << 20
)

const tooDeep = "calls are nested too deeply"

// entryPoint is an exported function with the call stack that wazero keeps for it.
type entryPoint struct {
	api.Function
	// stack is a private slice of wazero's, which has no call to tell its size.
	stack       reflect.Value
	elementSize int
	charged     int
}

func newEntryPoint(function api.Function) entryPoint {
	if function == nil {
		return entryPoint{}
	}
	stack := reflect.ValueOf(function).Elem().FieldByName("stack")
	return entryPoint{Function: function, stack: stack, elementSize: int(stack.Type().Elem().Size())}
}

// stackGrowth returns the bytes that the running entry point's stack has
// gained since it was last charged for.
func (in *instance) stackGrowth() int {
	return in.running.stack.Cap()*in.running.elementSize - in.running.charged
}

func (in *instance) chargeStack() error {
	growth := in.stackGrowth()
	if growth <= 0 {
		return nil
	}
	in.running.charged += growth
	in.stackBytes += growth
	return in.charge(int64(growth))
}

// meter is called by the rewritten code when its fuel has run out, or its
// estimate of the stack has.
func (in *instance) meter(arguments []uint64) {
	in.caller.Checkpoint()
	if int32(arguments[0]) < 0 || in.stackBytes+in.stackGrowth() > in.stackLimit {
		in.caller.raise(TrapStackOverflow, tooDeep)
	}
	if err := in.chargeStack(); err != nil {
		panic(err)
	}
}
