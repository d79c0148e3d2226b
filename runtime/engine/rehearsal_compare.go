package engine

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/weirflow/weir/runtime/store"
)

const (
	excerptBytes      = 200
	listedDifferences = 10
	mostVarying       = 100
)

// Comparison is how two versions of one processor treated the same FlowFiles.
type Comparison struct {
	Flow      string `json:"flow"`
	Processor string `json:"processor"`
	// Outcomes counts the trials, and Trials has the first few of each outcome but OutcomeSame.
	Outcomes map[Outcome]int `json:"outcomes"`
	Trials   []Trial         `json:"trials"`
	// Skipped counts the FlowFiles that were too large or damaged, or were not reached.
	Skipped int `json:"skipped"`
	// Incomplete says why the rehearsal ended early, if it did.
	Incomplete string `json:"incomplete,omitempty"`
	// Varying names the attributes and keys of state whose values differ between
	// runs of the current version, and so were not compared.
	Varying []string `json:"varying,omitempty"`
}

// Outcome sums up a trial.
type Outcome string

// The outcomes.
const (
	OutcomeSame         Outcome = "same"
	OutcomeDifferent    Outcome = "different"
	OutcomeCrashes      Outcome = "crashes" // only the candidate does
	OutcomeFixed        Outcome = "fixed"   // only the current version crashes
	OutcomeStillCrashes Outcome = "stillCrashes"
	OutcomeUnsure       Outcome = "unsure"
)

// Trial is what both versions made of one FlowFile. One without a UUID is the
// end of the rehearsal, when bins are emptied and state is compared.
type Trial struct {
	UUID        string  `json:"uuid,omitempty"`
	Filename    string  `json:"filename,omitempty"`
	Connection  string  `json:"connection,omitempty"`
	Quarantined bool    `json:"quarantined,omitempty"`
	Outcome     Outcome `json:"outcome"`
	// Doubt is the reason for OutcomeUnsure.
	Doubt       string       `json:"doubt,omitempty"`
	Current     TrialResult  `json:"current"`
	Candidate   TrialResult  `json:"candidate"`
	Differences []Difference `json:"differences,omitempty"`
}

// TrialResult is what one version did.
type TrialResult struct {
	// Routes counts the outputs by relationship.
	Routes map[string]int64 `json:"routes"`
	// Input is "held", "queued" or "penalized" if the input did not leave its queue.
	Input   string `json:"input,omitempty"`
	Yielded bool   `json:"yielded,omitempty"`
	Crash   string `json:"crash,omitempty"`
	Stack   string `json:"stack,omitempty"`
	// Blocked lists its attempts on the outside world.
	Blocked []string `json:"blocked,omitempty"`
	Log     []string `json:"log,omitempty"`
}

// Summary puts the result in a few words.
func (r TrialResult) Summary() string {
	var parts []string
	for _, relationship := range slices.Sorted(maps.Keys(r.Routes)) {
		parts = append(parts, fmt.Sprintf("%d to %s", r.Routes[relationship], relationship))
	}
	if r.Input != "" {
		parts = append(parts, "input "+r.Input)
	}
	if r.Yielded {
		parts = append(parts, "yields")
	}
	for _, attempt := range r.Blocked {
		parts = append(parts, "blocked at "+attempt)
	}
	if r.Crash != "" {
		parts = append(parts, "crashes: "+r.Crash)
	}
	if parts == nil {
		return "no output"
	}
	return shorten(strings.Join(parts, ", "), remarkBytes)
}

// DifferenceKind says what differs.
type DifferenceKind string

// The kinds of difference.
const (
	DiffersInRouting   DifferenceKind = "routing"
	DiffersInAttribute DifferenceKind = "attribute"
	DiffersInContent   DifferenceKind = "content"
	DiffersInPenalty   DifferenceKind = "penalty"
	DiffersInState     DifferenceKind = "state"
)

// Difference is one thing that the versions did not do alike.
type Difference struct {
	Kind DifferenceKind `json:"kind"`
	// Relationship and Output, which counts from 1, pick an output.
	Relationship string `json:"relationship,omitempty"`
	Output       int    `json:"output,omitempty"`
	// Name is that of an attribute, or a key of state.
	Name string `json:"name,omitempty"`
	// Offset is the first byte of content that differs.
	Offset int64 `json:"offset,omitempty"`
	// Current and Candidate are excerpts around the difference, or nil for what is absent.
	Current   *string `json:"current"`
	Candidate *string `json:"candidate"`
}

func (d Difference) isOfValue() bool { return d.Name != "" && d.Current != nil && d.Candidate != nil }

func (c *Comparison) add(trial Trial) {
	if c.Outcomes[trial.Outcome]++; trial.Outcome != OutcomeSame && c.Outcomes[trial.Outcome] <= listedTrials {
		c.Trials = append(c.Trials, trial)
	}
}

func (r *rehearsal) judge(trial *Trial) error {
	trial.Current, trial.Candidate = r.current.result, r.candidate.result
	switch crashed, crashes := trial.Current.Crash != "", trial.Candidate.Crash != ""; {
	case crashed && crashes:
		trial.Outcome = OutcomeStillCrashes
	case crashes:
		trial.Outcome = OutcomeCrashes
	case slices.ContainsFunc(r.stages(), func(s *stage) bool { return s.overflowed }):
		trial.Outcome, trial.Doubt = OutcomeUnsure, r.outOfRoom()
	case crashed:
		trial.Outcome = OutcomeFixed
	default:
		if err := r.findDifferences(trial); err != nil {
			return err
		}
	}
	if len(trial.Candidate.Blocked) > 0 && (trial.Outcome == OutcomeSame || trial.Outcome == OutcomeFixed) {
		trial.Outcome, trial.Doubt = OutcomeUnsure, "it needs the outside world, which a rehearsal does not reach"
	}
	return nil
}

// findDifferences passes over a value that varies in this very trial. One that
// did so only in others may have repeated itself by chance, and leaves a doubt.
func (r *rehearsal) findDifferences(trial *Trial) error {
	unstable, ignored, varying := map[DifferenceKind]bool{}, map[string]bool{}, &r.report.Varying
	err := compareStages(r.current, r.control, func(d Difference) {
		known := slices.Contains(*varying, d.Name)
		if !d.isOfValue() || !known && len(*varying) == mostVarying {
			unstable[d.Kind] = true
		} else if ignored[d.Name] = true; !known {
			*varying = append(*varying, d.Name)
		}
	})
	trial.Outcome = OutcomeSame
	return errors.Join(err, compareStages(r.current, r.candidate, func(d Difference) {
		switch {
		case d.isOfValue() && ignored[d.Name]:
			return
		case !unstable[d.Kind] && !unstable[DiffersInRouting] && (!d.isOfValue() || !slices.Contains(*varying, d.Name)):
			trial.Outcome, trial.Doubt = OutcomeDifferent, ""
		case trial.Outcome == OutcomeSame:
			trial.Outcome, trial.Doubt = OutcomeUnsure, "two runs of the current version differ too"
		}
		if len(trial.Differences) < listedDifferences {
			trial.Differences = append(trial.Differences, d)
		}
	}))
}

// compareStages pairs the outputs of each relationship in order.
func compareStages(a, b *stage, found func(Difference)) error {
	if x, y := a.result, b.result; !maps.Equal(x.Routes, y.Routes) || x.Input != y.Input || x.Yielded != y.Yielded || !slices.Equal(x.Blocked, y.Blocked) {
		found(Difference{Kind: DiffersInRouting, Current: new(x.Summary()), Candidate: new(y.Summary())})
	}
	// The candidate's plan also has the secrets that only it declares.
	hide := func(text string) string {
		return b.node.journal.clean(a.node.journal.clean(text, messageBytes), messageBytes)
	}
	for _, relationship := range slices.Sorted(maps.Keys(a.made)) {
		for i := range min(len(a.made[relationship]), len(b.made[relationship])) {
			x, y := &a.made[relationship][i], &b.made[relationship][i]
			place := Difference{Kind: DiffersInAttribute, Relationship: relationship, Output: i + 1}
			compareValues(place, maps.Collect(x.Attributes.All()), maps.Collect(y.Attributes.All()), hide, found)
			if (x.Due == 0) != (y.Due == 0) {
				penalty := place
				penalty.Kind, penalty.Current, penalty.Candidate = DiffersInPenalty, new(strconv.FormatBool(x.Due != 0)), new(strconv.FormatBool(y.Due != 0))
				found(penalty)
			}
			before, after := a.contentOf(x), b.contentOf(y)
			offset, differs, err := firstDifference(before, after)
			if err != nil {
				return err
			} else if differs {
				place.Kind, place.Offset = DiffersInContent, offset
				place.Current, place.Candidate = new(hide(excerpt(before, offset))), new(hide(excerpt(after, offset)))
				found(place)
			}
		}
	}
	compareValues(Difference{Kind: DiffersInState}, a.state, b.state, hide, found)
	return nil
}

func (s *stage) contentOf(output *store.Scanned) *io.SectionReader {
	return s.session.reader.Open(&output.Content)
}

func compareValues(place Difference, a, b map[string]string, hide func(string) string, found func(Difference)) {
	if maps.Equal(a, b) {
		return
	}
	all := maps.Clone(a)
	if all == nil {
		all = map[string]string{}
	}
	maps.Copy(all, b)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		x, inA := a[name]
		y, inB := b[name]
		if inA && inB && x == y {
			continue
		}
		before, after := textSection(hide(x)), textSection(hide(y))
		offset, _, _ := firstDifference(before, after) // reading a string cannot fail
		d := place
		if d.Name = strings.Clone(shorten(name, excerptBytes)); inA {
			d.Current = new(excerpt(before, offset))
		}
		if inB {
			d.Candidate = new(excerpt(after, offset))
		}
		found(d)
	}
}

func textSection(text string) *io.SectionReader {
	return io.NewSectionReader(strings.NewReader(text), 0, int64(len(text)))
}

func firstDifference(a, b *io.SectionReader) (offset int64, differs bool, err error) {
	common := min(a.Size(), b.Size())
	x, y := make([]byte, min(common, 64<<10)), make([]byte, min(common, 64<<10))
	for ; offset < common; offset += int64(len(x)) {
		x, y = x[:min(int64(len(x)), common-offset)], y[:min(int64(len(y)), common-offset)]
		_, errA := io.ReadFull(io.NewSectionReader(a, offset, common), x)
		_, errB := io.ReadFull(io.NewSectionReader(b, offset, common), y)
		if err := errors.Join(errA, errB); err != nil {
			return 0, false, err
		}
		if !bytes.Equal(x, y) {
			for i := 0; x[i] == y[i]; i++ {
				offset++
			}
			return offset, true, nil
		}
	}
	return common, a.Size() != b.Size(), nil
}

// excerpt shows a little before an offset and more after it. A byte that is not
// UTF-8 is written as \xNN.
func excerpt(data *io.SectionReader, offset int64) string {
	start := max(offset-excerptBytes/4, 0)
	piece := make([]byte, excerptBytes+utf8.UTFMax)
	length, _ := data.ReadAt(piece, start) // the comparison has reported any damage
	piece = piece[:length]
	var text strings.Builder
	at := 0
	if start > 0 {
		for text.WriteString("…"); at < min(length, utf8.UTFMax-1) && !utf8.RuneStart(piece[at]); {
			at++
		}
	}
	for at < min(length, excerptBytes) {
		r, size := utf8.DecodeRune(piece[at:])
		if r == utf8.RuneError && size == 1 {
			fmt.Fprintf(&text, `\x%02x`, piece[at])
		} else {
			text.WriteRune(r)
		}
		at += size
	}
	if start+int64(at) < data.Size() {
		text.WriteString("…")
	}
	return text.String()
}
