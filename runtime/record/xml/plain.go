package xml

import (
	"bytes"
	"encoding/xml"
	"strings"
	"unicode/utf8"
)

// What a byte may be part of, with nothing to check or to replace.
const (
	inText = 1 << iota
	inValue
	inName
	inSpace
)

var uses = func() (table [256]byte) {
	for c := byte(' '); c < utf8.RuneSelf; c++ {
		table[c] = inText | inValue
		if 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || strings.IndexByte("_-.:", c) >= 0 {
			table[c] |= inName
		}
	}
	table['<'], table['&'], table[']'], table['"'], table['\''] = 0, 0, inValue, inText, inText
	table[' '], table['\t'], table['\n'], table['\r'] = inText|inValue|inSpace, inText|inSpace, inText|inSpace, inSpace
	return table
}()

// span gives the end of the bytes from at that have a use.
func span(text []byte, at int, use byte) int {
	for at < len(text) && uses[text[at]]&use != 0 {
		at++
	}
	return at
}

// spanCharacters is span with the characters beyond ASCII that XML allows.
func spanCharacters(text []byte, at int, use byte) int {
	for {
		at = span(text, at, use)
		c, width := utf8.DecodeRune(text[at:])
		if width < 2 || c == 0xFFFE || c == 0xFFFF {
			return at
		}
		at += width
	}
}

func isAt(text []byte, at int, c byte) bool { return at < len(text) && text[at] == c }

// plain reads the token that the text starts with and gives its length. It
// gives 0 for one that is cut off, or is in any way unusual.
func (l *lexer) plain(text []byte) (length int) {
	switch {
	case !isAt(text, 0, '<'):
		length = l.plainText(text)
	case isAt(text, 1, '/'):
		if name, end := l.plainName(text, 2); end > 2 && isAt(text, end, '>') {
			l.token.Kind, l.token.Name = End, name
			return end + 1
		}
	default:
		length = l.plainStart(text)
	}
	l.lines += bytes.Count(text[:length], []byte("\n"))
	return length
}

func (l *lexer) plainText(text []byte) int {
	end, hasCRLF := spanCharacters(text, 0, inText), false
	for isAt(text, end, '\r') && isAt(text, end+1, '\n') {
		end, hasCRLF = spanCharacters(text, end+1, inText), true
	}
	if !isAt(text, end, '<') {
		return 0
	}
	if l.token.Kind, l.token.Text = Text, text[:end]; hasCRLF {
		l.token.Text = bytes.ReplaceAll(text[:end], []byte("\r"), nil)
	}
	return end
}

func (l *lexer) plainStart(text []byte) int {
	name, end := l.plainName(text, 1)
	if end == 1 {
		return 0
	}
	for l.token.Kind, l.token.Name, l.token.Attr = Start, name, l.token.Attr[:0]; ; {
		at := span(text, end, inSpace)
		if isAt(text, at, '>') {
			return at + 1
		} else if l.isEmpty = isAt(text, at, '/') && isAt(text, at+1, '>'); l.isEmpty {
			return at + 2
		}
		name, sign := l.plainName(text, at)
		if sign == at || !isAt(text, sign, '=') || !isAt(text, sign+1, '"') && !isAt(text, sign+1, '\'') {
			return 0
		}
		closing := spanCharacters(text, sign+2, inValue)
		if !isAt(text, closing, text[sign+1]) {
			return 0
		}
		l.token.Attr, end = append(l.token.Attr, xml.Attr{Name: name, Value: string(text[sign+2 : closing])}), closing+1
	}
}

// plainName ends where it began if there is none.
func (l *lexer) plainName(text []byte, at int) (_ xml.Name, end int) {
	end = span(text, at, inName)
	if end == at || text[at] < 'A' || text[end-1] == ':' {
		return xml.Name{}, at
	}
	known := &l.names[(end-at+3*int(text[at])+7*int(text[end-1]))%len(l.names)]
	if *known != string(text[at:end]) {
		*known = string(text[at:end])
	}
	prefix, local, isQualified := strings.Cut(*known, ":")
	if !isQualified {
		return xml.Name{Local: prefix}, end
	} else if strings.Contains(local, ":") {
		return xml.Name{}, at
	}
	return xml.Name{Space: prefix, Local: local}, end
}
