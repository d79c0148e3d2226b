package javaregex

import (
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"
)

const (
	// A backtracking search cannot be interrupted. One that takes longer than
	// briefTime begins again where a stop need not wait for it, and has searchTime.
	briefTime, searchTime = 10 * time.Millisecond, 2 * time.Second
	// operationTime, plus a second per MiB of text, bounds all the searches of one call.
	operationTime = 5 * time.Second
	// backtrackSlots bounds the backtracking stack, in machine words.
	backtrackSlots = 1 << 20
	// sliceSteps is the most work done between checkpoints, as bytes times instructions.
	sliceSteps = 1 << 23
	// maxLinearSize is the largest program given to Go's engine, which unrolls counted repeats.
	maxLinearSize = 10_000
)

// placement says where in a text the pattern must match.
type placement int

const (
	anywhere placement = iota
	whole
	// afterFirst serves a search that resumes in mid-text. Go's engine cannot start at an offset,
	// so it is given one more character, for ^ and \b to look at. Group 1 is the real match.
	afterFirst
)

var wrappers = [...]string{anywhere: `%s`, whole: `\A(?:%s)\z`, afterFirst: `(?s:.)(%s)`}

// program holds a pattern's forms for both engines, each compiled when first needed.
type program struct {
	*translation
	// Go's engine cannot look ahead. So in a form with an ending, a final $ takes
	// the line break too, after one more group that marks the match's real end.
	linear [returnAndFeed + 1][afterFirst + 1]func() *regexp.Regexp
	// finalMark is that of a final $, and isOnlyEnd is set if that is the whole pattern.
	finalMark string
	isOnlyEnd bool
	// brief and patient differ only in their time limits.
	brief, patient [whole + 1]func() (*regexp2.Regexp, error)
}

// The library's clock is read every 100 ms unless it is told otherwise.
var quickenClock = sync.OnceFunc(func() { regexp2.SetTimeoutCheckPeriod(briefTime / 2) })

func newProgram(t *translation) *program {
	p := &program{translation: t}
	before, mark := t.finalAnchor()
	p.finalMark, p.isOnlyEnd = mark, mark != "" && before == ""
	for end := range p.linear {
		if ending(end) != noBreak && mark == "" {
			break
		}
		for where := range p.linear[end] {
			p.linear[end][where] = sync.OnceValue(func() *regexp.Regexp {
				source := t.source
				if ending(end) != noBreak {
					source = before + "()(?:" + endings[end] + `)?\z`
				}
				// What Go refuses, such as a count above 1,000, is left to the other engine.
				re, _ := regexp.Compile(fmt.Sprintf(wrappers[where], linearAnchors.Replace(source)))
				return re
			})
		}
	}
	for where := range p.brief {
		p.brief[where], p.patient[where] = p.backtracking(placement(where), briefTime), p.backtracking(placement(where), searchTime)
	}
	return p
}

func (p *program) backtracking(where placement, limit time.Duration) func() (*regexp2.Regexp, error) {
	return sync.OnceValues(func() (*regexp2.Regexp, error) {
		quickenClock()
		source := fmt.Sprintf(wrappers[where], backtrackingAnchors.Replace(p.source))
		re, err := regexp2.Compile(source, regexp2.OptionMaxBacktrackingStackSize(backtrackSlots))
		if err != nil {
			return nil, errors.New("the regular expression is too complex")
		}
		re.MatchTimeout = limit
		return re, nil
	})
}

func (p *program) endingOf(text string) ending {
	switch {
	case p.finalMark == "" || !strings.HasSuffix(text, "\n"):
		return noBreak
	case p.finalMark == markLastLineEnd && strings.HasSuffix(text, "\r\n"):
		return returnAndFeed
	}
	return lineFeed
}

// linearFor returns Go's engine if it gives Java's answer for this text, else nil.
// The two disagree on which characters end a line, and on a line end that closes the text.
func (p *program) linearFor(where placement, text string) *regexp.Regexp {
	if p.backtracks || p.size > maxLinearSize {
		return nil
	}
	end := p.endingOf(text)
	if p.endsBeforeBreak && end == noBreak || p.startsLines {
		last, _ := utf8.DecodeLastRuneInString(text)
		if text == "" && p.startsLines || strings.ContainsRune(lineBreaks, last) {
			return nil
		}
	}
	if where == whole {
		end = noBreak // nothing may be left after the $
	}
	if p.multiline {
		for _, lineBreak := range lineBreaks[1:] {
			if strings.ContainsRune(text, lineBreak) {
				return nil
			}
		}
	}
	return p.linear[end][where]()
}

func (p *program) test(where placement, text string, pacer Pacer) (bool, error) {
	if re := p.linearFor(where, text); re != nil {
		if len(text)*p.size <= sliceSteps {
			return re.MatchString(text), nil
		}
		if prefix, _ := re.LiteralPrefix(); where == anywhere && !p.anchored {
			// Given a reader, the engine does not skip to where a match can start.
			start := strings.Index(text, prefix)
			if start < 0 {
				return false, nil
			}
			text = text[start:]
		}
		reader := &pacedReader{text: text, cost: p.size, budget: newBudget(text, pacer)}
		return re.MatchReader(reader) && reader.err == nil, reader.err
	}
	re, err := p.brief[where]()
	if err != nil {
		return false, err
	}
	checkpoint(pacer)
	defer useRunes(pacer, text)()
	matched, err := re.MatchString(text)
	if errors.Is(err, regexp2.ErrMatchTimeout) {
		return p.testPatiently(where, strings.Clone(text), pacer)
	}
	return matched, backtrackingError(err)
}

func (p *program) testPatiently(where placement, text string, pacer Pacer) (bool, error) {
	var matched bool
	re, err := p.patient[where]()
	if err == nil {
		detach(pacer, func() { matched, err = re.MatchString(text) })
	}
	return matched, backtrackingError(err)
}

func (p *program) findAll(text string, pacer Pacer, yield func([]int) bool) error {
	re, end := p.linearFor(anywhere, text), p.endingOf(text)
	if re == nil || p.looksBack && p.linear[end][afterFirst]() == nil {
		return p.findAllBacktracking(text, pacer, true, yield)
	}
	budget := newBudget(text, pacer)
	prefix, literal := re.LiteralPrefix()
	if p.anchored {
		prefix, literal = "", false
	}
	var literalMatch []int
	from := 0
	if p.isOnlyEnd {
		from = len(text) - len(endings[end])
	}
	for from <= len(text) {
		skip := strings.Index(text[from:], prefix)
		if skip < 0 {
			return nil
		}
		from += skip
		var match []int
		var err error
		if literal && p.groups == 0 {
			literalMatch = append(literalMatch[:0], from, from+len(prefix))
			match, err = literalMatch, budget.spend(skip+64)
		} else {
			match, err = p.findLinear(text, from, end, &budget)
		}
		if err != nil || match == nil {
			return err
		}
		// Unlike Go, Java finds an empty match right after one that is not empty.
		if from = match[1]; match[0] == from {
			_, width := utf8.DecodeRuneInString(text[from:])
			from += max(width, 1)
		}
		if !yield(match) || p.onlyAtStart() {
			break
		}
	}
	return nil
}

func (p *program) findLinear(text string, from int, end ending, budget *budget) (match []int, err error) {
	where := anywhere
	if from > 0 && p.looksBack {
		_, width := utf8.DecodeLastRuneInString(text[:from])
		where, from = afterFirst, from-width
	}
	re := p.linear[end][where]()
	if steps := (len(text) - from) * p.size; steps <= sliceSteps {
		match, err = re.FindStringSubmatchIndex(text[from:]), budget.spend(steps)
	} else {
		reader := &pacedReader{text: text[from:], cost: p.size, budget: *budget}
		match = re.FindReaderSubmatchIndex(reader)
		*budget, err = reader.budget, reader.err
	}
	if match != nil && where == afterFirst {
		match = match[2:]
	}
	if mark := len(match) - 2; match != nil && end != noBreak {
		if match[mark] >= 0 {
			match[1] = match[mark]
		}
		match = match[:mark]
	}
	for i, offset := range match {
		if offset >= 0 {
			match[i] += from
		}
	}
	return match, err
}

// findAllBacktracking gives up after briefTime, unless it is patient.
func (p *program) findAllBacktracking(text string, pacer Pacer, isPatient bool, yield func([]int) bool) error {
	re, err := p.brief[anywhere]()
	if err != nil {
		return err
	}
	defer useRunes(pacer, text)()
	runes := []rune(text)
	offset := func(index int) int { return index }
	if len(runes) != len(text) {
		offsets := make([]int, 0, len(runes)+1)
		for i := range text {
			offsets = append(offsets, i)
		}
		offsets = append(offsets, len(text))
		offset = func(index int) int { return offsets[index] }
	}
	budget := newBudget(text, pacer)
	overrun := budget.spend(sliceSteps)
	match := make([]int, 2*p.groups+2)
	// A search resumes where the last match ended, and finds an empty one again.
	from, afterEmpty, wanted := 0, false, true
	record := func(view regexp2.MatchView) (isNew bool) {
		start, length, _ := view.GroupRange(0)
		if afterEmpty && start == from {
			return false
		}
		from, afterEmpty = start+length, length == 0
		for group := range p.groups + 1 {
			match[2*group], match[2*group+1] = -1, -1
			if index, length, ok := view.GroupRange(group); ok {
				match[2*group], match[2*group+1] = offset(index), offset(index+length)
			}
		}
		return true
	}
	offer := func() bool {
		if wanted = yield(match); wanted {
			// What a backtracking search cost is unknown, so each counts as a whole slice.
			overrun = budget.spend(sliceSteps)
		}
		return wanted && overrun == nil
	}
	for {
		err = re.FindRunesMatches(runes, from, func(view regexp2.MatchView) bool { return !record(view) || offer() })
		if !isPatient || !errors.Is(err, regexp2.ErrMatchTimeout) {
			break
		}
		found := false
		patient, _ := p.patient[anywhere]() // it compiled before
		detach(pacer, func() {
			err = patient.FindRunesMatches(runes, from, func(view regexp2.MatchView) bool {
				found = record(view)
				return !found
			})
		})
		if !found || !offer() {
			break
		}
	}
	return errors.Join(backtrackingError(err), overrun)
}

// backtrackingError drops the library's message, which quotes the whole text.
func backtrackingError(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, regexp2.ErrBacktrackingStackLimit):
		return fmt.Errorf("%w: it ran out of backtracking memory", ErrTooCostly)
	default:
		return fmt.Errorf("%w: one search took over %v", ErrTooCostly, searchTime)
	}
}

func checkpoint(pacer Pacer) {
	if pacer != nil {
		pacer.Checkpoint()
	}
}

func detach(pacer Pacer, search func()) {
	if caller, ok := pacer.(Caller); ok {
		caller.Detach(search)
	} else {
		search()
	}
}

// useRunes charges for the copy of a long text that the backtracking engine works on.
func useRunes(pacer Pacer, text string) (release func()) {
	const longText, bytesPerRune = 16 << 10, 12
	if len(text) < longText {
		return func() {}
	}
	caller, ok := pacer.(Caller)
	if !ok {
		return func() {}
	}
	bytes := bytesPerRune * min(len(text), math.MaxInt/bytesPerRune/2)
	caller.Use(bytes)
	return func() { caller.Use(-bytes) }
}

// budget spaces out checkpoints and ends an operation that runs too long.
type budget struct {
	pacer   Pacer
	steps   int
	left    time.Duration
	resumed time.Time
}

func newBudget(text string, pacer Pacer) budget {
	return budget{pacer: pacer, left: operationTime + time.Duration(len(text)>>20)*time.Second}
}

func (b *budget) spend(steps int) error {
	if b.steps += steps; b.steps < sliceSteps {
		return nil
	}
	b.steps = 0
	if !b.resumed.IsZero() {
		b.left -= time.Since(b.resumed)
	}
	if b.left < 0 {
		return fmt.Errorf("%w: it took over %v plus a second per MiB", ErrTooCostly, operationTime)
	}
	// A checkpoint may wait for other tenants, so the clock stands still during it.
	checkpoint(b.pacer)
	b.resumed = time.Now()
	return nil
}

// pacedReader feeds Go's engine a character at a time, the only way to interrupt it.
type pacedReader struct {
	text   string
	cost   int
	budget budget
	err    error
}

func (r *pacedReader) ReadRune() (rune, int, error) {
	if r.err == nil {
		r.err = r.budget.spend(r.cost)
	}
	if r.text == "" || r.err != nil {
		return 0, 0, io.EOF
	}
	c, width := utf8.DecodeRuneInString(r.text)
	r.text = r.text[width:]
	return c, width, nil
}
