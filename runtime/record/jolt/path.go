package jolt

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/record"
	"github.com/weirflow/weir/runtime/record/recordpath/number"
)

// reference is &(up,capture): a key on the way here, or a part of it.
type reference struct{ up, capture int }

// template is a key's text with references in it. It has one text more than references.
type template struct {
	texts      []string
	references []reference
}

// lookup is @(up,path): a value of the input.
type lookup struct {
	up   int
	path path
}

// path leads into the output, or into the input for a lookup.
type path []segment

type segment struct {
	// isIndex marks what is in square brackets.
	isIndex bool
	source  source
	name    template
	lookup  *lookup
	// up is the level whose matches are counted.
	up int
}

// source says where a segment's key comes from.
type source uint8

const (
	fromTemplate source = iota
	fromLookup
	fromMatches // [#2]
	fromEnd     // []
)

// syntax reads the paths of one place in a specification.
type syntax struct {
	spec
	// levels is how many a reference can see.
	levels  int
	nesting int
}

func (s syntax) level(digits string) int {
	up := parseIndex(strings.TrimSpace(digits))
	if up < 0 {
		s.refuse("%s is not a number of levels", record.Quote(digits))
	} else if up >= s.levels {
		s.refuse("going up %d levels leads above the root", up)
	}
	return up
}

func cutDigits(text string) (digits, rest string) {
	rest = strings.TrimLeft(text, "0123456789")
	return text[:len(text)-len(rest)], rest
}

// cutGroup takes apart text that starts with an opening bracket.
func (s syntax) cutGroup(text, brackets string) (inside, rest string) {
	for at, open := 0, 0; ; at++ {
		skip := indexUnescaped(text[at:], brackets)
		if skip < 0 {
			s.refuse("%s lacks its closing %c", record.Quote(text), brackets[1])
		}
		if at += skip; text[at] == brackets[0] {
			open++
		} else if open--; open == 0 {
			return text[1:at], text[at+1:]
		}
	}
}

// reference reads what follows & or $.
func (s syntax) reference(text string) (ref reference, rest string) {
	if !strings.HasPrefix(text, "(") {
		digits, rest := cutDigits(text)
		return reference{up: s.level("0" + digits)}, rest
	}
	inside, rest := s.cutGroup(text, "()")
	up, capture, hasCapture := strings.Cut(inside, ",")
	if ref.up = s.level(up); hasCapture {
		if ref.capture = parseIndex(strings.TrimSpace(capture)); ref.capture < 0 {
			s.refuse("%s is not the number of a wildcard", record.Quote(capture))
		}
	}
	return ref, rest
}

func (s syntax) template(text string) (t template) {
	if at := indexUnescaped(text, "*$#@]"); at >= 0 {
		s.refuse(`%c cannot stand there in %s; write \\%[1]c for the character itself`, text[at], record.Quote(text))
	}
	for at := indexUnescaped(text, "&"); at >= 0; at = indexUnescaped(text, "&") {
		ref, rest := s.reference(text[at+1:])
		t.texts, t.references, text = append(t.texts, unescape(text[:at])), append(t.references, ref), rest
	}
	t.texts = append(t.texts, unescape(text))
	return t
}

// lookup reads all that follows @.
func (s syntax) lookup(text string) *lookup {
	const mostNesting = 16
	if s.nesting++; s.nesting > mostNesting {
		s.refuse("@ is nested deeper than %d levels", mostNesting)
	} else if text == "" {
		s.refuse("@ needs a level or a path here, as in @(1,name)")
	}
	if text[0] == '(' {
		var rest string
		if text, rest = s.cutGroup(text, "()"); rest != "" {
			s.refuse("%s follows a lookup", record.Quote(rest))
		}
	}
	l := &lookup{}
	if digits, rest := cutDigits(text); digits != "" && (rest == "" || rest[0] == ',') {
		l.up, text = s.level(digits), strings.TrimPrefix(rest, ",")
	}
	l.path = s.path(text)
	for _, part := range l.path {
		if part.source == fromEnd {
			s.refuse("[] appends, so it cannot be looked up")
		}
	}
	return l
}

func (s syntax) path(text string) (p path) {
	for text != "" {
		if len(p) == record.MaxDepth {
			s.refuse("the path is deeper than the limit of %d levels", record.MaxDepth)
		}
		end := len(text)
		if at := indexUnescaped(text, ".["); at >= 0 {
			end = at
		}
		switch text[0] {
		case '.':
			end = 1
		case '[':
			inside, rest := s.cutGroup(text, "[]")
			if rest != "" && rest[0] != '.' && rest[0] != '[' {
				s.refuse("a dot must come between ] and %s", record.Quote(rest))
			}
			p, end = append(p, s.index(inside)), len(text)-len(rest)
		case '@':
			if strings.HasPrefix(text, "@(") {
				_, rest := s.cutGroup(text[1:], "()")
				end = len(text) - len(rest)
			}
			p = append(p, segment{source: fromLookup, lookup: s.lookup(text[1:end])})
		default:
			p = append(p, segment{name: s.template(text[:end])})
		}
		text = text[end:]
	}
	return p
}

func (s syntax) index(text string) segment {
	part := segment{isIndex: true}
	switch {
	case text == "":
		part.source = fromEnd
	case text[0] == '#':
		part.source, part.up = fromMatches, s.level("0"+strings.Trim(text[1:], "()"))
	case text[0] == '@':
		part.source, part.lookup = fromLookup, s.lookup(text[1:])
	case text[0] == '&' || parseIndex(text) >= 0:
		s.checkIndex(parseIndex(text))
		part.name = s.template(text)
	default:
		s.refuse("%s is not an index; use a number, nothing, &, # or @", record.Quote(text))
	}
	return part
}

func (s spec) checkIndex(index int) {
	if index >= record.MaxValues {
		s.refuse("the index is past the limit of %d values", record.MaxValues)
	}
}

// String spells every reference out, which is how Jolt orders such keys.
func (t template) String() string {
	var text strings.Builder
	for i, ref := range t.references {
		fmt.Fprintf(&text, "%s&(%d,%d)", t.texts[i], ref.up, ref.capture)
	}
	return text.String() + t.texts[len(t.references)]
}

func (r *Runner) resolve(ref reference) string {
	from := r.up(ref.up)
	switch {
	case from == nil:
		stop(hostabi.Invalid, "&%d leads above the root", ref.up)
	case ref.capture == 0:
		return from.key
	case ref.capture > len(from.captures):
		stop(hostabi.Invalid, "&(%d,%d) needs %[2]d wildcards inside the key that matched %s", ref.up, ref.capture, record.Quote(from.key))
	}
	return from.captures[ref.capture-1]
}

// spell gives text that is stale after the next use of r.text, if it is not lasting.
func (r *Runner) spell(t *template) (text string, lasting bool) {
	if len(t.references) == 0 {
		return t.texts[0], true
	} else if len(t.references) == 1 && t.texts[0] == "" && t.texts[1] == "" {
		return r.resolve(t.references[0]), true
	}
	r.text = append(r.text[:0], t.texts[0]...)
	for i, ref := range t.references {
		r.write(r.resolve(ref))
		r.write(t.texts[i+1])
	}
	return record.View(r.text), false
}

// place is a segment that was worked out.
type place struct {
	name  string
	index int
}

// The indexes of a place that are none.
const (
	named = -1
	atEnd = -2
)

// locate fails if a lookup finds no key, or an index is not a number.
func (r *Runner) locate(part *segment) (at place, ok bool) {
	r.spend(1)
	var key string
	switch part.source {
	case fromEnd:
		return place{index: atEnd}, true
	case fromMatches:
		if r.up(part.up) == nil {
			return at, false
		}
		return place{index: *r.counter(part.up)}, true
	case fromLookup:
		v, found := r.look(part.lookup)
		if !found || v.IsNull() || v.Kind().IsNested() {
			return at, false
		} else if key = scalarText(v); part.isIndex && v.Kind().IsNumber() {
			if whole, err := number.Whole(v); err == nil {
				key = strconv.FormatInt(whole, 10)
			}
		}
	case fromTemplate:
		var lasting bool
		if key, lasting = r.spell(&part.name); !lasting {
			key = r.Arena.Keep(key)
		}
	}
	if !part.isIndex {
		return place{name: key, index: named}, true
	}
	at.index = parseIndex(key)
	return at, at.index >= 0
}

func (r *Runner) look(l *lookup) (v record.Value, found bool) {
	from := r.up(l.up)
	if from == nil {
		return v, false
	}
	v = from.value
	for i := range l.path {
		at, ok := r.locate(&l.path[i])
		if at.index == named && v.Record() != nil {
			at.index = r.find(v.Record(), at.name)
		} else if v.List() == nil {
			ok = false
		}
		if !ok || at.index < 0 || at.index >= children(v).Len() {
			return record.Null(), false
		}
		v = children(v).At(at.index)
	}
	return v, true
}
