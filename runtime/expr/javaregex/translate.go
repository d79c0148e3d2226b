package javaregex

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

const (
	maxNesting = 100
	maxGroups  = 1000
	// maxExpansion bounds the work of writing out character classes, in bytes.
	maxExpansion = 1 << 20
	end          = rune(-1)
)

// Inline flags, in the order of their letters.
const (
	flagLetters         = "idmsuxU"
	flagIgnoreCase      = 1 << 0
	flagUnixLines       = 1 << 1
	flagMultiline       = 1 << 2
	flagDotAll          = 1 << 3
	flagUnicodeCase     = 1 << 4
	flagComments        = 1 << 5
	flagUnicodeClasses  = 1 << 6
	flagsForUnicodeCase = flagUnicodeCase | flagUnicodeClasses
)

// fragment is a translated piece of a pattern. Flags are gone from it: case folding and
// classes are written out as ranges, so both engines read it alike.
type fragment struct {
	source   string
	size     int  // estimated instructions, capped just above maxLinearSize
	nullable bool // can match nothing
}

// translation is a whole pattern and what choosing an engine needs to know about it.
type translation struct {
	fragment
	groups int
	names  map[string]int

	backtracks      bool // uses what only a backtracking engine has
	anchored        bool // has any assertion
	looksBack       bool // has an assertion about the previous character
	multiline       bool // has ^ or $ under (?m)
	startsLines     bool // has ^ under (?m)
	endsBeforeBreak bool // has an anchor that also matches before a final line break
	branches        bool // has | outside any group
}

// weight estimates the bytes that a compiled form takes.
func (t *translation) weight() int { return len(t.source) + 40*t.size }

type translator struct {
	translation
	pattern   string
	at        int
	flags     int
	quoting   bool // between \Q and \E
	depth     int
	expansion int
	lastGroup int // the highest that a back reference names
}

type syntaxError struct{ error }

func translate(pattern string) (_ *translation, err error) {
	defer func() {
		switch failure := recover().(type) {
		case nil:
		case syntaxError:
			err = failure.error
		default:
			panic(failure)
		}
	}()
	t := &translator{pattern: pattern}
	t.fragment = t.alternatives()
	if t.at < len(pattern) {
		t.at++
		t.fail("this ) closes nothing")
	}
	if t.lastGroup > t.groups {
		t.fail("there is no group %d to refer back to", t.lastGroup)
	}
	// Go's engine copies every group's offsets at each step.
	t.size = min((t.size+1)*(1+t.groups/8), maxLinearSize+1)
	return &t.translation, nil
}

func (t *translator) fail(format string, args ...any) {
	position := utf8.RuneCountInString(t.pattern[:t.at])
	panic(syntaxError{fmt.Errorf("invalid regular expression: %s (at its character %d)", fmt.Sprintf(format, args...), position)})
}

func (t *translator) has(flags int) bool { return t.flags&flags != 0 }

func (t *translator) charge(bytes int) {
	if t.expansion += bytes; t.expansion > maxExpansion {
		t.fail("it holds too many large character classes")
	}
}

// peek returns the next character that means something, after any \Q, \E and, under (?x),
// white space and comments. If t.quoting is then set, the character is a plain one.
func (t *translator) peek() rune {
	for t.at < len(t.pattern) {
		c, _ := utf8.DecodeRuneInString(t.pattern[t.at:])
		switch {
		case t.quoting && t.skip(`\E`):
			t.quoting = false
		case t.quoting:
			return c
		case t.skip(`\Q`):
			t.quoting = true
		case t.has(flagComments) && strings.ContainsRune(" \t\n\v\f\r", c):
			t.at++
		case t.has(flagComments) && c == '#':
			for c != end && c != '\n' && c != '\r' {
				c = t.next()
			}
		default:
			return c
		}
	}
	return end
}

// next takes one character as it stands.
func (t *translator) next() rune {
	if t.at == len(t.pattern) {
		return end
	}
	c, width := utf8.DecodeRuneInString(t.pattern[t.at:])
	t.at += width
	return c
}

// skip takes text if it comes next as it stands.
func (t *translator) skip(text string) bool {
	found := strings.HasPrefix(t.pattern[t.at:], text)
	if found {
		t.at += len(text)
	}
	return found
}

// sees reports whether the next thing that means something is the unquoted operator.
func (t *translator) sees(operator string) bool {
	return t.peek() != end && !t.quoting && strings.HasPrefix(t.pattern[t.at:], operator)
}

func (t *translator) take(operator string) bool { return t.sees(operator) && t.skip(operator) }

// until takes the text before closer, and closer itself.
func (t *translator) until(closer string) string {
	text, _, found := strings.Cut(t.pattern[t.at:], closer)
	if !found {
		t.fail("a closing %s is missing", closer)
	}
	t.at += len(text) + len(closer)
	return text
}

func (t *translator) enter() {
	if t.depth++; t.depth > maxNesting {
		t.fail("it is nested more than %d deep", maxNesting)
	}
}

func (t *translator) alternatives() fragment {
	var all fragment
	var source strings.Builder
	for {
		nullable := true
		for t.peek() != end && !t.sees("|") && !t.sees(")") {
			item := t.repeated(t.atom())
			source.WriteString(item.source)
			all.size += item.size
			nullable = nullable && item.nullable
		}
		all.nullable = all.nullable || nullable
		if !t.take("|") {
			all.source = source.String()
			return all
		}
		source.WriteByte('|')
		t.branches = t.branches || t.depth == 0
		all.size++
	}
}

var nothing = fragment{source: "(?:)", nullable: true}

func (t *translator) atom() fragment {
	if t.quoting {
		return t.literal(t.next())
	}
	if t.sees("{") {
		return nothing // Java lets a count stand alone
	}
	switch c := t.next(); c {
	case '(':
		return t.group()
	case '[':
		return t.setFragment(t.class())
	case '\\':
		return t.escape()
	case '^':
		return t.caret()
	case '$':
		return t.dollar()
	case '.':
		return t.setFragment(t.dot())
	case '*', '+', '?':
		t.fail("%c has nothing to repeat", c)
		return nothing
	default:
		return t.literal(c)
	}
}

func (t *translator) literal(c rune) fragment { return t.setFragment(t.folded(runeSet{{c, c}})) }

func (t *translator) setFragment(set runeSet) fragment {
	source := set.String()
	t.charge(len(source))
	return fragment{source: source, size: 1}
}

// repeated applies the quantifier that follows an atom, if any does.
func (t *translator) repeated(atom fragment) fragment {
	least, most := 0, -1
	start := t.at
	switch {
	case t.take("*"):
	case t.take("+"):
		least = 1
	case t.take("?"):
		most = 1
	case t.take("{"):
		least, most = t.count()
	default:
		return atom
	}
	if atom.source == "" {
		t.at = start + 1
		t.fail("there is nothing to repeat")
	}
	source := fmt.Sprintf("%s{%d,%d}", atom.source, least, most)
	if most < 0 {
		source = fmt.Sprintf("%s{%d,}", atom.source, least)
	}
	if t.take("?") {
		source += "?"
	} else if t.take("+") {
		source, t.backtracks = "(?>"+source+")", true
	}
	// The engines disagree on when a loop that matches nothing ends.
	if atom.nullable && most != 1 {
		t.backtracks = true
	}
	copies := min(max(least, most, 1), maxLinearSize)
	return fragment{source, min((atom.size+1)*copies, maxLinearSize+1), atom.nullable || least == 0}
}

func (t *translator) count() (least, most int) {
	number := func() int {
		var digits []rune
		for isDigit(t.peek()) {
			digits = append(digits, t.next())
		}
		n, err := strconv.ParseInt(string(digits), 10, 32)
		if err != nil {
			t.fail(`a count such as {2,5} must follow {; write \{ for a brace`)
		}
		return int(n)
	}
	least = number()
	most = least
	if t.take(",") {
		if most = -1; !t.sees("}") {
			most = number()
		}
	}
	if !t.take("}") {
		t.fail("a closing } is missing")
	}
	if most >= 0 && most < least {
		t.fail("the count's maximum is below its minimum")
	}
	return least, most
}

func (t *translator) group() fragment {
	outerFlags := t.flags
	opener, assertion := "(", false
	if !t.take("?") {
		t.newGroup()
	} else if opener, assertion = t.specialGroup(); opener == "" {
		return fragment{nullable: true}
	}
	t.enter()
	inner := t.alternatives()
	if !t.take(")") {
		t.fail("a closing ) is missing")
	}
	t.depth--
	t.flags = outerFlags
	return fragment{opener + inner.source + ")", inner.size + 2, inner.nullable || assertion}
}

func (t *translator) newGroup() {
	if t.groups++; t.groups > maxGroups {
		t.fail("it has more than %d groups", maxGroups)
	}
}

// specialGroup reads what follows "(?". The opener is empty if the group only sets flags.
func (t *translator) specialGroup() (opener string, assertion bool) {
	for _, kind := range []string{"=", "!", "<=", "<!", ">"} {
		if t.skip(kind) {
			t.backtracks = true
			return "(?" + kind, kind != ">"
		}
	}
	if t.skip("<") {
		t.nameGroup(t.until(">"))
		return "(", false
	}
	for setting := true; ; {
		c := t.next()
		switch index := strings.IndexRune(flagLetters, c); {
		case c == ':':
			return "(?:", false
		case c == ')':
			return "", false
		case c == '-' && setting:
			setting = false
		case index < 0:
			t.fail("unknown flag or kind of group")
		case setting:
			t.flags |= 1 << index
		default:
			t.flags &^= 1 << index
		}
	}
}

func (t *translator) nameGroup(name string) {
	if name == "" || isDigit(rune(name[0])) || strings.ContainsFunc(name, func(c rune) bool { return !isAlphanumeric(c) }) {
		t.fail("a group's name must be a letter followed by letters and digits")
	}
	if _, taken := t.names[name]; taken {
		t.fail("two groups are named %s", name)
	}
	if t.newGroup(); t.names == nil {
		t.names = map[string]int{}
	}
	t.names[name] = t.groups
}

// escape reads what follows a backslash outside a class.
func (t *translator) escape() fragment {
	start := t.at
	switch c := t.next(); {
	case c == 'A':
		return t.textStart()
	case c == 'z':
		return t.anchor(`\z`)
	case c == 'Z':
		return t.lastLineEnd()
	case c == 'b' && t.skip("{g}"), c == 'X':
		t.fail("grapheme clusters are not supported")
	case c == 'b':
		return t.boundary(markBoundary, boundaryFormat)
	case c == 'B':
		return t.boundary(markNotBoundary, notBoundaryFormat)
	case c == 'G':
		t.backtracks = true
		return t.anchor(`\G`)
	case c == 'R':
		return fragment{source: `(?:\r\n|` + verticalSpace.String() + ")", size: 4}
	case c == 'k' && t.skip("<"):
		name := t.until(">")
		if t.names[name] == 0 {
			t.fail("no earlier group is named %.40s", name)
		}
		return t.backReference(t.names[name])
	case '1' <= c && c <= '9':
		group, length := GroupNumber(t.pattern[start:], t.groups)
		t.at = start + length
		return t.backReference(group)
	}
	t.at = start
	if set, ok := t.namedSet(); ok {
		return t.setFragment(set)
	}
	return t.literal(t.escapedCharacter())
}

func (t *translator) backReference(group int) fragment {
	t.backtracks = true
	t.lastGroup = max(t.lastGroup, group)
	format := `(?:\%d)`
	if t.has(flagIgnoreCase) {
		format = `(?i:\%d)`
	}
	return fragment{source: fmt.Sprintf(format, group), size: 1, nullable: true}
}

func isDigit(c rune) bool { return '0' <= c && c <= '9' }

func isAlphanumeric(c rune) bool { return isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'z' }
