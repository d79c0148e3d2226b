package main

import (
	"errors"
	"os"
	"runtime"
	"runtime/pprof"

	"github.com/spf13/cobra"
)

// profiles records Go's CPU and heap profiles of a whole command.
type profiles struct {
	cpuPath, heapPath string
	cpu               *os.File
}

func addProfileFlags(root *cobra.Command) *profiles {
	p := &profiles{}
	flags := root.PersistentFlags()
	flags.StringVar(&p.cpuPath, "cpuprofile", "", "write a CPU profile to `FILE`")
	flags.StringVar(&p.heapPath, "memprofile", "", "write a heap profile to `FILE` on exit")
	flags.Lookup("cpuprofile").Hidden = true
	flags.Lookup("memprofile").Hidden = true
	root.PersistentPreRunE = func(*cobra.Command, []string) error { return p.start() }
	return p
}

func (p *profiles) start() (err error) {
	if p.cpuPath == "" {
		return nil
	}
	if p.cpu, err = os.Create(p.cpuPath); err != nil {
		return err
	}
	return pprof.StartCPUProfile(p.cpu)
}

func (p *profiles) finish() (err error) {
	if p.cpu != nil {
		pprof.StopCPUProfile()
		err = p.cpu.Close()
	}
	if p.heapPath == "" {
		return err
	}
	heap, createErr := os.Create(p.heapPath)
	if createErr != nil {
		return errors.Join(err, createErr)
	}
	runtime.GC()
	return errors.Join(err, pprof.WriteHeapProfile(heap), heap.Close())
}
