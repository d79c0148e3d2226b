package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/weirflow/weir/hostabi/units"
	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/sandbox"
	"github.com/weirflow/weir/runtime/workspace"
)

// value is a flag that is checked as it is parsed.
type value struct {
	kind, shownDefault string
	set                func(string) error
}

func (v value) Type() string          { return v.kind }
func (v value) String() string        { return v.shownDefault }
func (v value) Set(text string) error { return v.set(text) }

// positive is a flag for a limit. Its target stays zero unless the flag is
// given, so that each default lives in the package that enforces it.
func positive[T ~int | ~int64](kind string, target *T, parse func(string) (T, error), shownDefault string) value {
	return value{kind, shownDefault, func(text string) (err error) {
		if *target, err = parse(text); err == nil && *target <= 0 {
			return errors.New("it must be above zero")
		}
		return err
	}}
}

func size[T ~int | ~int64](target *T, shownDefault string) value {
	return positive("SIZE", target, func(text string) (T, error) {
		bytes, err := units.ParseSize(text)
		if int64(T(bytes)) != bytes {
			return 0, fmt.Errorf("%s is too large for this platform", text)
		}
		return T(bytes), err
	}, shownDefault)
}

func duration(target *time.Duration, shownDefault string) value {
	return positive("TIME", target, units.ParseDuration, shownDefault)
}

func number(target *int, shownDefault string) value {
	return positive("N", target, wholeNumber, shownDefault)
}

func wholeNumber(text string) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil {
		return 0, fmt.Errorf("%q is not a whole number", text)
	}
	return n, nil
}

// choice is a flag with a few values, of which the first is the default.
func choice(choose func(string), choices ...string) value {
	choose(choices[0])
	return value{strings.Join(choices, "|"), choices[0], func(text string) error {
		if text = strings.ToLower(text); !slices.Contains(choices, text) {
			return fmt.Errorf("it must be one of %s", strings.Join(choices, ", "))
		}
		choose(text)
		return nil
	}}
}

// pairs is a flag that can be repeated, each time with KEY=VALUE.
func pairs(kind string, add func(key, value string)) value {
	return value{kind: kind, set: func(text string) error {
		key, value, found := strings.Cut(text, "=")
		if !found || key == "" {
			return fmt.Errorf("write it as %s", kind)
		}
		add(key, value)
		return nil
	}}
}

func addParameterFlag(flags *pflag.FlagSet) map[string]string {
	parameters := map[string]string{}
	flags.Var(pairs("NAME=VALUE", func(name, value string) { parameters[name] = value }), "param", "set a parameter that the flow declares; may be repeated")
	return parameters
}

// addSandboxFlags adds the limits that apply wherever a module is loaded.
func addSandboxFlags(flags *pflag.FlagSet, settings *workspace.Settings) {
	limits, defaults := &settings.SandboxLimits, sandbox.DefaultLimits()
	flags.Var(size(&limits.ModuleBytes, units.FormatSize(defaults.ModuleBytes)), "max-module-size", "limit on a module")
	flags.Var(duration(&limits.CompileTime, defaults.CompileTime.String()), "max-compile-time", "limit on compiling a module")
	flags.Var(size(&limits.CompileMemory, units.FormatSize(defaults.CompileMemory)), "max-compile-memory", "limit on the memory for compiling a module")
	flags.Var(size(&limits.InstanceMemory, units.FormatSize(defaults.InstanceMemory)), "max-instance-memory", "limit on one instance of a module; the edge profile halves the default")
	flags.Var(duration(&limits.CallTime, defaults.CallTime.String()), "max-trigger-time", "CPU time of one trigger, to which each MiB read adds 1s")
}

// addRuntimeFlags adds the settings that apply wherever flows run.
func addRuntimeFlags(flags *pflag.FlagSet, settings *workspace.Settings) {
	flags.Var(choice(func(name string) { settings.Edge = name == "edge" }, "server", "edge"), "profile", "edge trades speed for memory")
	flags.Var(size(&settings.DiskBudget, ""), "disk-budget", "slow intake to keep the store within this size (default: the free disk)")
	addSandboxFlags(flags, settings)
	limits, defaults := &settings.EngineLimits, engine.DefaultLimits()
	flags.Var(duration(&limits.Wait, defaults.Wait.String()), "max-wait", "limit on any one wait of a trigger for the outside world")
	flags.Var(number(&limits.Traps, strconv.Itoa(defaults.Traps)), "max-traps", "traps on a FlowFile before it is quarantined")
	flags.Var(number(&limits.Quarantined, strconv.Itoa(defaults.Quarantined)), "max-quarantined", "quarantined FlowFiles on a connection before its processor is held")
	flags.Var(size(&limits.AttributeBytes, units.FormatSize(int64(defaults.AttributeBytes))), "max-attribute-size", "limit on all attributes of one FlowFile")
	flags.Var(number(&limits.SessionFlowFiles, strconv.Itoa(defaults.SessionFlowFiles)), "max-session-flowfiles", "limit on the FlowFiles made in one session")
	flags.Var(size(&limits.SessionBytes, units.FormatSize(int64(defaults.SessionBytes))), "max-session-size", "limit on the memory for what one session has not yet sent on")
	flags.Var(size(&limits.LogBytes, units.FormatSize(int64(defaults.LogBytes))), "max-log-rate", "limit on what a tenant's modules log in a second, on average")
	flags.Var(duration(&limits.Provenance, defaults.Provenance.String()), "max-provenance-age", "how long provenance is kept")
}
