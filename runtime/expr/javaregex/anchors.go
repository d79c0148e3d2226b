package javaregex

import "strings"

// lineBreaks are the characters that end a line in Java, the usual one first.
const lineBreaks = "\n\r\u0085\u2028\u2029"

// The two engines share a syntax for everything but anchors. A translation marks those with
// control characters, which cannot occur in it otherwise.
const (
	markLineStart     = "\x01"
	markLineEnd       = "\x02"
	markLastLineEnd   = "\x03"
	markUnixStart     = "\x04"
	markUnixEnd       = "\x05"
	markUnixLastEnd   = "\x06"
	markBoundary      = "\x07"
	markNotBoundary   = "\x08"
	breakClass        = `[\n\r\x{85}\x{2028}\x{2029}]`
	notInsideCRLF     = `(?!(?<=\r)\n)`
	asciiWordClass    = `[0-9A-Z_a-z]`
	boundaryFormat    = `(?:(?<=W)(?!W)|(?<!W)(?=W))`
	notBoundaryFormat = `(?:(?<=W)(?=W)|(?<!W)(?!W))`
)

var (
	linearAnchors = strings.NewReplacer(
		markLineStart, `(?m:^)`,
		markLineEnd, `(?m:$)`,
		markLastLineEnd, `\z`,
		markUnixStart, `(?m:^)`,
		markUnixEnd, `(?m:$)`,
		markUnixLastEnd, `\z`,
		markBoundary, `\b`,
		markNotBoundary, `\B`,
	)
	backtrackingAnchors = strings.NewReplacer(
		markLineStart, `(?:\A|(?<=`+breakClass+`))(?!\z)`+notInsideCRLF,
		markLineEnd, `(?=`+breakClass+`|\z)`+notInsideCRLF,
		markLastLineEnd, `(?=(?:\r\n|`+breakClass+`)?\z)`+notInsideCRLF,
		markUnixStart, `(?:\A|(?<=\n))(?!\z)`,
		markUnixEnd, `(?=\n|\z)`,
		markUnixLastEnd, `(?=\n?\z)`,
		markBoundary, strings.ReplaceAll(boundaryFormat, "W", asciiWordClass),
		markNotBoundary, strings.ReplaceAll(notBoundaryFormat, "W", asciiWordClass),
	)
)

// ending is the line break that closes a text, as far as a final $ minds it.
type ending int

const (
	noBreak ending = iota
	lineFeed
	returnAndFeed
)

var endings = [...]string{lineFeed: "\n", returnAndFeed: "\r\n"}

// finalAnchor cuts off a $ that is the pattern's last token, and its only one.
func (t *translation) finalAnchor() (before, mark string) {
	for _, mark := range []string{markLastLineEnd, markUnixLastEnd} {
		if before, found := strings.CutSuffix(t.source, "(?:"+mark+")"); found && !strings.ContainsAny(before, markLastLineEnd+markUnixLastEnd) {
			return before, mark
		}
	}
	return t.source, ""
}

// onlyAtStart tells whether every match begins where the text does.
func (t *translation) onlyAtStart() bool {
	rest, found := strings.CutPrefix(t.source, `(?:\A)`)
	return found && !t.branches && !strings.HasPrefix(rest, "{")
}

func (t *translator) anchor(source string) fragment {
	t.anchored = true
	return fragment{source: "(?:" + source + ")", size: 1, nullable: true}
}

func (t *translator) textStart() fragment {
	t.looksBack = true
	return t.anchor(`\A`)
}

func (t *translator) caret() fragment {
	if !t.has(flagMultiline) {
		return t.textStart()
	}
	t.looksBack, t.multiline, t.startsLines = true, true, true
	return t.lineAnchor(markLineStart, markUnixStart)
}

func (t *translator) dollar() fragment {
	if !t.has(flagMultiline) {
		return t.lastLineEnd()
	}
	t.multiline = true
	return t.lineAnchor(markLineEnd, markUnixEnd)
}

func (t *translator) lastLineEnd() fragment {
	t.endsBeforeBreak = true
	return t.lineAnchor(markLastLineEnd, markUnixLastEnd)
}

func (t *translator) lineAnchor(mark, unixMark string) fragment {
	if t.has(flagUnixLines) {
		return t.anchor(unixMark)
	}
	return t.anchor(mark)
}

func (t *translator) boundary(mark, format string) fragment {
	t.looksBack = true
	if !t.has(flagUnicodeClasses) {
		return t.anchor(mark)
	}
	t.backtracks = true
	word := t.setFragment(unicodeWord()).source
	t.charge(3 * len(word))
	return t.anchor(strings.ReplaceAll(format, "W", word))
}
