package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/flow"
	"github.com/weirflow/weir/runtime/flowcase"
	"github.com/weirflow/weir/tests/agreement/oracle/nifi"
)

// longestAdvance is the most that a step may wait, since NiFi's clock is real.
const longestAdvance = 3 * time.Second

// incomparable says why NiFi cannot run a case.
type incomparable string

func (i incomparable) Error() string { return string(i) }

// trial is a case while NiFi runs it.
type trial struct {
	flowcase.Case
	oracle     *oracle
	suite      *flowcase.Suite
	jvm        *nifi.JVM
	descriptor *hostabi.Descriptor

	directory string
	site      mockSite
	// services are those in use, each after those that it uses.
	services []nifi.Component
	// invalid is what NiFi finds wrong with the settings.
	invalid  []string
	outcomes []*flowcase.Outcome
}

func (t *trial) run() (err error) {
	if err := t.checkComparable(); err != nil {
		return err
	}
	if t.directory, err = os.MkdirTemp("", "weir-oracle-"); err != nil {
		return err
	}
	defer os.RemoveAll(t.directory)
	properties := map[string]string{}
	for _, property := range t.Properties {
		properties[property.Name] = *property.Value
	}
	processor, err := t.translate(nifi.Component{Type: t.descriptor.Type, Properties: properties})
	if err != nil {
		return err
	}
	t.site.mocks = t.suite.NewMocks()
	t.oracle.server.current.Store(&t.site)
	if err := t.prepare(t.Files, t.HTTP); err != nil {
		return err
	}
	connected := t.descriptor.Input != hostabi.InputForbidden &&
		(t.descriptor.Input != hostabi.InputAllowed || slices.ContainsFunc(t.Steps, func(s flowcase.Step) bool { return len(s.Input) > 0 }))
	defer func() { err = errors.Join(err, t.jvm.Stop()) }()
	if t.invalid, err = t.jvm.Start(processor, t.services, connected); err != nil || len(t.invalid)+len(t.ExpectInvalid) > 0 {
		return err
	}
	for _, step := range t.Steps {
		// A source that never runs dry fires once.
		outcome, err := t.take(step, t.descriptor.Generator || t.leavesSources() || !connected && slices.Contains(t.descriptor.Needs, hostabi.NeedHTTP))
		if err != nil {
			return err
		}
		t.outcomes = append(t.outcomes, outcome)
	}
	return nil
}

// leavesSources holds where a real NiFi's session deletes what it imported. The
// test framework's does not.
func (t *trial) leavesSources() bool { return t.descriptor.Type == "GetFile" }

func (t *trial) checkComparable() error {
	switch {
	case len(t.Lookups) > 0:
		return incomparable("NiFi has no mock lookups; use SimpleKeyValueLookupService")
	case len(t.State) > 0:
		return incomparable("NiFi keeps its state in another form")
	case slices.ContainsFunc(t.Steps, func(s flowcase.Step) bool { return s.Advance != nil && *s.Advance > longestAdvance }):
		return incomparable(fmt.Sprint("NiFi's clock is real, so a step may advance by ", longestAdvance, " at most"))
	}
	return nil
}

func (t *trial) prepare(files flowcase.Map[*flowcase.Fixture], mocks []flowcase.Mock) error {
	return errors.Join(t.suite.WriteFiles(t.directory, files, time.Now()), t.site.mocks.Add(mocks))
}

func (t *trial) expand(text string) string {
	for _, parameter := range t.Parameters {
		text = strings.ReplaceAll(text, "#{"+parameter.Name+"}", parameter.Value)
	}
	return strings.ReplaceAll(text, "#{dir}", t.directory)
}

// translate gives properties the names that they have in this release of NiFi,
// and leaves out Weir's extensions.
func (t *trial) translate(c nifi.Component) (nifi.Component, error) {
	ours := flow.FindType(t.oracle.types, c.Type)
	if ours == nil {
		return c, incomparable("Weir has no " + c.Type)
	}
	theirs, err := t.jvm.Describe(ours.Type)
	if err != nil {
		return c, err
	} else if theirs == nil {
		return c, incomparable("the jars lack " + ours.Type)
	}
	translated := nifi.Component{Name: c.Name, Type: ours.Type, Properties: map[string]string{}}
	for _, name := range slices.Sorted(maps.Keys(c.Properties)) {
		value, our := t.expand(c.Properties[name]), findProperty(ours, name)
		if our == nil {
			translated.Properties[name] = value
			continue
		} else if our.Extension || theirs.IsStandIn() {
			continue
		}
		their := counterpart(theirs, *our)
		if their == nil {
			return c, incomparable(fmt.Sprintf("this release of NiFi lacks %q", name))
		}
		if translated.Properties[their.Name], err = t.translateValue(our, value); err != nil {
			return c, err
		}
	}
	return translated, nil
}

var urlOrigin = regexp.MustCompile(`^https?://[^/?#$]+`)

func (t *trial) translateValue(property *hostabi.Property, value string) (string, error) {
	switch {
	case property.Service != "":
		return value, t.useService(value)
	case property.Kind == hostabi.KindHost:
		return "", incomparable("only HTTP has mocks")
	case property.Kind == hostabi.KindURL && urlOrigin.MatchString(value):
		t.site.origin = urlOrigin.FindString(value)
		return t.oracle.server.URL + value[len(t.site.origin):], nil
	case filepath.IsLocal(value) && !strings.HasPrefix(value, "$") && t.namesPath(property.Kind, value):
		return filepath.Join(t.directory, value), nil
	}
	return value, nil
}

func (t *trial) namesPath(kind hostabi.Kind, value string) bool {
	// A property for a file may hold plain text under other settings, and one for a log a pattern.
	return kind == hostabi.KindDirectory || kind == hostabi.KindFile && t.hasFile(value) || kind == hostabi.KindLog && !strings.Contains(value, "*")
}

func (t *trial) hasFile(name string) bool {
	name = filepath.Clean(name)
	return t.Files.Values()[name] != nil || slices.ContainsFunc(t.Steps, func(s flowcase.Step) bool { return s.Files.Values()[name] != nil })
}

func (t *trial) useService(name string) error {
	if slices.ContainsFunc(t.services, func(c nifi.Component) bool { return c.Name == name }) {
		return nil
	}
	for _, node := range t.Services {
		var service nifi.Component
		if err := node.Decode(&service); err != nil {
			return incomparable("a service is malformed: " + err.Error())
		}
		if service.Name = cmp.Or(service.Name, service.Type); service.Name == name {
			translated, err := t.translate(service)
			if err == nil && translated.Type == "MapCacheClientService" {
				maps.Copy(translated.Properties, t.Cache.Values())
			}
			t.services = append(t.services, translated)
			return err
		}
	}
	return nil
}

func (t *trial) take(step flowcase.Step, once bool) (_ *flowcase.Outcome, err error) {
	if err := t.prepare(step.Files, step.HTTP); err != nil {
		return nil, err
	}
	turn := nifi.Step{Once: once, Restart: step.Restart, Counters: slices.Collect(maps.Keys(step.ExpectCounters.Values()))}
	if turn.Input, err = t.inputs(step); err != nil {
		return nil, err
	}
	outcome := &flowcase.Outcome{Outputs: map[string][]flowcase.FlowFile{}, Counters: map[string]string{}}
	if err := t.turn(turn, outcome); err != nil {
		return nil, err
	}
	if step.Advance != nil && *step.Advance > 0 {
		time.Sleep(*step.Advance)
		if err := t.turn(nifi.Step{Once: once, Counters: turn.Counters}, outcome); err != nil {
			return nil, err
		}
	}
	outcome.Requests = t.site.mocks.TakeRequests()
	outcome.Files, err = flowcase.ReadFiles(t.directory)
	return outcome, err
}

func (t *trial) inputs(step flowcase.Step) (files []nifi.File, _ error) {
	for _, input := range step.Input {
		content, err := t.suite.Bytes(input.Content)
		if err != nil {
			return nil, err
		}
		file := nifi.File{Content: append([]byte{}, content...), Attributes: map[string]string{}}
		for _, attribute := range input.Attributes {
			file.Attributes[attribute.Name] = strings.ReplaceAll(attribute.Value, "#{dir}", t.directory)
		}
		files = append(files, slices.Repeat([]nifi.File{file}, *cmp.Or(input.Repeat, new(1)))...)
	}
	return files, nil
}

// turn adds what NiFi does to an outcome, in the terms of Weir's runner.
func (t *trial) turn(step nifi.Step, outcome *flowcase.Outcome) error {
	result, err := t.jvm.Run(step)
	if err != nil {
		return err
	}
	for relationship, files := range result.Routed {
		var ready, penalized []flowcase.FlowFile
		for _, file := range files {
			seen := flowcase.FlowFile{Content: file.Content, Attributes: t.withoutMock(file.Attributes)}
			if file.Penalized {
				seen.Penalty = time.Second
				penalized = append(penalized, seen)
			} else {
				ready = append(ready, seen)
			}
		}
		outcome.Outputs[relationship] = slices.Concat(outcome.Outputs[relationship], ready, penalized)
	}
	for name, count := range result.Counters {
		if count != nil {
			outcome.Counters[name] = strconv.FormatInt(*count, 10)
		}
	}
	outcome.Queued = make([]flowcase.FlowFile, result.Queued)
	if result.Error != "" {
		outcome.Failures = []engine.Failure{{Message: result.Error}}
	}
	return nil
}

// withoutMock undoes what differs between NiFi's test framework and a real NiFi.
func (t *trial) withoutMock(attributes map[string]string) map[string]string {
	if strings.HasSuffix(attributes["filename"], ".mockFlowFile") {
		attributes["filename"] = attributes["uuid"]
	}
	if attributes["path"] == "target" {
		attributes["path"] = "./"
	}
	for name, value := range attributes {
		attributes[name] = strings.ReplaceAll(value, t.oracle.server.URL, t.site.origin)
		if _, host, mocked := strings.Cut(t.site.origin, "://"); mocked && value == t.oracle.server.address().IP.String() {
			attributes[name] = host
		}
	}
	return attributes
}
