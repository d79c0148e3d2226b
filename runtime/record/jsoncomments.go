package record

import "strings"

// ParseCommentedJSON is [ParseJSON] for text that may have // and /* */ comments.
func ParseCommentedJSON(text string, arena *Arena) (Value, error) {
	v, err := ParseJSON(text, arena)
	if err == nil {
		return v, nil
	}
	var blanked []byte
	var place JSONPlace
	for at := 0; at < len(text); {
		end, isComment := place.step(text, at)
		if isComment && blanked == nil {
			arena.charge(len(text))
			defer arena.charge(-len(text))
			blanked = []byte(text)
		}
		for ; isComment && at < end; at++ {
			if text[at] != '\n' {
				blanked[at] = ' '
			}
		}
		at = end
	}
	if blanked == nil || place.commentEnd == "*/" {
		return v, err
	}
	return ParseJSON(View(blanked), arena)
}

// JSONPlace follows JSON with comments, piece by piece.
type JSONPlace struct {
	inString   bool
	commentEnd string
}

// Pass moves on through text.
func (p *JSONPlace) Pass(text string) {
	for at := 0; at < len(text); {
		at, _ = p.step(text, at)
	}
}

// InString tells whether a string is open.
func (p *JSONPlace) InString() bool { return p.inString }

func (p *JSONPlace) step(text string, at int) (end int, isComment bool) {
	switch rest := text[at:]; {
	case p.commentEnd != "":
		length := strings.Index(rest, p.commentEnd)
		if length < 0 {
			return len(text), true
		}
		end, p.commentEnd = at+length+len(p.commentEnd), ""
		return end, true
	case rest[0] == '"':
		p.inString = !p.inString
	case p.inString:
		if rest[0] == '\\' {
			at++
		}
	case strings.HasPrefix(rest, "//"):
		p.commentEnd = "\n"
		return at + 2, true
	case strings.HasPrefix(rest, "/*"):
		p.commentEnd = "*/"
		return at + 2, true
	}
	return at + 1, false
}
