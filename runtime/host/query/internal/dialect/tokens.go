package dialect

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind uint8

const (
	endToken tokenKind = iota
	wordToken
	quotedNameToken
	textToken
	numberToken
	symbolToken
)

type token struct {
	kind tokenKind
	text string
	// key is a word in capitals, or a symbol. Nothing in quotes has one.
	key    string
	offset int
	// inserted is set if an expression gave some of the text.
	inserted bool
}

// marker stands in the source where an expression's value goes, so no value is ever scanned as SQL.
const marker = "\x00"

const unsignedNumber = `(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,4})?`

var (
	leadingNumber = regexp.MustCompile(`^` + unsignedNumber)
	signedNumber  = regexp.MustCompile(`^[-+]?` + unsignedNumber + `$`)
	symbols       = []string{"<>", "!=", "<=", ">=", "||", "=", "<", ">", "+", "-", "*", "/", "%", "(", ")", "[", "]", ",", ".", ";"}
)

type scanner struct {
	source string
	offset int
	values []string
	tokens []token
}

func tokenize(pieces []Piece) (source string, tokens []token) {
	var s scanner
	var text strings.Builder
	size := 0
	for _, piece := range pieces {
		switch size += len(piece.Text); {
		case size > MaxBytes:
			failAfter("", "the query is longer than the limit of %d KiB", MaxBytes>>10)
		case piece.Inserted:
			s.values = append(s.values, piece.Text)
			text.WriteString(marker)
		case strings.Contains(piece.Text, marker):
			failAfter(text.String(), "the query holds a NUL character")
		default:
			text.WriteString(piece.Text)
		}
	}
	s.source = text.String()
	for s.offset < len(s.source) {
		s.scan(s.source[s.offset:])
	}
	s.add(endToken, "", "", 0)
	return s.source, s.tokens
}

func (s *scanner) fail(format string, values ...any) {
	failAfter(s.source[:s.offset], format, values...)
}

func (s *scanner) add(kind tokenKind, text, key string, width int) {
	s.tokens = append(s.tokens, token{kind: kind, text: text, key: key, offset: s.offset})
	s.offset += width
}

func (s *scanner) nextValue() (value string) {
	value, s.values = s.values[0], s.values[1:]
	return value
}

func isWordPart(r rune) bool {
	return r == '_' || r == '$' || unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark)
}

func (s *scanner) scan(rest string) {
	first, width := utf8.DecodeRuneInString(rest)
	switch {
	case unicode.IsSpace(first):
		s.offset += width
	case strings.HasPrefix(rest, "--"):
		comment, _, _ := strings.Cut(rest, "\n")
		s.skip(comment)
	case strings.HasPrefix(rest, "/*"):
		end := strings.Index(rest[2:], "*/")
		if end < 0 {
			s.fail("the comment is not closed")
		}
		s.skip(rest[:end+4])
	case first == '\'':
		s.quoted(textToken, rest)
	case first == '"' || first == '`':
		s.quoted(quotedNameToken, rest)
	case strings.HasPrefix(rest, marker):
		s.bareValue(s.nextValue())
	case leadingNumber.MatchString(rest):
		number := leadingNumber.FindString(rest)
		if next, _ := utf8.DecodeRuneInString(rest[len(number):]); isWordPart(next) {
			s.fail("put a name that starts with a digit in double quotes")
		}
		s.add(numberToken, number, "", len(number))
	case isWordPart(first):
		word := rest[:len(rest)-len(strings.TrimLeftFunc(rest, isWordPart))]
		s.add(wordToken, word, strings.ToUpper(word), len(word))
	default:
		for _, symbol := range symbols {
			if strings.HasPrefix(rest, symbol) {
				s.add(symbolToken, symbol, symbol, len(symbol))
				return
			}
		}
		s.fail("unexpected %q", first)
	}
}

func (s *scanner) skip(comment string) {
	s.values = s.values[strings.Count(comment, marker):]
	s.offset += len(comment)
}

func (s *scanner) quoted(kind tokenKind, rest string) {
	var text strings.Builder
	quote, inserted := rest[0], false
	for i := 1; i < len(rest); i++ {
		switch {
		case rest[i] == marker[0]:
			text.WriteString(s.nextValue())
			inserted = true
		case rest[i] != quote:
			text.WriteByte(rest[i])
		case i+1 < len(rest) && rest[i+1] == quote:
			text.WriteByte(quote)
			i++
		default:
			s.add(kind, text.String(), "", i+1)
			s.tokens[len(s.tokens)-1].inserted = inserted
			return
		}
	}
	s.fail("the quote %c is not closed", quote)
}

// bareValue takes an expression's value outside quotes, where only a constant can do no harm.
func (s *scanner) bareValue(value string) {
	items := []string{value}
	if n := len(s.tokens); n >= 2 && s.tokens[n-2].key == "IN" && s.tokens[n-1].key == "(" {
		items = strings.Split(value, ",")
	}
	for i, item := range items {
		if i > 0 {
			s.add(symbolToken, ",", ",", 0)
		}
		item = strings.TrimSpace(item)
		switch word := strings.ToUpper(item); {
		case signedNumber.MatchString(item):
			s.add(numberToken, strings.TrimPrefix(item, "+"), "", 0)
		case word == "TRUE" || word == "FALSE" || word == "NULL":
			s.add(wordToken, word, word, 0)
		default:
			s.fail(`an expression outside quotes must give a number, true, false or null, not %.60q; `+
				`write '${…}' for text and "${…}" for a name`, value)
		}
	}
	s.offset += len(marker)
}
