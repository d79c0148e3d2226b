package flow

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
	"golang.org/x/text/unicode/norm"

	"github.com/weirflow/weir/hostabi/units"
)

const (
	// maxExpandedBytes bounds what a flow grows to once parameters, defaults and
	// the paths of nested groups are written out.
	maxExpandedBytes = 256 * units.MiB
	// stepCost is what one property, relationship or context counts toward that,
	// so that a large type cannot multiply a large flow without bound.
	stepCost    = 32
	problemCost = 256
	// termCost is about what an expression, a call or an argument takes once compiled.
	termCost = 128
	// maxComparisons bounds the search for nearest names, in pairs of letters,
	// which would otherwise grow with the square of a flow's size. Each search
	// adds an allowance, so that short ones go on after that is spent.
	maxComparisons  = 200_000_000
	searchAllowance = 10_000
	// maxQuoted is how much of a user's text a message repeats, and the length
	// of the longest name that is compared with others.
	maxQuoted = 100
	maxListed = 12
)

// report gathers problems, and keeps the work spent on one flow within bounds.
type report struct {
	problems Problems
	// broken means that no plan can be made.
	broken bool
	// exhausted means that a limit was passed, and all work should end.
	exhausted   bool
	spent       int
	comparisons int
}

func (r *report) add(problem Problem) {
	if r.spend(problem.Line, problemCost+len(problem.Component)+len(problem.Message)) {
		r.problems = append(r.problems, problem)
	}
}

// reject records a problem that leaves the flow without a plan.
func (r *report) reject(line int, component, format string, values ...any) {
	r.broken = true
	r.add(Problem{Line: line, Component: component, Message: fmt.Sprintf(format, values...)})
}

// spend accounts for memory, and reports whether work may go on.
func (r *report) spend(line, bytes int) bool {
	if r.spent += bytes; r.spent > maxExpandedBytes && !r.exhausted {
		r.giveUp(line, "with its parameters, defaults, expressions, group paths and problems written out, the flow is larger than the limit of %s",
			units.FormatSize(maxExpandedBytes))
	}
	return !r.exhausted
}

// giveUp records a passed limit as the last problem.
func (r *report) giveUp(line int, format string, values ...any) {
	if !r.exhausted {
		r.problems = append(r.problems, *problemAt(line, format, values...))
	}
	r.broken, r.exhausted = true, true
}

// sorted puts problems in file order, without the repeats that aliases cause.
func sorted(problems Problems) Problems {
	slices.SortStableFunc(problems, func(a, b Problem) int { return cmp.Compare(a.Line, b.Line) })
	seen := make(map[Problem]bool, len(problems))
	return slices.DeleteFunc(problems, func(problem Problem) bool {
		repeated := seen[problem]
		seen[problem] = true
		return repeated
	})
}

// nearest gives the candidate that a text is probably a misspelling of, or "".
func (r *report) nearest(text string, candidates []string) string {
	if len(text) > maxQuoted {
		return ""
	}
	text = fold(text)
	r.comparisons = min(r.comparisons, maxComparisons) - searchAllowance
	best, bestRank := "", 2*(utf8.RuneCountInString(text)/3+2)
	for _, candidate := range candidates {
		if r.comparisons += (len(text) + 1) * (min(len(candidate), maxQuoted) + 1); r.comparisons > maxComparisons {
			return ""
		} else if len(candidate) > maxQuoted {
			continue
		}
		folded := fold(candidate)
		rank := 2 * distance(text, folded)
		if text == "" || !strings.HasPrefix(folded, text[:1]) {
			rank++ // People seldom get the first letter wrong.
		}
		if rank < bestRank {
			best, bestRank = candidate, rank
		}
	}
	return best
}

// distance counts edits, but is lenient with swapped letters and with a name
// cut short, and strict with names so short that all are alike.
func distance(text, candidate string) int {
	edits := levenshtein.ComputeDistance(text, candidate)
	longer := max(utf8.RuneCountInString(text), utf8.RuneCountInString(candidate))
	switch {
	case edits == 2 && sortedLetters(text) == sortedLetters(candidate):
		return 1
	case edits > 2 && len(text) >= 4 && strings.HasPrefix(candidate, text):
		return 2
	case edits == 1 && longer == 1, edits > 1 && 2*edits >= longer:
		return maxQuoted
	}
	return edits
}

func sortedLetters(text string) string {
	letters := []rune(text)
	slices.Sort(letters)
	return string(letters)
}

// advise ends a message about a wrong name with the nearest right one, or else
// with all of them if they are few.
func (r *report) advise(text string, candidates []string) string {
	return advice(r.nearest(text, candidates), candidates)
}

// Advice is advise for a name that is given outside the flow file.
func Advice(name string, candidates []string) string { return new(report).advise(name, candidates) }

func advice(nearest string, candidates []string) string {
	switch {
	case nearest != "":
		return "; did you mean " + quote(nearest) + "?"
	case len(candidates) == 0 || len(candidates) > maxListed:
		return ""
	}
	return "; use " + list(candidates, "or")
}

// list writes names as prose: "a", "b" or "c".
func list(names []string, conjunction string) string {
	quoted := make([]string, 0, maxListed+1)
	for _, name := range names[:min(len(names), maxListed)] {
		quoted = append(quoted, quote(name))
	}
	if len(names) > maxListed {
		quoted = append(quoted, strconv.Itoa(len(names)-maxListed)+" more")
	}
	last := len(quoted) - 1
	if last < 1 {
		return strings.Join(quoted, "")
	}
	return strings.Join(quoted[:last], ", ") + " " + conjunction + " " + quoted[last]
}

func quote(text string) string { return strconv.Quote(clip(text)) }

func clip(text string) string {
	if len(text) > maxQuoted {
		return strings.ToValidUTF8(text[:maxQuoted], "") + "…"
	}
	return text
}

// fold drops letter case, letter width and the marks between words.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || unicode.IsSpace(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKC.String(name))
}

// shortName drops the package from a Java class name.
func shortName(name string) string {
	return cmp.Or(name[strings.LastIndexByte(name, '.')+1:], name)
}
