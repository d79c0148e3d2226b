package terminal

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/workspace"
)

// Digest shortens one to what is enough to name a version.
func Digest(digest string) string { return fmt.Sprintf("%.19s", digest) }

// Rehearsal renders how two versions of a module compare.
func Rehearsal(r workspace.Rehearsal) string {
	var text strings.Builder
	Printf(&text, "%s: %s is current, and %s is the candidate", r.Module, Digest(r.Current), Digest(r.Candidate))
	for _, flow := range slices.Sorted(maps.Keys(r.Broken)) {
		text.WriteString("\n" + Line("It would make "+flow+" invalid:") + "\n" + Problems(flow, r.Broken[flow]))
	}
	for _, comparison := range r.Processors {
		text.WriteString("\n")
		Printf(&text, "%s/%s: %s", comparison.Flow, comparison.Processor, tally(comparison))
		if comparison.Incomplete != "" {
			Printf(&text, "  Ended early: %s", comparison.Incomplete)
		}
		if len(comparison.Varying) > 0 {
			Printf(&text, "  Not compared, since they vary from run to run: %s", strings.Join(comparison.Varying, ", "))
		}
		for _, trial := range comparison.Trials {
			text.WriteString("\n")
			writeTrial(&text, trial)
		}
	}
	return text.String()
}

func tally(comparison engine.Comparison) string {
	var parts []string
	for _, outcome := range []engine.Outcome{
		engine.OutcomeSame, engine.OutcomeDifferent, engine.OutcomeCrashes, engine.OutcomeFixed, engine.OutcomeStillCrashes, engine.OutcomeUnsure,
	} {
		if n := comparison.Outcomes[outcome]; n > 0 {
			parts = append(parts, fmt.Sprint(n, " ", outcome))
		}
	}
	if comparison.Skipped > 0 {
		parts = append(parts, fmt.Sprint(comparison.Skipped, " skipped"))
	}
	return cmp.Or(strings.Join(parts, ", "), "nothing is queued")
}

func writeTrial(text *strings.Builder, trial engine.Trial) {
	subject := "at the end"
	if trial.UUID != "" {
		if subject = trial.UUID; trial.Filename != trial.UUID {
			subject = trial.Filename + " (" + trial.UUID + ")"
		}
		if subject += " on " + trial.Connection; trial.Quarantined {
			subject += ", quarantined"
		}
	}
	Printf(text, "%s: %s", trial.Outcome, subject)
	if trial.Doubt != "" {
		Printf(text, "  %s", trial.Doubt)
	}
	if len(trial.Differences) == 0 {
		writePair(text, new(trial.Current.Summary()), new(trial.Candidate.Summary()))
	}
	for _, d := range trial.Differences {
		place := strings.TrimSpace(string(d.Kind) + " " + d.Name)
		if d.Kind == engine.DiffersInContent {
			place += " from byte " + count(d.Offset)
		}
		if d.Output > 0 {
			place = fmt.Sprintf("%s #%d, %s", d.Relationship, d.Output, place)
		}
		Printf(text, "  %s", place)
		writePair(text, d.Current, d.Candidate)
	}
	for function := range strings.Lines(trial.Candidate.Stack) {
		Printf(text, "        %s", strings.TrimSpace(function))
	}
	for _, message := range trial.Candidate.Log {
		if !slices.Contains(trial.Current.Log, message) {
			Printf(text, "  the candidate logs %s", message)
		}
	}
}

func writePair(text *strings.Builder, current, candidate *string) {
	Printf(text, "    - %s", *cmp.Or(current, new("(absent)")))
	Printf(text, "    + %s", *cmp.Or(candidate, new("(absent)")))
}
