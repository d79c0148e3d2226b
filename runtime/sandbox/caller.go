package sandbox

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/fair"
)

var processStart = time.Now()

// monotonic reads one clock where time.Now reads two.
func monotonic() time.Duration { return time.Since(processStart) }

// Caller makes calls to a component on behalf of one goroutine.
type Caller struct {
	sandbox   *Sandbox
	component *Component
	host      hostabi.Host
	beginner  Beginner // the host, if it is one
	runner    *fair.Runner

	// The call in progress.
	ctx     context.Context
	inGuest bool
	// The runner's time counts toward the limit from began.
	began     time.Duration
	bytesRead int64
	// raised is the trap that the sandbox threw, as opposed to one that a host
	// method passes on from another guest.
	raised *Trap
}

// Beginner is a host that wants to know when the export that Call was asked
// for is about to run, after any weir_start. Begin must not panic.
type Beginner interface{ Begin(export string) }

// NewCaller returns a caller whose guests reach the given host.
func (c *Component) NewCaller(host hostabi.Host) *Caller {
	beginner, _ := host.(Beginner)
	return &Caller{sandbox: c.pool.module.sandbox, component: c, host: host, beginner: beginner, runner: c.pool.account.cpu.NewRunner()}
}

// Runner returns the clock of the caller's goroutine. A call starts it if it is
// not running, and the host pauses it to wait.
func (c *Caller) Runner() *fair.Runner { return c.runner }

// Call runs an export in a pooled or new instance: hostabi.ExportValidate,
// ExportStart, ExportTrigger or ExportLookup. Except for validation, weir_start
// runs first if that instance has not started the component; ExportStart asks
// for no more than that. An export that the module lacks succeeds.
//
// A status other than zero is the guest's own failure, whose message went to
// the host's Reply. An error costs the instance, and is [ErrStopped],
// [ErrMemoryQuota], a [*StartError], a [*Trap] or what the host panicked with.
func (c *Caller) Call(ctx context.Context, name string) (status int32, err error) {
	e := export(slices.Index(exportNames[:], name))
	if e < exportValidate || e > exportLookup {
		return 0, fmt.Errorf("the export %q cannot be called for a component", name)
	}
	c.ctx = ctx
	if c.stopped() || c.component.closed.Load() {
		return 0, ErrStopped
	}
	if e != exportStart && !c.component.pool.module.Exports(name) {
		return 0, nil
	}
	// The core comes first, so that a line of waiting tasks needs no instances.
	if !c.runner.Running() {
		c.runner.Start(ctx)
		defer c.runner.Stop()
	}
	in := c.sandbox.acquire(c.component)
	if in == nil {
		if in, err = c.instantiate(); err != nil {
			return 0, startFailure(err)
		}
	}
	if e != exportValidate && !in.hasStarted(c.component) {
		err = c.start(in)
	}
	if err == nil && e != exportStart {
		if c.beginner != nil {
			c.beginner.Begin(name)
		}
		status, err = c.run(in, e, c.component, c.host)
		in.used = true
	}
	if err != nil {
		c.sandbox.discard(in)
		return 0, err
	}
	c.sandbox.release(in)
	return status, nil
}

func (c *Caller) start(in *instance) error {
	status, err := c.run(in, exportStart, c.component, c.host)
	if err != nil {
		return startFailure(err)
	}
	if status != 0 {
		return &StartError{}
	}
	in.started[c.component] = struct{}{}
	if !in.used {
		in.settle()
	}
	return nil
}

func startFailure(err error) error {
	if errors.Is(err, ErrStopped) || errors.Is(err, ErrMemoryQuota) {
		return err
	}
	return &StartError{err}
}

// runSessionless runs an export that may log and reply, and nothing else.
func (c *Caller) runSessionless(in *instance, e export, component *Component) (int32, error) {
	return c.run(in, e, component, nil)
}

// run calls one export, under a time limit of its own.
func (c *Caller) run(in *instance, e export, component *Component, session hostabi.Host) (int32, error) {
	in.running = &in.entryPoints[e]
	if in.running.Function == nil {
		return 0, nil
	}
	if component != nil {
		in.arguments = [2]uint64{uint64(component.typeIndex), uint64(uint32(component.id))}
	}
	in.caller, in.host, in.work, in.tookOne = c, session, workSlice, false
	if !c.runner.Running() {
		c.runner.Start(c.ctx)
		defer c.runner.Stop()
	}
	c.runner.Pace()
	c.inGuest, c.began, c.bytesRead, c.raised = true, c.runner.Used(), 0, nil

	err := in.running.CallWithStack(in, in.arguments[:])
	if err != nil {
		err = c.explain(in, err)
	} else if in.hasOutput() {
		err = in.logOutput(c.host)
	}
	if err == nil && in.chargeStack() != nil {
		in.overdrawn = true
	}
	c.inGuest, in.caller, in.host = false, nil, nil
	return int32(in.arguments[0]), err
}

// spent is the call's time that counts toward its limit.
func (c *Caller) spent() time.Duration { return c.runner.Used() - c.began }

func (c *Caller) stopped() bool { return c.ctx.Err() != nil || c.sandbox.lifetime.Err() != nil }

// allowed is the call's time limit, with what it has earned by reading.
func (c *Caller) allowed() time.Duration {
	const mostKibibytes = 1 << 40 // so that the sum cannot overflow
	return c.sandbox.config.Limits.CallTime + time.Duration(min(c.bytesRead>>10, mostKibibytes))*(time.Second/1024)
}

// Checkpoint lets other work have its turn, and ends the call, by a panic, if it
// was stopped or is out of time. Host methods call it during long work.
func (c *Caller) Checkpoint() {
	if !c.inGuest {
		return
	}
	if c.runner.Pace(); c.stopped() {
		panic(ErrStopped)
	}
	if c.spent() > c.allowed() {
		c.raise(TrapTimeLimit, "the call ran for longer than "+c.allowed().Round(time.Millisecond).String())
	}
}

// CountRead gives the call one more second for each MiB of input.
func (c *Caller) CountRead(bytes int64) { c.bytesRead += bytes }

// sleep is the guest's own wait, which counts toward its limit but not as CPU.
func (c *Caller) sleep(duration time.Duration) {
	c.Checkpoint()
	if duration > c.allowed()-c.spent() {
		c.raise(TrapTimeLimit, fmt.Sprintf("a sleep of %s would pass the call's limit of %s",
			duration.Round(time.Millisecond), c.allowed().Round(time.Millisecond)))
	}
	timer := time.NewTimer(duration)
	defer timer.Stop()
	c.runner.Pause(func() {
		select {
		case <-timer.C:
		case <-c.ctx.Done():
		case <-c.sandbox.lifetime.Done():
		}
	})
	c.began -= duration
	c.Checkpoint()
}

// raise ends the guest's call with a trap.
func (c *Caller) raise(kind TrapKind, message string) {
	c.raised = &Trap{Kind: kind, Message: message}
	panic(c.raised)
}
