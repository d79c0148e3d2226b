// Package javaregex runs regular expressions written in the dialect of Java 21's Pattern.
//
// A pattern is translated once. It runs on Go's linear-time engine wherever that gives Java's
// answer, and otherwise on a backtracking engine with limits on time and memory.
package javaregex

import (
	"errors"
	"fmt"
	"strings"

	"github.com/weirflow/weir/runtime/internal/recent"
)

// MaxPatternBytes is the length of the longest pattern.
const MaxPatternBytes = 64 << 10

var (
	// ErrTooCostly means that a search passed its limit on time or memory.
	ErrTooCostly = errors.New("the regular expression is too costly for this text")
	// ErrTooLarge means that a replacement outgrew the limit its caller gave.
	ErrTooLarge = errors.New("the result of the replacement is too large")
)

// Pacer is called every so often during a long search and may panic to end it. It may be nil.
type Pacer interface{ Checkpoint() }

// Caller is a Pacer that answers for what a backtracking search costs.
type Caller interface {
	Pacer
	// Detach runs a long search, or panics without waiting for its end.
	Detach(search func())
	// Use counts memory, which a negative amount gives back.
	Use(bytes int)
}

// Regexp is a compiled pattern. It is safe for concurrent use.
type Regexp struct {
	pattern string
	groups  int
	names   map[string]int
	// own is nil for a short pattern with a large program. Those live in a shared cache, so that
	// a small flow cannot pin a great deal of memory.
	own *program
}

var (
	largePrograms = recent.Cache(128, MaxPatternBytes, func(pattern string) (*program, error) {
		translated, err := translate(pattern)
		if err != nil {
			return nil, err
		}
		return newProgram(translated), nil
	})
	recentPatterns = recent.Cache(256, 1024, Compile)
)

// Compile checks a pattern and prepares it.
func Compile(pattern string) (*Regexp, error) {
	if len(pattern) > MaxPatternBytes {
		return nil, fmt.Errorf("the regular expression is longer than %d bytes", MaxPatternBytes)
	}
	translated, err := translate(pattern)
	if err != nil {
		return nil, err
	}
	re := &Regexp{pattern: pattern, groups: translated.groups, names: translated.names}
	if translated.weight() <= 4096+200*len(pattern) {
		re.own = newProgram(translated)
	}
	return re, nil
}

// Cached is Compile for patterns that change at run time. It does not keep its argument.
func Cached(pattern string) (*Regexp, error) { return recentPatterns(pattern) }

// String returns the pattern.
func (re *Regexp) String() string { return re.pattern }

// Groups returns the number of capturing groups, not counting the whole match.
func (re *Regexp) Groups() int { return re.groups }

// GroupNames returns the name of each group by its number, or "" where it has none.
func (re *Regexp) GroupNames() []string {
	names := make([]string, re.groups+1)
	for name, number := range re.names {
		names[number] = name
	}
	return names
}

func (re *Regexp) program(pacer Pacer) (*program, error) {
	if re.own != nil {
		return re.own, nil
	}
	checkpoint(pacer) // it may have to be compiled again
	return largePrograms(re.pattern)
}

// MatchString reports whether the pattern matches all of text.
func (re *Regexp) MatchString(text string, pacer Pacer) (bool, error) {
	return re.test(whole, text, pacer)
}

// Contains reports whether the pattern matches anywhere in text.
func (re *Regexp) Contains(text string, pacer Pacer) (bool, error) {
	return re.test(anywhere, text, pacer)
}

func (re *Regexp) test(where placement, text string, pacer Pacer) (bool, error) {
	p, err := re.program(pacer)
	if err != nil {
		return false, err
	}
	return p.test(where, text, pacer)
}

// FindAll calls yield with each match until it returns false. A match is a pair of byte offsets
// for the whole and for each group, -1 where a group took no part. It is valid during the call.
func (re *Regexp) FindAll(text string, pacer Pacer, yield func(match []int) bool) error {
	// NiFi's flows take a whole text with these, which need no search.
	if re.pattern == `(?s)(^.*$)` || re.pattern == `(?s:^.*$)` {
		yield([]int{0, len(text), 0, len(text)}[:2*re.groups+2])
		return nil
	}
	p, err := re.program(pacer)
	if err != nil {
		return err
	}
	return p.findAll(text, pacer, yield)
}

// Find returns the first match in the form that FindAll describes, or nil.
func (re *Regexp) Find(text string, pacer Pacer) (first []int, err error) {
	err = re.FindAll(text, pacer, func(match []int) bool {
		first = append(first, match...)
		return false
	})
	return first, err
}

// FindLikely is Find for a pattern that is expected to match near the start of a line, as a log's
// format does. If the pattern is large, backtracking does that many times faster, so it is tried first.
func (re *Regexp) FindLikely(text string, pacer Pacer) (first []int, err error) {
	// Up to quickSize, Go's engine backtracks too.
	const quickSize, longestLine = 500, 8 << 10
	p, err := re.program(pacer)
	if err != nil {
		return nil, err
	}
	if p.size > quickSize && len(text) <= longestLine && p.findAllBacktracking(text, pacer, false, func(match []int) bool {
		first = match
		return false
	}) == nil {
		return first, nil
	}
	return re.Find(text, pacer)
}

// Split calls yield with the pieces of text between matches until it returns false.
// Like Java's String.split, it leaves out empty pieces at the end.
func (re *Regexp) Split(text string, pacer Pacer, yield func(piece string) bool) error {
	start, empties, wanted := 0, 0, true
	offer := func(piece string) {
		if piece == "" {
			empties++
			return
		}
		for ; empties > 0 && wanted; empties-- {
			wanted = yield("")
		}
		wanted = wanted && yield(piece)
	}
	err := re.FindAll(text, pacer, func(match []int) bool {
		if match[1] > 0 {
			offer(text[start:match[0]])
			start = match[1]
		}
		return wanted
	})
	switch {
	case err != nil || !wanted:
	case start == 0:
		yield(text)
	default:
		offer(text[start:])
	}
	return err
}

// Quote returns a pattern that matches exactly text.
func Quote(text string) string {
	return `\Q` + strings.ReplaceAll(text, `\E`, `\E\\E\Q`) + `\E`
}
