package javatime

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// reading is what has been read from a text so far.
type reading struct {
	rest    string
	values  [fieldCount]int64
	present uint32
	offset  *time.Location
	zone    *time.Location
	// abbreviation is the zone's name as written. It settles the hour that occurs twice in autumn.
	abbreviation string
}

func (r *reading) has(f field) bool { return r.present&(1<<f) != 0 }

// set fails if the field already has another value.
func (r *reading) set(f field, value int64) bool {
	if r.has(f) && r.values[f] != value {
		return false
	}
	r.values[f] = value
	r.present |= 1 << f
	return true
}

// Parse reads all of text. Letter case and the width of numbers are free, as in Java's lenient
// mode. Missing fields are those of 1970-01-01T00:00, in zone unless the text names its own.
func (p *Pattern) Parse(text string, zone *time.Location) (time.Time, error) {
	t, _, err := p.parse(text, zone, 1970)
	return t, err
}

// Valid reports whether text names a time that exists in zone. With no year, 29 February does.
func (p *Pattern) Valid(text string, zone *time.Location) bool {
	_, exists, err := p.parse(text, zone, 2000)
	return err == nil && exists
}

func (p *Pattern) parse(text string, zone *time.Location, defaultYear int64) (t time.Time, exists bool, err error) {
	r := reading{rest: text}
	if !r.readElements(p.elements) || r.rest != "" {
		position := utf8.RuneCountInString(text[:len(text)-len(r.rest)]) + 1
		return t, false, fmt.Errorf("%.80q does not fit the pattern %q from its character %d on", text, p.source, position)
	}
	wall, err := r.resolve(defaultYear)
	if err != nil {
		return t, false, fmt.Errorf("%.80q is not a date: %w", text, err)
	}
	t, exists = r.place(wall, zone)
	return t, exists, nil
}

func (r *reading) readElements(elements []element) bool {
	for i := range elements {
		e := &elements[i]
		if e.padTo > 0 {
			r.rest = strings.TrimLeft(r.rest, " ")
		}
		if !r.read(e) {
			return false
		}
	}
	return true
}

func (r *reading) read(e *element) bool {
	switch e.style {
	case styleLiteral:
		return r.skip(e.text)
	case styleFraction:
		return r.readFraction(e)
	case styleName:
		return r.readName(e)
	case styleOffset:
		return r.readOffset()
	case styleGMTOffset:
		if !r.skip("GMT") {
			return false
		}
		r.offset = time.UTC
		r.readOffset()
		return true
	case styleZoneID, styleZoneName:
		return r.readZone()
	case styleOptional:
		if before := *r; !r.readElements(e.children) {
			*r = before
		}
		return true
	default:
		return r.readNumber(e)
	}
}

func hasPrefixFold(text, prefix string) bool {
	// A literal may be a single byte of a longer character, which folding would not tell apart.
	return strings.HasPrefix(text, prefix) ||
		len(text) >= len(prefix) && strings.EqualFold(text[:len(prefix)], prefix) && utf8.ValidString(prefix)
}

func (r *reading) skip(text string) bool {
	found := hasPrefixFold(r.rest, text)
	if found {
		r.rest = r.rest[len(text):]
	}
	return found
}

func leadingDigits(text string, most int) string {
	length := 0
	for length < min(len(text), most) && isDigit(text[length]) {
		length++
	}
	return text[:length]
}

// digits takes the element's share of the digits that come next.
func (r *reading) digits(e *element, most int) (digits string, ok bool) {
	digits = leadingDigits(r.rest, most+e.reserved)
	width := max(len(digits)-e.reserved, 1)
	if e.touching && e.fixedWidth {
		width = e.count
	}
	if width > len(digits) {
		return "", false
	}
	r.rest = r.rest[width:]
	return digits[:width], true
}

func (r *reading) readNumber(e *element) bool {
	negative := false
	if signed := e.field <= weekYear || e.field == julianDay; signed && !r.skip("+") {
		negative = r.skip("-")
	}
	digits, ok := r.digits(e, 18)
	if !ok {
		return false
	}
	value, _ := strconv.ParseInt(digits, 10, 64)
	if negative {
		value = -value
	} else if e.style == styleTwoDigitYear && len(digits) == 2 {
		value += 2000
	}
	return r.set(e.field, value)
}

func (r *reading) readFraction(e *element) bool {
	digits, ok := r.digits(e, 9)
	value, _ := strconv.ParseInt(digits, 10, 64)
	for range 9 - len(digits) {
		value *= 10
	}
	return (ok || !e.touching) && r.set(nanosecond, value)
}

func (r *reading) readName(e *element) bool {
	about := &fields[e.field]
	styles := about.names[:2]
	if e.count == 5 {
		styles = about.names[:]
	}
	longest, value := 0, 0
	for _, style := range styles {
		for i, name := range style {
			if len(name) > longest && hasPrefixFold(r.rest, name) {
				longest, value = len(name), i
			}
		}
	}
	if longest == 0 {
		return (e.field == month || e.field == quarter) && r.readNumber(e)
	}
	r.rest = r.rest[longest:]
	return r.set(e.field, about.least+int64(value))
}

func (r *reading) readOffset() bool {
	if r.skip("Z") {
		r.offset = time.UTC
		return true
	}
	seconds, rest, ok := cutOffset(r.rest)
	if ok {
		r.offset, r.rest = time.FixedZone("", seconds), rest
	}
	return ok
}

func (r *reading) readZone() bool {
	// The text may run on into something else, so take the longest start that names a zone.
	candidate := r.rest[:min(len(r.rest), maxZoneBytes)]
	if stop := strings.IndexFunc(candidate, func(c rune) bool { return c != ':' && !isZoneCharacter(c) }); stop >= 0 {
		candidate = candidate[:stop]
	}
	name, known := knownZonePrefix(r.rest)
	for ; len(candidate) > len(name); candidate = candidate[:len(candidate)-1] {
		if zone, _ := recentZones(candidate); zone != nil {
			r.zone, r.rest = zone, r.rest[len(candidate):]
			return true
		}
	}
	if name == "" {
		return false
	}
	zone, err := LoadZone(known.region)
	r.zone, r.abbreviation, r.rest = zone, name, r.rest[len(name):]
	return err == nil
}
