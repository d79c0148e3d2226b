// Oracle compares Weir's built-ins with those of real Apache NiFi: what they
// declare, and what they make of the cases in tests/agreement/cases. Run it
// from the project's root, as `make oracle` does.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/flow"
	"github.com/weirflow/weir/runtime/flowcase"
	"github.com/weirflow/weir/runtime/sandbox"
	"github.com/weirflow/weir/runtime/workspace"
	"github.com/weirflow/weir/tests/agreement"
	"github.com/weirflow/weir/tests/agreement/oracle/nifi"
)

const casesDir = "tests/agreement/cases"

var (
	only        = flag.String("only", "", "the types to compare, with commas between")
	printExpect = flag.Bool("print", false, "print NiFi's result of each case as an expect block")
	verbose     = flag.Bool("v", false, "list what Weir refuses by name, and each deliberate difference")
)

func main() {
	sandbox.RunChildIfAsked()
	flag.Parse()
	if err := run(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, "oracle:", err)
		os.Exit(1)
	}
}

type oracle struct {
	catalog flow.Catalog
	types   []flow.Type
	runner  *flowcase.Runner
	server  *mockServer
	jvms    map[nifi.Edition]*nifi.JVM
	// suites has a case file for each type that has one.
	suites map[string]*flowcase.Suite

	agreed, deliberate, skipped, faults int
}

func run(ctx context.Context) (err error) {
	runtime, err := workspace.OpenRuntime(ctx, workspace.Settings{Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	defer runtime.Close()
	catalog := engine.NewCatalog(runtime.Config, func(string) (*sandbox.Module, error) { return nil, errors.ErrUnsupported })
	defer catalog.Close()
	o := &oracle{catalog: catalog, server: newMockServer(), jvms: map[nifi.Edition]*nifi.JVM{}, suites: map[string]*flowcase.Suite{}}
	defer o.close()
	if o.types, err = catalog.Types(""); err != nil {
		return err
	}
	if o.runner, err = flowcase.NewRunner(ctx, flowcase.Options{}); err != nil {
		return err
	}
	defer o.runner.Close()

	if err := o.checkCases(ctx); err != nil {
		return err
	}
	if err := o.checkDescriptors(ctx, runtime.Components()); err != nil {
		return err
	}
	if *only == "" {
		if err := o.checkExports(); err != nil {
			return err
		}
	}
	fmt.Printf("%d cases agree, %d differ on purpose, %d were not compared; %d faults\n", o.agreed, o.deliberate, o.skipped, o.faults)
	if o.faults > 0 {
		return errors.New("there are faults")
	}
	return nil
}

func (o *oracle) close() {
	for _, jvm := range o.jvms {
		jvm.Close()
	}
	o.server.Close()
}

func selected(name string) bool { return *only == "" || containsFold(strings.Split(*only, ","), name) }

func (o *oracle) fault(subject string, details ...string) {
	o.faults++
	report("FAIL", subject, details...)
}

func report(verdict, subject string, details ...string) {
	fmt.Println(verdict, strings.ReplaceAll(strings.Join(append([]string{subject}, details...), "\n"), "\n", "\n       "))
}

func (o *oracle) jvm(edition nifi.Edition) (_ *nifi.JVM, err error) {
	if o.jvms[edition] == nil {
		jvm, err := nifi.Launch(edition, o.server.address())
		if err != nil {
			return nil, err
		}
		o.jvms[edition] = jvm
	}
	return o.jvms[edition], nil
}

// find gives the newest NiFi that has a type, or nil.
func (o *oracle) find(typeName string) (*nifi.JVM, *nifi.Descriptor, error) {
	for _, edition := range []nifi.Edition{nifi.Current, nifi.Legacy} {
		jvm, err := o.jvm(edition)
		if err != nil {
			return nil, nil, err
		}
		if descriptor, err := jvm.Describe(typeName); descriptor != nil || err != nil {
			return jvm, descriptor, err
		}
	}
	return nil, nil, nil
}

func (o *oracle) checkCases(ctx context.Context) error {
	paths, err := flowcase.Find(casesDir)
	if err != nil {
		return err
	}
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), flowcase.Suffix)
		if !selected(name) {
			continue
		}
		suite, err := flowcase.Load(path)
		if err != nil {
			o.fault(name, err.Error())
			continue
		}
		o.suites[name] = suite
		if err := o.checkSuite(ctx, name, suite); err != nil {
			return err
		}
	}
	return nil
}

func (o *oracle) checkDescriptors(ctx context.Context, all []hostabi.Descriptor) error {
	all = slices.DeleteFunc(all, func(d hostabi.Descriptor) bool { return !selected(d.Type) })
	if len(all)+len(o.suites) == 0 {
		return fmt.Errorf("there is no built-in %s; `make guests` builds new ones in", *only)
	}
	refusals, err := agreement.LoadRefusals(".")
	if err != nil {
		return err
	}
	var lacking []string
	for _, ours := range all {
		_, theirs, err := o.find(ours.Type)
		if err != nil {
			return err
		}
		if theirs == nil || theirs.IsStandIn() {
			lacking = append(lacking, ours.Type)
			continue
		}
		faults, notes, refused := compareDescriptors(&ours, theirs, func(property string) bool { return o.refuses(ctx, &ours, property) })
		refusals[ours.Type] = append([]agreement.Refusal{}, refused...)
		if len(faults) > 0 {
			o.fault(ours.Type+": the descriptor", faults...)
		}
		if len(notes) > 0 && (*verbose || *only != "") {
			report("note", ours.Type, notes...)
		}
	}
	if len(lacking) > 0 {
		report("skip", "the descriptors of "+strings.Join(lacking, ", ")+": the jars lack these types")
	}
	return refusals.Save(".")
}

// refuses adds a property to settings that are otherwise valid.
func (o *oracle) refuses(ctx context.Context, ours *hostabi.Descriptor, property string) bool {
	set := func(name string) flowcase.Named[*string] { return flowcase.Named[*string]{Name: name, Value: new("1")} }
	c := flowcase.Case{ExpectInvalid: flowcase.Texts{property}}
	suite := o.suites[ours.Type]
	if suite != nil && suite.Type == ours.Type {
		c.Setup = suite.Cases[0].Setup
	} else {
		suite = &flowcase.Suite{Type: ours.Type}
		for _, declared := range ours.Properties {
			if declared.Required && declared.Default == "" && declared.When == nil {
				c.Properties = append(c.Properties, set(declared.Name))
			}
		}
	}
	c.Properties = append(slices.Clone(c.Properties), set(property))
	return o.runner.Run(ctx, suite, c).Passed()
}
