package query

import (
	"cmp"
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/weirflow/weir/runtime/expr/javaregex"
	"github.com/weirflow/weir/runtime/host/query/internal/dialect"
	"github.com/weirflow/weir/runtime/internal/javatext"
	"github.com/weirflow/weir/runtime/record"
	"github.com/weirflow/weir/runtime/record/recordpath/number"
)

func textFunctions() map[string]function {
	length := named(1, 1, func(_ *engine, arguments []record.Value) (record.Value, error) {
		return record.Int(int64(utf8.RuneCountInString(arguments[0].Text()))), nil
	})
	checkPattern := func(pattern string) error {
		_, err := javaregex.Cached(pattern)
		return err
	}
	return map[string]function{
		"UPPER": ofText(javatext.ToUpper), "LOWER": ofText(javatext.ToLower), "INITCAP": ofText(capitalize),
		"LENGTH": length, "CHAR_LENGTH": length, "CHARACTER_LENGTH": length,
		"trim": {body: trim(strings.Trim)}, "LTRIM": named(1, 2, trim(strings.TrimLeft)), "RTRIM": named(1, 2, trim(strings.TrimRight)),
		"CONCAT": named(1, 100, concat), "REPLACE": named(3, 3, replace),
		"LEFT": named(2, 2, side(false)), "RIGHT": named(2, 2, side(true)),
		"substring": {body: substring}, "position": {body: position}, "cast_text": {body: castText},
		"like":           {Signature: condition, body: like(func(text string) string { return text })},
		"ilike":          {Signature: condition, body: like(strings.ToLower)},
		"REGEXP_LIKE":    {Signature: dialect.Signature{Least: 2, Most: 2, Condition: true, CheckSecond: checkPattern}, body: searchPattern},
		"REGEXP_REPLACE": {Signature: dialect.Signature{Least: 3, Most: 3, CheckSecond: checkPattern}, body: replacePattern},
	}
}

func ofText(change func(string) string) function {
	return named(1, 1, func(_ *engine, arguments []record.Value) (record.Value, error) {
		return record.String(change(arguments[0].Text())), nil
	})
}

func capitalize(text string) string {
	inWord := false
	return strings.Map(func(r rune) rune {
		starts := !inWord
		if inWord = unicode.IsLetter(r) || unicode.IsDigit(r); starts {
			return unicode.ToUpper(r)
		}
		return unicode.ToLower(r)
	}, text)
}

func trim(cut func(text, characters string) string) body {
	return func(_ *engine, arguments []record.Value) (record.Value, error) {
		const mostCharacters = 256 // each is tried at every position
		characters := " "
		if len(arguments) > 1 {
			characters = arguments[1].Text()
		}
		if len(characters) > mostCharacters {
			return record.Null(), errors.New("there are too many characters to trim")
		}
		return record.String(cut(arguments[0].Text(), characters)), nil
	}
}

func concat(_ *engine, arguments []record.Value) (record.Value, error) {
	var text []byte
	for _, each := range arguments {
		if text = each.AppendText(text); len(text) > maxValueBytes {
			return record.Null(), errTooLong
		}
	}
	return record.String(record.View(text)), nil
}

func replace(_ *engine, arguments []record.Value) (record.Value, error) {
	text, sought, replacement := arguments[0].Text(), arguments[1].Text(), arguments[2].Text()
	if sought == "" {
		return record.String(text), nil
	}
	if int64(len(text))+int64(strings.Count(text, sought))*int64(len(replacement)-len(sought)) > maxValueBytes {
		return record.Null(), errTooLong
	}
	return record.String(strings.ReplaceAll(text, sought, replacement)), nil
}

// offsetAfter gives the length in bytes of the first characters of text.
func offsetAfter(text string, characters int64) int {
	for offset := range text {
		if characters--; characters < 0 {
			return offset
		}
	}
	return len(text)
}

func side(right bool) body {
	return func(_ *engine, arguments []record.Value) (record.Value, error) {
		text := arguments[0].Text()
		count, err := number.Whole(arguments[1])
		if count = max(count, 0); right {
			return record.String(text[offsetAfter(text, int64(utf8.RuneCountInString(text))-count):]), err
		}
		return record.String(text[:offsetAfter(text, count)]), err
	}
}

func substring(_ *engine, arguments []record.Value) (record.Value, error) {
	const beyond = 1 << 40
	text := arguments[0].Text()
	start, errStart := wholeArgument(arguments, 1, 1)
	length, errLength := wholeArgument(arguments, 2, 2*beyond)
	if length < 0 {
		return record.Null(), errors.New("SUBSTRING: the length is negative")
	}
	skipped := max(-beyond, min(start, beyond)) - 1
	text = text[:offsetAfter(text, skipped+min(length, 2*beyond))]
	return record.String(text[offsetAfter(text, skipped):]), cmp.Or(errStart, errLength)
}

func position(_ *engine, arguments []record.Value) (record.Value, error) {
	before, _, found := strings.Cut(arguments[1].Text(), arguments[0].Text())
	if !found {
		return record.Int(0), nil
	}
	return record.Int(int64(utf8.RuneCountInString(before)) + 1), nil
}

func castText(_ *engine, arguments []record.Value) (record.Value, error) {
	text := arguments[0].Text()
	length, err := wholeArgument(arguments, 1, int64(len(text)))
	return record.String(text[:offsetAfter(text, length)]), err
}

// like goes back only to the last %, which is enough, since an earlier one could match no more.
func like(fold func(string) string) body {
	return func(e *engine, arguments []record.Value) (record.Value, error) {
		text, pattern, escape := fold(arguments[0].Text()), fold(arguments[1].Text()), fold(arguments[2].Text())
		if utf8.RuneCountInString(escape) > 1 {
			return record.Null(), errors.New("ESCAPE needs one character")
		}
		retryText, retryPattern, canRetry := "", "", false
		for text != "" || pattern != "" {
			e.spend(1)
			rest, escaped := strings.CutPrefix(pattern, escape)
			escaped = escaped && escape != ""
			wanted, wantedWidth := utf8.DecodeRuneInString(rest)
			found, foundWidth := utf8.DecodeRuneInString(text)
			switch {
			case wanted == '%' && !escaped:
				pattern = rest[1:]
				retryText, retryPattern, canRetry = text, pattern, true
			case rest != "" && text != "" && (wanted == found || wanted == '_' && !escaped):
				text, pattern = text[foundWidth:], rest[wantedWidth:]
			case canRetry && retryText != "":
				retryText = retryText[offsetAfter(retryText, 1):]
				text, pattern = retryText, retryPattern
			default:
				return record.Bool(false), nil
			}
		}
		return record.Bool(true), nil
	}
}

func searchPattern(e *engine, arguments []record.Value) (record.Value, error) {
	pattern, err := javaregex.Cached(arguments[1].Text())
	if err != nil {
		return record.Null(), err
	}
	found, err := pattern.Contains(arguments[0].Text(), e.job.call)
	return record.Bool(found), err
}

func replacePattern(e *engine, arguments []record.Value) (record.Value, error) {
	pattern, err := javaregex.Cached(arguments[1].Text())
	if err != nil {
		return record.Null(), err
	}
	text, err := pattern.ReplaceAll(nil, arguments[0].Text(), arguments[2].Text(), maxValueBytes, e.job.call)
	return record.String(record.View(text)), err
}
