package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/sandbox"
)

// give hands the guest an answer, or keeps it for Result if it does not fit.
func (s *session) give(answer string, into []byte) int32 {
	if len(answer) <= len(into) {
		copy(into, answer)
	} else {
		s.answer = append(s.answer[:0], answer...)
	}
	return int32(len(answer))
}

func (s *session) refuse(code hostabi.Code, message string) int32 {
	s.answer = append(s.answer[:0], message...)
	return int32(code)
}

func (s *session) respond(answer []byte, err error, into []byte) int32 {
	if err != nil {
		code := hostabi.Failed
		errors.As(err, &code)
		return s.refuse(code, err.Error())
	}
	s.scratch = answer
	s.weighBuffer(len(answer))
	return s.give(view(answer), into)
}

func (s *session) Result(into []byte) int32 {
	if len(s.answer) <= len(into) {
		copy(into, s.answer)
	}
	return int32(len(s.answer))
}

func (s *session) Reply(data []byte) {
	if s.task != nil { // a trigger replies only with the message of a failure
		data = data[:min(len(data), bulletinBytes+1)]
	}
	s.weighBuffer(len(data))
	s.reply = append(s.reply[:0], data...)
}

func (s *session) Log(level hostabi.Level, message []byte) {
	budget := s.logs.guests
	if s.access.Policy.Operator && s.plan.Type.BuiltIn {
		budget = nil
	}
	s.journal.write(budget, level, string(message[:min(len(message), 2*messageBytes)]))
}

func (s *session) Property(name []byte, handle hostabi.Handle, into []byte) int32 {
	property := s.properties[view(name)]
	if property == nil {
		return s.refuse(hostabi.NotFound, errUnset.Message)
	}
	value, err := s.evaluate(s.scratch[:0], property.Value, handle, hostabi.FieldReader{}, true)
	return s.respond(value, err, into)
}

func (s *session) Call(name, arguments, into []byte) int32 {
	s.arguments = hostabi.ReadFields(arguments)
	answer := hostabi.Fields(s.scratch[:0])
	var err error
	if own := sessionOperation(view(name)); own != nil {
		answer, err = own(s, &s.arguments, answer)
	} else if operation := s.config.Operations[view(name)]; operation != nil {
		answer, err = operation(s, &s.arguments, answer)
	} else {
		err = host.Errorf(hostabi.Invalid, "there is no operation %q", shorten(string(name), 100))
	}
	if err == nil {
		err = s.arguments.Err()
	}
	s.arguments = hostabi.FieldReader{}
	return s.respond(answer, err, into)
}

// Component implements [host.Call].
func (s *session) Component() host.Component { return s.component }

// Checkpoint implements [host.Call].
func (s *session) Checkpoint() {
	if s.inCall {
		s.caller.Checkpoint()
	}
}

// Wait implements [host.Call].
func (s *session) Wait(work func(context.Context) error) (err error) {
	ctx, cancel := context.WithCancelCause(s.ctx)
	outer := s.waitTimer
	tooLong := &hostabi.Error{Code: hostabi.Unavailable, Message: fmt.Sprintf("nothing happened within the wait limit of %v", s.limits.Wait)}
	s.waitTimer = time.AfterFunc(s.limits.Wait, func() { cancel(tooLong) })
	defer func() {
		s.waitTimer.Stop()
		s.waitTimer = outer
		cancel(nil)
	}()
	s.runner.Block(func() { err = work(ctx) })
	s.afterWait()
	if err != nil && errors.Is(context.Cause(ctx), tooLong) {
		return tooLong
	}
	return err
}

// Detach implements [host.Call].
func (s *session) Detach(work func()) {
	s.runner.Detach(s.ctx, work)
	s.afterWait()
	s.Checkpoint()
}

// block runs work that only waits, without charging its time.
func (s *session) block(work func()) {
	s.runner.Pause(work)
	s.afterWait()
}

// afterWait ends the call if a stop cut the wait short, so that the guest does
// not take that for a failure outside.
func (s *session) afterWait() {
	s.work.dated = 0
	s.checkStopped()
}

func (s *session) checkStopped() {
	if s.ctx.Err() != nil {
		must(sandbox.ErrStopped)
	}
}

// noteTransfer is called as a host service moves content.
func (s *session) noteTransfer() {
	if s.waitTimer != nil {
		s.runner.Pace()
		s.waitTimer.Reset(s.limits.Wait)
		s.checkStopped()
	} else {
		s.Checkpoint()
	}
}

// BeforeEffect implements [host.Call].
func (s *session) BeforeEffect() {
	if s.barrier != nil {
		s.barrier.stop("")
		must(errRehearsed)
	}
	if asker := s.asked.by; asker != nil {
		asker.BeforeEffect()
		return
	} else if s.asked.direct {
		return
	}
	if s.task == nil {
		panic(ruleError("only a trigger may change the outside world"))
	}
	// A batch usually waits once: its later inputs were committed before that.
	if disk := s.config.Store; !s.work.synced || !disk.Durable(s.work.newestInput) {
		const bulky = 1 << 20 // so that a moment more means little
		if s.work.takenBytes >= bulky && !disk.Durable(s.work.newestInput) {
			s.block(disk.SyncPatiently)
		} else {
			s.block(disk.Sync)
		}
		s.work.synced = true
	}
}

// BeforeCommit implements [host.Call].
func (s *session) BeforeCommit(key any, finish func() error) {
	s.needTrigger()
	if !s.work.finishing[key] {
		if s.work.finishing == nil {
			s.work.finishing = map[any]bool{}
		}
		s.work.finishing[key] = true
		s.work.finishes = append(s.work.finishes, finish)
	}
}

// Local implements [host.Call].
func (s *session) Local(key any, create func() io.Closer) io.Closer {
	local := s.work.locals[key]
	if local == nil {
		if s.work.locals == nil {
			s.work.locals = map[any]io.Closer{}
		}
		local = create()
		s.work.locals[key] = local
	}
	return local
}

// Use implements [host.Call].
func (s *session) Use(bytes int) { s.use(bytes) }

// confirmLocals follows a commit.
func (s *session) confirmLocals() {
	for _, local := range s.work.locals {
		if committer, ok := local.(host.Committer); ok {
			committer.Committed()
		}
	}
}

// closeLocals ends what host services kept for the session.
func (s *session) closeLocals() {
	for _, local := range s.work.locals {
		_ = local.Close()
	}
}
