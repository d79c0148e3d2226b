package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/weirflow/weir/runtime/flow"
	"github.com/weirflow/weir/runtime/flowcase"
	"github.com/weirflow/weir/tests/agreement"
	"github.com/weirflow/weir/tests/agreement/oracle/nifi"
)

// varying are the attributes that differ by nature. Only their presence is compared.
var varying = []string{
	"file.creationTime", "file.lastAccessTime", "file.lastModifiedTime", "merge.bin.age", "invokehttp.request.duration",
	"inactivityStartMillis", "inactivityDurationMillis", "wait.start.timestamp", "flowfile.retries.uuid",
}

// ignored are the attributes in which Weir explains a failure where NiFi may not.
var ignored = []string{"record.error.message", "record.error.line"}

var uuidPattern = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

const someUUID, someValue = "<uuid>", "<varies>"

func (o *oracle) checkSuite(ctx context.Context, name string, suite *flowcase.Suite) error {
	descriptor := flow.FindType(o.types, suite.Type)
	if suite.Type != "" && descriptor == nil {
		o.fault(name + ": Weir has no such type; `make guests` builds new ones in")
		return nil
	}
	if descriptor == nil || descriptor.IsService() {
		o.skip(name, len(suite.Cases), "only the cases of a processor are compared")
		return nil
	}
	jvm, _, err := o.find(descriptor.Type)
	if err != nil {
		return err
	} else if jvm == nil {
		o.skip(name, len(suite.Cases), "the jars lack this type")
		return nil
	}
	before := o.agreed
	for _, c := range suite.Cases {
		t := &trial{Case: suite.Resolve(c), oracle: o, suite: suite, jvm: jvm, descriptor: descriptor}
		subject := fmt.Sprintf("%s: %s (line %d)", name, c.Name, c.Line)
		err := t.run()
		switch {
		case errors.As(err, new(incomparable)):
			o.skip(subject, 1, err.Error())
		case errors.As(err, new(nifi.Exception)):
			o.fault(subject, err.Error())
		case err != nil:
			return fmt.Errorf("%s: %w", subject, err)
		case *printExpect:
			if err := t.print(subject); err != nil {
				return err
			}
		default:
			o.judge(subject, t, o.runner.Run(ctx, suite, c))
		}
	}
	if !*printExpect {
		report("    ", fmt.Sprintf("%s: %d of %d cases agree with %s NiFi", name, o.agreed-before, len(suite.Cases), jvm.Edition))
	}
	return nil
}

func (o *oracle) skip(subject string, cases int, reason string) {
	o.skipped += cases
	report("skip", subject+": "+reason)
}

func (o *oracle) judge(subject string, t *trial, weir *flowcase.Result) {
	differences := t.differences(weir)
	switch deliberate := agreement.IsDeliberate(t.Case); {
	case !weir.Passed() && (deliberate || len(differences) == 0 || weir.Err != nil):
		o.fault(subject, append(differences, headed("Weir does not do what the case expects", weir.Explain()))...)
	case deliberate && len(differences) == 0:
		o.fault(subject, "NiFi does the same")
	case deliberate:
		if o.deliberate++; *verbose {
			report("note", subject, differences...)
		}
	case len(differences) > 0:
		o.fault(subject, differences...)
	default:
		o.agreed++
	}
}

func headed(heading, text string) string {
	return heading + ":\n  " + strings.ReplaceAll(text, "\n", "\n  ")
}

// differences compares what NiFi did with what the case expects, and with what Weir did.
func (t *trial) differences(weir *flowcase.Result) (all []string) {
	if refused := len(t.invalid) > 0; refused && weir.Invalid == nil {
		return []string{headed("only NiFi refuses the settings", strings.Join(t.invalid, "\n"))}
	} else if !refused && weir.Invalid != nil {
		return []string{headed("only Weir refuses the settings", weir.Invalid.Error())}
	}
	for i, theirs := range t.outcomes {
		step := t.Steps[i]
		var lines []string
		if i < len(weir.Steps) {
			lines = t.compareOutcomes(step, masked(theirs, t.directory), masked(weir.Steps[i], weir.Directory))
		}
		heading := "NiFi (expected) against Weir (got)"
		if len(lines) == 0 {
			heading, lines = "NiFi does not do what the case expects", t.mismatches(t.forNiFi(step.Action), theirs)
		}
		if len(lines) > 0 {
			return []string{headed(fmt.Sprintf("step %d, %s", i+1, heading), strings.Join(lines, "\n"))}
		}
	}
	return nil
}

// forNiFi keeps the expectations that NiFi's test framework can show.
func (t *trial) forNiFi(all flowcase.Action) flowcase.Action {
	kept := flowcase.Action{AnyOrder: all.AnyOrder, ExpectCounters: all.ExpectCounters, ExpectRequests: all.ExpectRequests}
	if !t.leavesSources() {
		kept.ExpectFiles = all.ExpectFiles
	}
	for _, relationship := range all.Expect {
		relationship.Value = slices.Clone(relationship.Value)
		for i := range relationship.Value {
			file := &relationship.Value[i]
			file.Attributes = slices.DeleteFunc(slices.Clone(file.Attributes), func(a flowcase.Named[*flowcase.Value]) bool {
				return slices.Contains(ignored, a.Name) || slices.Contains(varying, a.Name)
			})
			if file.Penalized != "" && file.Penalized != "false" {
				file.Penalized = "true" // whatever the length
			}
		}
		kept.Expect = append(kept.Expect, relationship)
	}
	return kept
}

func (t *trial) mismatches(wanted flowcase.Action, got *flowcase.Outcome) (lines []string) {
	mismatches, err := t.suite.Judge(wanted, &flowcase.Outcome{Outputs: got.Outputs, Files: got.Files, Counters: got.Counters, Requests: got.Requests}, t.directory)
	for _, mismatch := range mismatches {
		lines = append(lines, mismatch.Text)
	}
	if err != nil {
		lines = append(lines, err.Error())
	}
	return lines
}

func (t *trial) compareOutcomes(step flowcase.Step, theirs, ours *flowcase.Outcome) (lines []string) {
	switch {
	case len(theirs.Failures) > 0 && len(ours.Failures) == 0:
		lines = append(lines, "only NiFi threw: "+theirs.Failures[0].Message)
	case len(theirs.Failures) == 0 && len(ours.Failures) > 0:
		lines = append(lines, "only Weir failed: "+ours.Failures[0].Message)
	case len(theirs.Failures) == 0 && len(theirs.Queued) > len(ours.Queued):
		// Weir may have more, since its bins are in the queue.
		lines = append(lines, fmt.Sprintf("NiFi left %d FlowFiles queued, and Weir %d", len(theirs.Queued), len(ours.Queued)))
	}
	exact := flowcase.Action{AnyOrder: step.AnyOrder}
	for _, relationship := range slices.Sorted(maps.Keys(theirs.Outputs)) {
		var listed, all []flowcase.Expected
		for _, entry := range step.Expect {
			if strings.EqualFold(entry.Name, relationship) {
				listed = entry.Value
			}
		}
		for _, file := range theirs.Outputs[relationship] {
			all = append(all, exactly(file, listed, ours.Outputs[relationship]))
		}
		exact.Expect = append(exact.Expect, flowcase.Named[[]flowcase.Expected]{Name: relationship, Value: all})
	}
	return append(lines, t.mismatches(exact, ours)...)
}

// exactly expects all of a FlowFile, and no attribute that only its rivals have.
// What the case lists as a pattern or as JSON is compared that loosely.
func exactly(file flowcase.FlowFile, listed []flowcase.Expected, rivals []flowcase.FlowFile) flowcase.Expected {
	attributes := map[string]*flowcase.Value{}
	for _, rival := range rivals {
		for name := range rival.Attributes {
			attributes[name] = nil
		}
	}
	for name, value := range file.Attributes {
		attributes[name] = &flowcase.Value{Equals: &value}
	}
	content := flowcase.ContentOf(file.Content)
	for _, loose := range listed {
		for _, attribute := range loose.Attributes {
			if attribute.Value != nil && attribute.Value.Matches != "" && attributes[attribute.Name] != nil {
				attributes[attribute.Name] = &flowcase.Value{Matches: "^"}
			}
		}
		if loose.Matches != "" || loose.Contains != nil || loose.JSON != "" || loose.JSONLines != nil {
			content = flowcase.Content{} // each side is checked against the case
		}
	}
	return flowcase.Expected{
		Pattern: flowcase.Pattern{Content: content}, Attributes: flowcase.MapOf(attributes), Penalized: strconv.FormatBool(file.Penalty > 0),
	}
}

// masked hides what differs by nature.
func masked(outcome *flowcase.Outcome, directory string) *flowcase.Outcome {
	mask := func(text string) string {
		return uuidPattern.ReplaceAllString(strings.ReplaceAll(text, cmp.Or(directory, "<dir>"), "<dir>"), someUUID)
	}
	copied := *outcome
	copied.Outputs = map[string][]flowcase.FlowFile{}
	for relationship, files := range outcome.Outputs {
		for _, file := range files {
			file.Content, file.Attributes = []byte(mask(string(file.Content))), maps.Clone(file.Attributes)
			maps.DeleteFunc(file.Attributes, func(name, _ string) bool { return slices.Contains(ignored, name) })
			for name, value := range file.Attributes {
				if file.Attributes[name] = mask(value); slices.Contains(varying, name) {
					file.Attributes[name] = someValue
				}
			}
			copied.Outputs[relationship] = append(copied.Outputs[relationship], file)
		}
	}
	return &copied
}
