package javaregex

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
)

type runeRange struct{ low, high rune }

// runeSet is a list of ranges. Its methods need them sorted and apart, as union leaves them.
type runeSet []runeRange

var everything = runeSet{{0, unicode.MaxRune}}

func setOf(members string) runeSet {
	var set runeSet
	for _, c := range members {
		set = append(set, runeRange{c, c})
	}
	return union(set)
}

// spans reads its argument as pairs of first and last characters.
func spans(pairs string) runeSet {
	var set runeSet
	for pair := range slices.Chunk([]rune(pairs), 2) {
		set = append(set, runeRange{pair[0], pair[1]})
	}
	return union(set)
}

func tables(all ...*unicode.RangeTable) runeSet {
	var set runeSet
	add := func(low, high, stride rune) {
		if stride == 1 {
			set = append(set, runeRange{low, high})
			return
		}
		for c := low; c <= high; c += stride {
			set = append(set, runeRange{c, c})
		}
	}
	for _, table := range all {
		for _, r := range table.R16 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
		for _, r := range table.R32 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
	}
	return union(set)
}

func union(sets ...runeSet) runeSet {
	ranges := slices.Concat(sets...)
	slices.SortFunc(ranges, func(a, b runeRange) int { return cmp.Compare(a.low, b.low) })
	merged := ranges[:0]
	for _, r := range ranges {
		if last := len(merged) - 1; last >= 0 && r.low <= merged[last].high+1 {
			merged[last].high = max(merged[last].high, r.high)
		} else {
			merged = append(merged, r)
		}
	}
	return merged
}

func (s runeSet) complement() runeSet {
	var gaps runeSet
	next := rune(0)
	for _, r := range s {
		if r.low > next {
			gaps = append(gaps, runeRange{next, r.low - 1})
		}
		next = r.high + 1
	}
	if next <= unicode.MaxRune {
		gaps = append(gaps, runeRange{next, unicode.MaxRune})
	}
	return gaps
}

func (s runeSet) intersection(other runeSet) runeSet {
	return union(s.complement(), other.complement()).complement()
}

// String writes the set in the syntax that both engines share.
func (s runeSet) String() string {
	// Half of a surrogate pair never occurs in UTF-8, but as a literal it would match U+FFFD.
	if len(s) == 0 || len(s) == 1 && utf16.IsSurrogate(s[0].low) && utf16.IsSurrogate(s[0].high) {
		return `[^\x{0}-\x{10ffff}]`
	}
	var out strings.Builder
	write := func(c rune) {
		if isAlphanumeric(c) {
			out.WriteRune(c)
		} else {
			var buffer [12]byte
			out.Write(append(strconv.AppendInt(append(buffer[:0], `\x{`...), int64(c), 16), '}'))
		}
	}
	if len(s) == 1 && s[0].low == s[0].high {
		write(s[0].low)
		return out.String()
	}
	out.WriteByte('[')
	for _, r := range s {
		if write(r.low); r.high > r.low {
			out.WriteByte('-')
			write(r.high)
		}
	}
	out.WriteByte(']')
	return out.String()
}
