package sandbox

import (
	"context"
	"fmt"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/sandbox/internal/rewrite"
)

// export numbers the functions that the host calls.
type export int

const (
	exportStartSection export = iota
	exportInitialize
	exportDescribe
	exportValidate // this and the rest are called for a component
	exportStart
	exportTrigger
	exportLookup
	exportStop
	exportCount
)

var exportNames = [exportCount]string{
	rewrite.StartExport, hostabi.ExportInitialize, hostabi.ExportDescribe, hostabi.ExportValidate,
	hostabi.ExportStart, hostabi.ExportTrigger, hostabi.ExportLookup, hostabi.ExportStop,
}

// exportCommand is never called. It shows that a module was built as a program.
const exportCommand = "_start"

// instanceOverhead covers the runtime's bookkeeping and its stacks until they
// are first used.
const instanceOverhead = 64 << 10

// instance is a running copy of a module. It belongs to its pool while idle,
// and otherwise to the one goroutine that took it.
type instance struct {
	// An instance is the context of its own calls, which is how host functions
	// find it without a look-up.
	context.Context

	// What host functions need for the call in progress.
	memory  memory
	host    hostabi.Host // nil outside a session
	caller  *Caller
	running *entryPoint
	// work counts down what the host may do before the next checkpoint.
	work    int
	tookOne bool

	pool        *pool
	module      api.Module
	entryPoints [exportCount]entryPoint
	arguments   [2]uint64
	outputs     [2]output // stdout and stderr

	started                map[*Component]struct{}
	closingsSeen           int
	used                   bool // it has finished a call
	charged                int64
	stackBytes, stackLimit int
	// overdrawn says that the quota had no room for what the last call left.
	overdrawn bool
	// outgrown is the memory size past which the instance is not kept.
	outgrown  int
	madeAt    time.Duration
	idleSince time.Duration
}

// instantiate makes an instance for the caller's component and initializes it.
func (c *Caller) instantiate() (*instance, error) {
	m, s := c.component.pool.module, c.sandbox
	p, err := m.program.Load(), error(nil)
	if p == nil {
		c.runner.Pause(func() { p, err = m.code(c.ctx) })
	}
	if c.stopped() {
		return nil, ErrStopped
	}
	if err != nil {
		return nil, err
	}
	in := &instance{
		Context: context.Background(),
		pool:    c.component.pool,
		started: map[*Component]struct{}{},
		madeAt:  monotonic(),
	}
	in.memory.owner = in
	s.enrol(in)

	err = in.open(p)
	for e := exportStartSection; e <= exportInitialize && err == nil; e++ {
		_, err = c.runSessionless(in, e, nil)
	}
	if err != nil {
		s.discard(in)
		return nil, err
	}
	in.settle()
	return in, nil
}

func (in *instance) open(p *program) error {
	m := in.pool.module
	if err := in.charge(instanceOverhead + m.facts.Overhead); err != nil {
		return err
	}
	limit := in.pool.account.Portion(2, m.sandbox.config.Limits.InstanceMemory) / rewrite.PageSize * rewrite.PageSize
	if limit < max(m.facts.InitialMemory, 1) {
		return ErrMemoryQuota
	}
	in.stackLimit = int(in.pool.account.Portion(8, maxStack))
	if err := in.memory.open(m.facts.InitialMemory, limit); err != nil {
		return err
	}
	// An instance without a name cannot be imported by another.
	config := wazero.NewModuleConfig().WithName("").WithStartFunctions()
	module, err := p.runtime.InstantiateModule(experimental.WithMemoryAllocator(in, &in.memory), p.compiled, config)
	if err != nil {
		return &Trap{Kind: TrapFault, Message: fmt.Sprintf("the module cannot be instantiated: %.300s", err), Fresh: true}
	}
	in.module = module
	for e, name := range exportNames {
		in.entryPoints[e] = newEntryPoint(module.ExportedFunction(name))
	}
	return nil
}

func (in *instance) charge(bytes int64) error {
	if account := in.pool.account; !account.charge(&account.memory.Instances, bytes) {
		return ErrMemoryQuota
	}
	in.charged += bytes
	in.pool.charged.Add(bytes)
	return nil
}

// settle takes the memory held now as what the instance needs to be of use.
// Once it has gone half way from there to the limit it is replaced, so that a
// leak costs an instance and not a call.
func (in *instance) settle() {
	size := len(in.memory.bytes)
	in.outgrown = size + (len(in.memory.reservation)-size)/2
}

func (in *instance) hasOutgrown() bool { return len(in.memory.bytes) > in.outgrown }

func (in *instance) worthKeeping() bool {
	return !in.hasOutgrown() && !in.memory.refused && !in.overdrawn && in.stackBytes <= maxKeptStack
}
