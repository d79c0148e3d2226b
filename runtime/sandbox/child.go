package sandbox

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tetratelabs/wazero/experimental"

	"github.com/weirflow/weir/hostabi/units"
)

// A small module can take the compiler any amount of time and memory, and it
// can be neither interrupted nor recovered from. So it runs in a child process:
// this same binary, which finds its job in an environment variable.
const jobVariable = "WEIR_COMPILE_JOB"

type job struct {
	Dir    string
	Engine engine
	Memory int64
}

// The child's exit codes. The Go runtime uses 2 for a crash.
const (
	exitFailed   = 1
	exitCrashed  = 2
	exitInvalid  = 3
	exitNoMemory = 4
)

var canRunChild atomic.Bool

// RunChildIfAsked compiles a module and exits, if that is what this process
// was started for. Call it first in main, and in TestMain.
func RunChildIfAsked() {
	encoded, asked := os.LookupEnv(jobVariable)
	if !asked {
		canRunChild.Store(true)
		return
	}
	code, err := runJob(encoded)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
	os.Exit(code)
}

func runJob(encoded string) (exitCode int, err error) {
	var j job
	if err := json.Unmarshal([]byte(encoded), &j); err != nil {
		return exitFailed, err
	}
	go func() { // the parent holds the other end for as long as it lives
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(exitFailed)
	}()
	debug.SetMemoryLimit(j.Memory / 4 * 3)
	go func() {
		for range time.Tick(2 * time.Millisecond) {
			if memoryInUse() > j.Memory {
				os.Exit(exitNoMemory)
			}
		}
	}()

	metered, err := os.ReadFile(filepath.Join(j.Dir, meteredFile))
	if err != nil {
		return exitFailed, err
	}
	const maxWorkers = 4
	ctx := experimental.WithCompilationWorkers(context.Background(), min(runtime.GOMAXPROCS(0), maxWorkers))
	_, err = j.Engine.compile(ctx, metered, j.Dir)
	if _, isDiskError := errors.AsType[*fs.PathError](err); isDiskError {
		return exitFailed, err
	}
	if err != nil {
		return exitInvalid, err
	}
	return 0, nil
}

// memoryInUse counts an allocation as soon as it is made, before its pages are
// touched.
func memoryInUse() int64 {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return int64(samples[0].Value.Uint64() - samples[1].Value.Uint64())
}

// compileInChild turns the rewritten module in dir into native code beside it.
func (s *Sandbox) compileInChild(ctx context.Context, dir string) error {
	if err := s.compiling.take(ctx); err != nil {
		return err
	}
	defer s.compiling.give()
	limits := s.config.Limits
	limited, cancel := context.WithTimeout(ctx, limits.CompileTime)
	defer cancel()

	var stderr bytes.Buffer
	child, err := childCommand(limited, job{dir, s.engine, limits.CompileMemory})
	if err == nil {
		s.compilations.Add(1)
		child.Stderr = &stderr
		err = child.Run()
		if payer, _ := ctx.Value(payerKey{}).(*Account); payer != nil && child.ProcessState != nil {
			payer.cpu.Bill(child.ProcessState.UserTime() + child.ProcessState.SystemTime())
		}
	}
	if err == nil {
		return nil
	}
	reason, _, _ := strings.Cut(stderr.String(), "\n")
	switch code := exitCodeOf(err); {
	case ctx.Err() != nil:
		return ctx.Err()
	case limited.Err() != nil:
		return refuse("compiling it takes longer than the limit of %s", limits.CompileTime)
	case code == exitNoMemory, code == exitCrashed && strings.Contains(reason, "out of memory"):
		return refuse("compiling it takes more memory than the limit of %s", units.FormatSize(limits.CompileMemory))
	case code == exitInvalid:
		return refuse("it is not valid WebAssembly: %.500s", reason)
	case code == exitCrashed:
		return refuse("it crashed the compiler: %.500s", reason)
	default:
		return fmt.Errorf("running the compiler: %w %s", err, reason)
	}
}

func exitCodeOf(err error) int {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	}
	return exitFailed
}

func childCommand(ctx context.Context, j job) (*exec.Cmd, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	encoded, err := json.Marshal(j)
	if err != nil {
		return nil, err
	}
	child := exec.CommandContext(ctx, self)
	if runtime.GOOS == "linux" {
		child.Path = "/proc/self/exe" // still this version after the file is replaced
	}
	// The environment may hold secrets. GODEBUG can hide processor features,
	// on which the two processes must agree.
	child.Env = []string{jobVariable + "=" + string(encoded), "GODEBUG=" + os.Getenv("GODEBUG"), "GORACE=atexit_sleep_ms=0"}
	_, err = child.StdinPipe() // closed by Run
	return child, err
}
