//go:build linux

// Command bench measures Weir beside its peer, as docs/benchmarks.md describes.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/weirflow/weir/tests/internal/harness"
)

// workload is a set of contenders that take turns, so that a slow spell of the
// machine falls on all alike.
type workload struct {
	name       string
	contenders []contender
	goals      []goal
	// footprint workloads measure sizes, and run once.
	footprint bool
	// once marks any other that is not repeated.
	once bool
}

// contender runs once in a fresh directory, checks the result and records figures.
type contender struct {
	run  func(*trial) error
	peer bool
}

var workloads = slices.Concat([]workload{ingest, flowfiles, backlog, bulk, convert, lookup, enrich, database, script, kafka, neighbours, density, lineage, author, processors}, footprints)

// bench is what all trials share.
type bench struct {
	root, scratch string
	peer          string
	runs          int
	scale         float64
	profiles      string
	keep          bool
	data          *data
}

func main() {
	b := &bench{peer: os.Getenv("BENTO")}
	only := flag.String("only", "", "run these workloads, separated by commas: "+strings.Join(names(), ", "))
	flag.IntVar(&b.runs, "runs", 5, "runs of each timed workload")
	flag.Float64Var(&b.scale, "scale", 1, "multiply every size and duration; goals apply at 1")
	flag.StringVar(&b.profiles, "profile", "", "keep Weir's CPU profiles, and the binary, in this `directory`")
	flag.BoolVar(&b.keep, "keep", false, "keep the scratch directory, with the files of a failed trial")
	parent := flag.String("dir", "", "work below this `directory`, on the disk to be measured (default: the temporary one)")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := b.run(ctx, *only, *parent)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func names() []string {
	all := []string{"footprint"}
	for _, w := range workloads {
		all = append(all, w.name)
	}
	return all
}

func choose(only string) ([]workload, error) {
	if only == "" {
		return workloads, nil
	}
	wanted := strings.Split(only, ",")
	for _, name := range wanted {
		if !slices.Contains(names(), name) {
			return nil, fmt.Errorf("there is no workload %q; choose from %s", name, strings.Join(names(), ", "))
		}
	}
	return slices.DeleteFunc(slices.Clone(workloads), func(w workload) bool {
		return !slices.Contains(wanted, w.name) && (!w.footprint || !slices.Contains(wanted, "footprint"))
	}), nil
}

func (b *bench) run(ctx context.Context, only, parent string) error {
	chosen, err := choose(only)
	if err != nil {
		return err
	}
	if b.runs < 1 || b.scale <= 0 {
		return errors.New("-runs and -scale must be above zero")
	}
	if b.scratch, err = os.MkdirTemp(parent, "weir-bench-"); err != nil {
		return err
	}
	if b.keep {
		fmt.Println("Working in", b.scratch)
	} else {
		defer os.RemoveAll(b.scratch)
	}
	if err := b.prepare(ctx); err != nil {
		return err
	}
	fmt.Printf("%d cores, %s, scale %g, median of %d runs (lowest to highest)\n", runtime.NumCPU(), runtime.Version(), b.scale, b.runs)
	if b.peer == "" {
		fmt.Println("BENTO does not name the peer's binary, so Weir runs alone.")
	}
	var failures error
	for _, w := range chosen {
		fmt.Printf("\n%s\n", w.name)
		if err := b.measure(ctx, w); err != nil {
			fmt.Println("  failed")
			failures = errors.Join(failures, fmt.Errorf("%s: %w", w.name, err))
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
	return failures
}

// prepare builds everything, and has Weir compile its modules once, as it has
// on any start but the first.
func (b *bench) prepare(ctx context.Context) (err error) {
	for _, path := range []*string{&b.scratch, &b.profiles, &b.peer} {
		if *path != "" && (path != &b.peer || strings.Contains(b.peer, "/")) {
			if *path, err = filepath.Abs(*path); err != nil {
				return err
			}
		}
	}
	if b.root, err = harness.Root(); err != nil {
		return err
	}
	if err := harness.Make(b.scratch, "weir", "upper.wasm", "misbehave.wasm", "upper-c.wasm", "peer-upper.wasm"); err != nil {
		return err
	}
	if b.profiles != "" {
		if err := harness.Make(b.profiles, "weir"); err != nil {
			return err
		}
	}
	if err := os.CopyFS(b.scratch, os.DirFS(filepath.Join(b.root, "tests/bench/flows"))); err != nil {
		return err
	}
	b.data = &data{directory: b.scratch, scale: b.scale}
	return b.try(ctx, "warm-up", nil, func(t *trial) error {
		return t.complete(t.weir("validate", t.built("flowfiles.yaml")))
	})
}

func (b *bench) measure(ctx context.Context, w workload) error {
	runs := b.runs
	if w.footprint || w.once {
		runs = 1
	}
	figures := &figures{}
	for range runs {
		for _, contender := range w.contenders {
			if contender.peer && b.peer == "" {
				continue
			}
			if err := b.try(ctx, w.name, figures, contender.run); err != nil {
				return err
			}
		}
	}
	figures.print(os.Stdout, w.goals, b.scale == 1)
	return nil
}
