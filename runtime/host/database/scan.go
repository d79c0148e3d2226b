package database

import (
	"slices"
	"strconv"
	"strings"

	"github.com/weirflow/weir/runtime/internal/jdbc"
	"github.com/weirflow/weir/runtime/record"
)

type tokenKind int

const (
	tokenSign tokenKind = iota
	tokenSpace
	tokenComment
	tokenWord
	// tokenQuoted is a string or a name in which only the quote is special.
	tokenQuoted
	// tokenEscaped is one in which a backslash is special too.
	tokenEscaped
	tokenDollar
)

func isWordByte(c byte) bool {
	return c == '_' || c == '$' || c >= 0x80 || c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z'
}

// scan measures the token that text starts with. One that is not closed takes the rest.
func scan(text string, dialect jdbc.Dialect) (kind tokenKind, length int) {
	through := func(end string, from int) int {
		if at := strings.Index(text[from:], end); at >= 0 {
			return from + at + len(end)
		}
		return len(text)
	}
	isMySQL, isPostgres := dialect == jdbc.MySQL, dialect == jdbc.PostgreSQL
	switch c := text[0]; {
	case c <= ' ':
		return tokenSpace, 1
	case c == '#' && isMySQL, strings.HasPrefix(text, "--") && (!isMySQL || len(text) == 2 || text[2] <= ' '):
		if length = through("\n", 1); isPostgres {
			if at := strings.IndexByte(text[:length], '\r'); at >= 0 {
				length = at + 1
			}
		}
		return tokenComment, length
	case strings.HasPrefix(text, "/*") && isPostgres:
		return tokenComment, nestedComment(text)
	case strings.HasPrefix(text, "/*"):
		return tokenComment, through("*/", 2)
	case c == '[' && dialect == jdbc.SQLite:
		return tokenDollar, through("]", 1)
	case (c == '\'' || c == '"') && isMySQL:
		return tokenEscaped, quoted(text, true)
	case c == '\'' || c == '"' || c == '`' && !isPostgres:
		return tokenQuoted, quoted(text, false)
	case c|0x20 == 'e' && isPostgres && strings.HasPrefix(text[1:], "'"):
		return tokenEscaped, 1 + quoted(text[1:], true)
	case !isWordByte(c):
		return tokenSign, 1
	}
	for length = 1; length < len(text) && isWordByte(text[length]); length++ {
		if isPostgres && text[0] == '$' && text[length] == '$' {
			return tokenDollar, through(text[:length+1], length+1)
		}
	}
	return tokenWord, length
}

func quoted(text string, backslashes bool) int {
	for i := 1; i < len(text); i++ {
		switch {
		case backslashes && text[i] == '\\', text[i] == text[0] && i+1 < len(text) && text[i+1] == text[0]:
			i++
		case text[i] == text[0]:
			return i + 1
		}
	}
	return len(text)
}

func nestedComment(text string) int {
	for i, depth := 0, 0; i+1 < len(text); i++ {
		switch text[i : i+2] {
		case "/*":
			i, depth = i+1, depth+1
		case "*/":
			if i, depth = i+1, depth-1; depth == 0 {
				return i + 1
			}
		}
	}
	return len(text)
}

type token struct {
	kind  tokenKind
	text  string
	start int
}

// tokens gives PostgreSQL's "??", which stands for its operator "?", as one.
func tokens(text string, dialect jdbc.Dialect) func(func(token) bool) {
	return func(yield func(token) bool) {
		for start := 0; start < len(text); {
			kind, length := scan(text[start:], dialect)
			if dialect == jdbc.PostgreSQL && strings.HasPrefix(text[start:], "??") {
				length = 2
			}
			if !yield(token{kind, text[start : start+length], start}) {
				return
			}
			start += length
		}
	}
}

func (t token) isBlank() bool { return t.kind == tokenSpace || t.kind == tokenComment }

func (t token) is(words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.EqualFold(word, t.text) })
}

func firstWord(statement string, dialect jdbc.Dialect) string {
	for t := range tokens(statement, dialect) {
		if !t.isBlank() {
			return strings.ToUpper(t.text)
		}
	}
	return ""
}

func numberPlaceholders(statement string) string {
	var numbered []byte
	count := int64(0)
	for t := range tokens(statement, jdbc.PostgreSQL) {
		switch t.text {
		case "?":
			count++
			numbered = append(strconv.AppendInt(append(numbered, " $"...), count, 10), ' ')
		case "??":
			numbered = append(numbered, '?')
		default:
			numbered = append(numbered, t.text...)
		}
	}
	return string(numbered)
}

type statement struct {
	text         string
	placeholders int
}

// split parts statements at semicolons. A CREATE with a BEGIN takes the rest, as its body has some.
func split(text string, dialect jdbc.Dialect) (all []statement) {
	var first token
	placeholders, end, isRoutine, inBody := 0, 0, false, false
	finish := func() {
		if first.text != "" {
			all = append(all, statement{text[first.start:end], placeholders})
		}
		first, placeholders, isRoutine = token{}, 0, false
	}
	for t := range tokens(text, dialect) {
		switch {
		case t.isBlank():
			continue
		case t.text == ";" && !inBody:
			finish()
			continue
		case first.text == "":
			first = t
		case t.text == "?":
			placeholders++
		case t.kind == tokenWord && first.is("CREATE"):
			isRoutine = isRoutine || t.is("TRIGGER", "PROCEDURE", "FUNCTION", "EVENT")
			inBody = inBody || isRoutine && t.is("BEGIN")
		}
		end = t.start + len(t.text)
	}
	finish()
	return all
}

// piece is a part of a statement that its author wrote, or that an expression gave.
type piece struct {
	text     string
	inserted bool
}

// join builds a statement in which nothing that was inserted is read as SQL.
func join(pieces []piece, dialect jdbc.Dialect) (string, error) {
	// The outline has one digit for each inserted piece, which shows where it stands.
	var outline strings.Builder
	inserted := map[int]string{}
	for _, p := range pieces {
		if p.inserted {
			inserted[outline.Len()], p.text = p.text, "0"
		}
		outline.WriteString(p.text)
	}
	var joined strings.Builder
	var before [2]token
	for t := range tokens(outline.String(), dialect) {
		for i := range len(t.text) {
			value, found := inserted[t.start+i]
			if !found {
				joined.WriteByte(t.text[i])
				continue
			}
			isName := len(t.text) > 1 || before[0].is(".", "FROM", "JOIN", "INTO", "UPDATE", "TABLE", "TRUNCATE", "EXISTS", "BY", "SCHEMA", "VIEW", "CALL") ||
				strings.HasPrefix(outline.String()[t.start+len(t.text):], ".")
			safe, ok := protect(value, t, i, isName, before[0].is("(") && before[1].is("IN"))
			if !ok {
				return "", invalid("an expression gave %s where it would be read as SQL; put it in quotes, or use ? and sql.args", record.Quote(value))
			}
			joined.WriteString(safe)
		}
		if !t.isBlank() {
			before = [2]token{t, before[0]}
		}
	}
	return joined.String(), nil
}

// protect spells a value for its place in a token.
func protect(value string, in token, at int, isName, isList bool) (string, bool) {
	only := func(others string) bool {
		return !strings.ContainsFunc(value, func(r rune) bool {
			return r < 0x80 && (r == '$' || !isWordByte(byte(r))) && !strings.ContainsRune(others, r) //nolint:gosec // it is ASCII
		})
	}
	switch in.kind {
	case tokenEscaped, tokenQuoted:
		quote := strings.TrimLeft(in.text, "eE")[:1]
		if in.kind == tokenEscaped {
			if before := in.text[:at]; (len(before)-len(strings.TrimRight(before, `\`)))%2 == 1 {
				return "", false
			}
			value = strings.ReplaceAll(value, `\`, `\\`)
		}
		return strings.ReplaceAll(value, quote, quote+quote), !strings.ContainsRune(value, 0)
	case tokenWord:
		if isName {
			return value, value != "" && only(".")
		}
		for item := range strings.SplitSeq(value, ",") {
			item = strings.TrimSpace(item)
			isDigits := item != "" && strings.Trim(item, "0123456789") == ""
			if _, isNumber := record.Number(item); !isNumber && !isDigits && !(token{text: item}).is("true", "false", "null") {
				return "", false
			}
		}
		return " " + value, isList || !strings.Contains(value, ",")
	default:
		// A comment may be run by MySQL, and a body between dollars is SQL of its own.
		return value, only(".")
	}
}

func quoteName(name string, dialect jdbc.Dialect) string {
	// SQLite would take an unknown name in double quotes for a string.
	quote := "`"
	if dialect == jdbc.PostgreSQL {
		quote = `"`
	}
	return quote + strings.ReplaceAll(name, quote, quote+quote) + quote
}
