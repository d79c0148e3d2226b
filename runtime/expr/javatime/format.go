package javatime

import (
	"bytes"
	"slices"
	"strconv"
	"time"
)

// Append formats t, as seen in its own location, onto dst.
func (p *Pattern) Append(dst []byte, t time.Time) []byte {
	return appendElements(dst, p.elements, t, wallClock(t))
}

// Format is Append for a string.
func (p *Pattern) Format(t time.Time) string {
	var buffer [64]byte
	return string(p.Append(buffer[:0], t))
}

func appendElements(dst []byte, elements []element, t, wall time.Time) []byte {
	for i := range elements {
		e, start := &elements[i], len(dst)
		switch e.style {
		case styleLiteral:
			dst = append(dst, e.text...)
		case styleNumber:
			dst = e.appendNumber(dst, e.field.of(wall))
		case styleTwoDigitYear:
			value := e.field.of(wall)
			dst = appendPadded(dst, max(value, -value)%100, 2)
		case styleFraction:
			dst = appendPadded(dst, int64(wall.Nanosecond()), 9)[:start+e.count]
		case styleName:
			about := &fields[e.field]
			dst = append(dst, about.names[max(e.count-3, 0)][e.field.of(wall)-about.least]...)
		case styleOffset:
			_, offset := t.Zone()
			dst = e.appendOffset(dst, offset)
		case styleGMTOffset:
			_, offset := t.Zone()
			dst = appendGMTOffset(dst, offset, e.count == 4)
		case styleZoneID:
			dst = append(dst, zoneID(t)...)
		case styleZoneName:
			dst = append(dst, zoneName(t, e.count == 4, e.letter == 'v')...)
		case styleOptional:
			dst = appendElements(dst, e.children, t, wall)
		}
		if missing := e.padTo - (len(dst) - start); missing > 0 {
			dst = slices.Insert(dst, start, bytes.Repeat([]byte(" "), missing)...)
		}
	}
	return dst
}

func (e *element) appendNumber(dst []byte, value int64) []byte {
	if value < 0 {
		return appendPadded(append(dst, '-'), -value, e.count)
	}
	start := len(dst)
	dst = appendPadded(dst, value, e.count)
	if isYear := e.field <= weekYear; isYear && e.count >= 4 && len(dst)-start > e.count {
		dst = slices.Insert(dst, start, '+')
	}
	return dst
}

func appendPadded(dst []byte, value int64, width int) []byte {
	for rest := value / 10; width > 1; width, rest = width-1, rest/10 {
		if rest == 0 {
			dst = append(dst, '0')
		}
	}
	return strconv.AppendInt(dst, value, 10)
}

// appendSign writes an offset's sign and splits its size.
func appendSign(dst []byte, offset int) (_ []byte, hours, minutes, seconds int64) {
	sign, size := byte('+'), int64(offset)
	if size < 0 {
		sign, size = '-', -size
	}
	return append(dst, sign), size / 3600, size / 60 % 60, size % 60
}

func (e *element) appendOffset(dst []byte, offset int) []byte {
	count, zulu := e.count, e.letter == 'X' || e.letter == 'Z' && e.count == 5
	if e.letter == 'Z' && count < 5 {
		count = 2
	}
	if offset == 0 && zulu {
		return append(dst, 'Z')
	}
	separator := ""
	if count == 3 || count == 5 {
		separator = ":"
	}
	dst, hours, minutes, seconds := appendSign(dst, offset)
	dst = appendPadded(dst, hours, 2)
	if count > 1 || minutes != 0 {
		dst = appendPadded(append(dst, separator...), minutes, 2)
	}
	if count > 3 && seconds != 0 {
		dst = appendPadded(append(dst, separator...), seconds, 2)
	}
	return dst
}

// offsetID spells an offset as Z, +01:00 or +01:00:30.
func offsetID(offset int) string {
	return string((&element{letter: 'X', count: 5}).appendOffset(nil, offset))
}

func appendGMTOffset(dst []byte, offset int, full bool) []byte {
	if dst = append(dst, "GMT"...); offset == 0 {
		return dst
	}
	if full {
		return append(dst, offsetID(offset)...)
	}
	dst, hours, minutes, seconds := appendSign(dst, offset)
	dst = appendPadded(dst, hours, 1)
	if minutes != 0 || seconds != 0 {
		dst = appendPadded(append(dst, ':'), minutes, 2)
	}
	if seconds != 0 {
		dst = appendPadded(append(dst, ':'), seconds, 2)
	}
	return dst
}
