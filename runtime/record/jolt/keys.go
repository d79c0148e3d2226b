package jolt

import (
	"cmp"
	"strings"
)

// indexUnescaped finds the first of some characters that no backslash precedes, or gives -1.
func indexUnescaped(text, characters string) int {
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' {
			i++
		} else if strings.IndexByte(characters, text[i]) >= 0 {
			return i
		}
	}
	return -1
}

func splitUnescaped(text, separator string) (parts []string) {
	for at := indexUnescaped(text, separator); at >= 0; at = indexUnescaped(text, separator) {
		parts, text = append(parts, text[:at]), text[at+1:]
	}
	return append(parts, text)
}

func unescape(text string) string {
	var plain strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) {
			i++
		}
		plain.WriteByte(text[i])
	}
	return plain.String()
}

// parseIndex reads an array index, or gives -1. One that is too long to be real becomes a billion.
func parseIndex(text string) int {
	const beyondAnyArray = 1_000_000_000
	if text == "" {
		return -1
	}
	var n int64
	for _, c := range []byte(text) {
		if c < '0' || c > '9' {
			return -1
		}
		n = min(n*10+int64(c-'0'), beyondAnyArray)
	}
	return int(n)
}

// glob is a key with wildcards: the texts before, between and after them.
type glob []string

func (s spec) glob(parts []string) glob {
	for i := 1; i < len(parts)-1; i++ {
		if parts[i] == "" {
			s.refuse("two * must have text between them")
		}
	}
	return parts
}

func (s spec) escapedGlob(key string) glob {
	parts := splitUnescaped(key, "*")
	for i := range parts {
		parts[i] = unescape(parts[i])
	}
	return s.glob(parts)
}

func (g glob) isLiteral() bool { return len(g) == 1 }

func (g glob) takesAll() bool { return len(g) == 2 && g[0] == "" && g[1] == "" }

// match appends what each wildcard stands for: as little as it can, but never
// nothing. A lone * matches any key and captures none of it.
func (g glob) match(key string, captures []string) ([]string, bool) {
	if g.isLiteral() {
		return captures, key == g[0]
	} else if g.takesAll() {
		return captures, true
	}
	rest, hasStart := strings.CutPrefix(key, g[0])
	rest, hasEnd := strings.CutSuffix(rest, g[len(g)-1])
	if !hasStart || !hasEnd || rest == "" {
		return captures, false
	}
	found := captures
	for _, between := range g[1 : len(g)-1] {
		at := strings.Index(rest[1:], between) + 1
		if at == 0 || at+len(between) == len(rest) {
			return captures, false
		}
		found, rest = append(found, rest[:at]), rest[at+len(between):]
	}
	return append(found, rest), true
}

// capture matches a key. The captures last until r.captures is cut back.
func (r *Runner) capture(g glob, key string) (captures []string, matched bool) {
	r.spend(len(g) + len(key)/bytesPerStep)
	start := len(r.captures)
	r.captures, matched = g.match(key, r.captures)
	return r.captures[start:], matched
}

func (r *Runner) matches(g glob, key string) bool {
	start := len(r.captures)
	_, matched := r.capture(g, key)
	r.captures = r.captures[:start]
	return matched
}

// bySpecificity orders keys as Jolt tries them: the longest first, then by the alphabet.
func bySpecificity(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) }

func (g glob) String() string { return strings.Join(g, "*") }
