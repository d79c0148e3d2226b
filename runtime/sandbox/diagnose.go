package sandbox

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/weirflow/weir/hostabi/units"
	"github.com/weirflow/weir/runtime/sandbox/internal/rewrite"
)

const (
	maxTrapMessageBytes = 2000
	maxStackFrames      = 30
)

// explain turns wazero's error into the one that Call promises. wazero wraps
// what a host function panicked with, and gives its own traps and the stack
// only as text.
func (c *Caller) explain(in *instance, err error) error {
	cause := errors.Unwrap(err)
	summary, frames, _ := strings.Cut(err.Error(), "\nwasm stack trace:\n")
	hostPanic, isHostPanic := strings.CutSuffix(summary, " (recovered by wazero)")
	fault := strings.TrimPrefix(summary, "wasm error: ")
	_, isBadBuffer := errors.AsType[badBuffer](cause)

	var trap *Trap
	switch {
	case c.raised != nil && errors.Is(cause, c.raised):
		trap = c.raised
	case isBadBuffer:
		trap = &Trap{Kind: TrapFault, Message: cause.Error()}
	case isHostPanic && cause == nil:
		return errors.New("a host function panicked: " + hostPanic)
	case isHostPanic || cause != nil && cause.Error() != fault:
		if _, isBug := errors.AsType[runtime.Error](cause); isBug {
			c.component.Logger.Error("a host function crashed", "module", in.pool.module.digest, "error", err)
		}
		return cause
	case fault == "stack overflow": // wazero's own ceiling
		trap = &Trap{Kind: TrapStackOverflow, Message: tooDeep}
	case fault == "unreachable":
		trap = &Trap{Kind: TrapPanic, Message: "the module aborted, with an unreachable instruction"}
	default:
		trap = &Trap{Kind: TrapFault, Message: fault}
	}

	trap.Fresh = !in.used
	trap.Stack = wasmStack(frames)
	if trap.Kind == TrapPanic || trap.Kind == TrapExit {
		trap.addLastWords(string(in.outputs[stderr-stdout].take()))
	}
	if in.memory.refused && trap.Kind != TrapTimeLimit && trap.Kind != TrapStackOverflow {
		trap.Kind = TrapMemoryLimit
		limit := int64(len(in.memory.reservation))
		trap.Message = fmt.Sprintf("the module needs more than the %s that an instance may have", units.FormatSize(limit))
		if limit+rewrite.PageSize <= c.sandbox.config.Limits.InstanceMemory {
			trap.Message += " under the tenant's memory quota"
		}
	}
	trap.Stack = tidyStack(trap.Stack)
	return trap
}

// wasmStack picks the guest's functions from wazero's trace, where they look
// like "\t.name(i32) i32". Host functions have a module name before the dot.
func wasmStack(trace string) (names []string) {
	for line := range strings.Lines(trace) {
		if frame, isGuest := strings.CutPrefix(line, "\t."); isGuest && !strings.HasPrefix(frame, ".. maybe") {
			names = append(names, frame[:max(strings.LastIndex(frame, "("), 0)])
		}
	}
	return names
}

var (
	goCrash     = regexp.MustCompile(`(?m)^(?:panic|fatal error): `)
	goGoroutine = regexp.MustCompile(`(?m)^goroutine \d+ .*\[.*\]:\n`)
	goFrame     = regexp.MustCompile(`(?m)^(\S.*)\(.*\)\n\t(.+:\d+)`)
	// panicHeader is Rust's, which the SDKs for C and JavaScript also write. The
	// latter adds frames, since those of the interpreter say nothing.
	panicHeader = regexp.MustCompile(`(?m)^panicked at (.+?:\d+)(?::\d+)?:\n`)
	scriptFrame = regexp.MustCompile(`\n {4}at (.+)`)
)

// addLastWords improves a trap with what the guest wrote to stderr before it.
func (t *Trap) addLastWords(text string) {
	if header := panicHeader.FindStringSubmatchIndex(text); header != nil {
		t.addPanicReport(text[header[2]:header[3]], text[header[1]:])
		return
	}
	crash := goCrash.FindStringIndex(text)
	if crash == nil {
		if text = strings.TrimSpace(text); text != "" {
			text = readable(text[max(len(text)-maxTrapMessageBytes, 0):])
			if t.Kind == TrapExit {
				text = t.Message + ": " + text
			}
			t.Message = text
		}
		return
	}
	report := text[crash[1]:]
	message, _, _ := strings.Cut(report, "\n\n")
	message, _, _ = strings.Cut(message, "\n[signal ")
	t.Kind, t.Message = TrapPanic, readable(message[:min(len(message), maxTrapMessageBytes)])

	// Go's own traceback beats wazero's, which lacks inlined functions and
	// whatever was below the last switch of goroutines.
	if header := goGoroutine.FindStringIndex(report); header != nil {
		traceback, _, _ := strings.Cut(report[header[1]:], "\n\n")
		t.Stack = nil
		for _, frame := range goFrame.FindAllStringSubmatch(traceback, -1) {
			name := readable(frame[1][:min(len(frame[1]), maxNameBytes)])
			t.Stack = append(t.Stack, name)
			if t.Source == "" && !isPlumbing(name) {
				t.Source = readable(path.Base(frame[2][max(len(frame[2])-maxNameBytes, 0):]))
			}
		}
	}
}

func (t *Trap) addPanicReport(source, report string) {
	if frames := scriptFrame.FindAllStringSubmatch(report, maxStackFrames); frames != nil {
		t.Stack = nil
		for _, frame := range frames {
			t.Stack = append(t.Stack, readable(frame[1][:min(len(frame[1]), maxNameBytes)]))
		}
		report = report[:scriptFrame.FindStringIndex(report)[0]]
	}
	t.Message = readable(report[:min(len(report), maxTrapMessageBytes)])
	t.Source = readable(source[max(len(source)-maxNameBytes, 0):])
}

func readable(text string) string { return strings.ToValidUTF8(strings.TrimSpace(text), "\uFFFD") }

// isPlumbing recognises the frames that an author did not write. Go's linker
// puts "_" for the "/" of a package path.
func isPlumbing(name string) bool {
	for _, prefix := range []string{
		"runtime.", "internal/runtime/", "internal_runtime_", "wasm_pc_f_loop", "_rt0_", "memeqbody", "gcWriteBarrier",
		"github.com/weirflow/weir/guests/sdk.", "github.com_weirflow_weir_guests_sdk.",
		"core::", "<core::", "std::", "<std::", "alloc::", "<alloc::", "__rustc::", "weir::", "<weir::", "weir__",
	} {
		if strings.HasPrefix(name, prefix) {
			return true
		}
	}
	return name == "panic" || name == rewrite.RefuelName || slices.Contains(exportNames[:], name)
}

// tidyStack drops the plumbing, unless that is all there is, and shows direct
// recursion once.
func tidyStack(names []string) []string {
	own := slices.DeleteFunc(slices.Clone(names), isPlumbing)
	if len(own) == 0 {
		own = slices.DeleteFunc(names, func(name string) bool { return !slices.Contains(exportNames[:], name) })
	}
	own = slices.Compact(own)
	return own[:min(len(own), maxStackFrames)]
}
